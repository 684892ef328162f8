package suite

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// checkNames ignores letter case, as the file systems of macOS and Windows do.
func (p *Plan) checkNames() error {
	seen, folders := map[string]*Case{}, map[string]string{}
	for _, c := range Only[*Case](p.Entries) {
		key := strings.ToLower(source.Absolute(c.Store.Path(c.SnapshotName())))
		if err := c.checkFolders(seen, folders); err != nil {
			return err
		}
		other := seen[key]
		if other == nil {
			seen[key] = c
			continue
		}
		remedy := "rename one"
		switch {
		case c.Declared != nil || other.Declared != nil:
			remedy = `give the releases a config with a "snapshots" folder of its own`
		case !samePath(other.Chart, c.Chart):
			remedy = `give one chart a config with a "snapshots" folder of its own`
		case other.Config != c.Config:
			remedy = `rename one, or say "discover: false" in one config`
		}
		return source.Errorf(c.At, "two cases would share the snapshot %s: %s and %s; %s",
			c.Store.Path(c.SnapshotName()), other.describe(), c.describe(), remedy)
	}
	return nil
}

// checkFolders refuses a folder that is also a file, or that is spelt in two ways. Both maps go by lower case.
func (c *Case) checkFolders(files map[string]*Case, folders map[string]string) error {
	for name := c.SnapshotName(); name != "."; name = path.Dir(name) {
		here := c.Store.Path(name)
		key := strings.ToLower(source.Absolute(here))
		other, isFile := folders[key], name == c.SnapshotName()
		switch {
		case isFile && other != "", !isFile && files[key] != nil:
			return source.Errorf(c.At, "%s would be both a snapshot and a folder; rename one of the cases", here)
		case isFile:
		case other == "":
			folders[key] = here
		case filepath.Base(other) != filepath.Base(here):
			return source.Errorf(c.At, "the folders %s and %s would be one on macOS and Windows; rename one", other, here)
		}
	}
	return nil
}

func (c *Case) describe() string {
	if c.Declared != nil {
		return fmt.Sprintf("%s %s in %s", c.Declared.Kind, c.Folder, c.Config)
	}
	if c.Config == "" {
		return fmt.Sprintf("%s of %s", c.Name, c.Chart)
	}
	return fmt.Sprintf("%s of %s in %s", c.Name, c.Chart, c.Config)
}
