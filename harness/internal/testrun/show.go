package testrun

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/spelling"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// Show returns a stored snapshot in the whole layout. The target is the path of its file, or the id of a case that the
// paths of the options have. Nothing is rendered.
func Show(ctx context.Context, options run.Options, target string) (string, error) {
	file, err := findSnapshot(ctx, options, target)
	if err != nil {
		return "", err
	}
	held, err := file.Store.Read(file.Name)
	if held == nil {
		return "", cmp.Or(err, fmt.Errorf("%s has no snapshot at %s", target, filepath.ToSlash(file.Path())))
	}
	switch {
	case snapshot.ReadHeader(held.Text).Format == 0 && held.Text != "":
		return "", fmt.Errorf("%s is no snapshot: it does not start with chartrig's header", filepath.ToSlash(file.Path()))
	case snapshot.IsCopies(file.Name):
		return held.Text, nil // it is whole as it is
	}
	stored, err := file.Parse(&snapshot.Codec{}, held)
	if err != nil {
		return "", err
	}
	return stored.Text(), nil
}

func findSnapshot(ctx context.Context, options run.Options, target string) (snapshot.File, error) {
	if info, err := os.Stat(target); err == nil && info.Mode().IsRegular() {
		return snapshot.FileAt(target), nil
	}
	s, err := Open(ctx, options, Options{})
	if err != nil {
		return snapshot.File{}, err
	}
	var ids []string
	var files []snapshot.File
	for _, c := range suite.Only[*suite.Case](s.Plan.Entries) {
		ids = append(ids, c.ID())
		// Flags such as --kube-version give a case further snapshots, whose names no config has.
		if stem := func(id string) string { return strings.TrimSuffix(id, snapshot.VersionSuffix(id)) }; stem(c.ID()) == stem(target) {
			file := fileOf(c.ChartUnderTest, target+".yaml")
			if (c.ID() == target || suite.Exists(file.Path())) && !slices.ContainsFunc(files, func(other snapshot.File) bool { return other.Path() == file.Path() }) {
				files = append(files, file)
			}
		}
	}
	switch len(files) {
	case 0:
		return snapshot.File{}, fmt.Errorf("%q is neither a file nor the id of a case%s", target, spelling.Suggest(target, ids))
	case 1:
		return files[0], nil
	}
	return snapshot.File{}, fmt.Errorf("several charts have the case %s; name one of %s and %s", target, filepath.ToSlash(files[0].Path()), filepath.ToSlash(files[1].Path()))
}
