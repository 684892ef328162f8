package cli

import (
	"os"
	"syscall"
)

// takesEscapes switches a console to escape sequences, which it otherwise prints as text.
func takesEscapes(file *os.File) bool {
	const virtualTerminalProcessing = 0x4
	var mode uint32
	if syscall.GetConsoleMode(syscall.Handle(file.Fd()), &mode) != nil {
		return false
	}
	done, _, _ := syscall.NewLazyDLL("kernel32.dll").NewProc("SetConsoleMode").Call(file.Fd(), uintptr(mode|virtualTerminalProcessing))
	return done != 0
}
