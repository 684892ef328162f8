package rules

import (
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// StorageDropped is for an upgrade that leaves data behind.
var StorageDropped = &lint.Rule{
	ID: "storage-dropped", Severity: result.Warning,
	Summary: "An upgrade renames or drops a claim, a StatefulSet or a Namespace",
	Doc:     "Helm deletes the old object, and what takes its place starts with empty volumes. Only `chartrig diff` reports it.",
	Needs:   lint.NeedsBase,
	Release: checkDroppedStorage,
}

// storageLosses says what goes with an object of each group and kind that holds data.
var storageLosses = map[[2]string]string{
	{"", "PersistentVolumeClaim"}: "Helm deletes the old claim, and with it usually the volume. Keep the old name.",
	{"", "Namespace"}:             "Helm deletes the Namespace with all that it holds. First release a version in which it has the annotation helm.sh/resource-policy: keep.",
	{"apps", "StatefulSet"}:       "Helm deletes the old pods. Claims are named after their StatefulSet, so no other finds the data. Keep the old name.",
}

func checkDroppedStorage(p *lint.Pass) {
	for _, both := range upgradePairs.Of(p) {
		gone := both.before
		hint := storageLosses[[2]string{gone.group, gone.kind}]
		if hint == "" || both.after.Object != nil {
			continue
		}
		f := reportDropped(p, gone, hint)
		old := liveObjects(p.Base)
		added := slices.DeleteFunc(liveObjects(p.Input), func(other live) bool { return other.kind != gone.kind || indexOf(old, other.identity) >= 0 })
		if len(added) != 1 {
			continue
		}
		successor := added[0]
		f.At = successor.at(fieldpath.Keys("metadata", "name"))
		f.Message = fmt.Sprintf("%s is renamed to %s", gone.Object, successor.name)
		if successor.name == gone.name {
			f.Message = fmt.Sprintf("%s moves from the namespace %s to %s", gone.Object, gone.namespace, successor.namespace)
		}
	}
}
