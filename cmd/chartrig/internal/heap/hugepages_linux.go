package heap

import (
	"runtime"
	"syscall"
)

// useHugePages asks for the next part of the heap in pages of 2 MiB, since faults on small ones take a fifth of a run. Go
// has no setting for that, but it reuses a block that is freed. Where either declines, the run is merely slower.
func useHugePages() {
	const size = 320 << 20
	_ = syscall.Madvise(make([]byte, size), syscall.MADV_HUGEPAGE)
	runtime.GC()
}
