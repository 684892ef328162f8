package gitops

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/kube/kustomize"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A repository is what one request reads. It does each piece of work once.
type repository struct {
	Request
	// whole is the tree of all its files. No link leads out of it.
	whole *tree
	// files holds each file that has been read, by its name. Places are looked up in it after the reading has ended.
	files     map[string]*source.File
	documents memo.Map[string, []document]
	hidden    memo.Map[*source.File, *source.File]
	parsed    memo.Map[string, *build]
	scanned   memo.Map[[2]string, []string]
	built     memo.Map[string, builtFolder]
	artifacts memo.Map[string, *tree]
	standIns  []*object
}

type builtFolder struct {
	kustomize.Built
	err error
}

// A tree is the files that a source gives its users.
type tree struct {
	fs.FS
	// id is the same for two trees with the same files.
	id string
	// origins gives the repository's name of each file. It is nil where that is the file's own.
	origins map[string]string
}

func (t *tree) originOf(name string) string {
	if origin, isCopy := t.origins[name]; isCopy {
		return origin
	}
	return name
}

func (t *tree) exists(name string) bool {
	_, err := fs.Stat(t, name)
	return err == nil
}

func (t *tree) isFolder(name string) bool {
	info, err := fs.Stat(t, name)
	return err == nil && info.IsDir()
}

// withRepository keeps a request's repository open during a call.
func withRepository(request Request, use func(*repository) error) error {
	root, err := os.OpenRoot(request.Root)
	if err != nil {
		return source.PathError(request.Root, err)
	}
	defer root.Close()
	r := &repository{Request: request, whole: &tree{FS: root.FS()}, files: map[string]*source.File{}}
	for _, data := range request.StandIns {
		r.standIns = append(r.standIns, newObject(data, "", nil))
	}
	return use(r)
}

// pathOf spells a name as the user would open it.
func (r *repository) pathOf(name string) string {
	return filepath.Join(r.Root, filepath.FromSlash(name))
}

func (r *repository) readFile(name string) (*source.File, error) {
	if file := r.files[name]; file != nil {
		return file, nil
	}
	data, err := fs.ReadFile(r.whole, name)
	if err != nil {
		return nil, source.PathError(r.pathOf(name), err)
	}
	file, err := source.Decode(r.pathOf(name), data)
	if err == nil {
		r.files[name] = file
	}
	return file, err
}

// nameIn reads a path that a manifest gives from a folder. None leads above the root.
func nameIn(folder, written string) string {
	if name := strings.TrimPrefix(path.Join("/", folder, written), "/"); name != "" {
		return name
	}
	return "."
}

// holds reports whether the repository has a folder that a manifest names. Every repository has a root, so that tells nothing.
func (r *repository) holds(folder string) bool { return folder != "." && r.whole.exists(folder) }

// isAt reports whether an address is that of the repository. With no address of its own to compare, it goes by whether the
// repository has a folder that the manifest takes from there.
func (r *repository) isAt(address, folder string) bool {
	own := slices.DeleteFunc(slices.Clone(r.Remotes), func(remote string) bool { return repositoryName(remote) == "" })
	if len(own) == 0 {
		return r.holds(folder)
	}
	return slices.ContainsFunc(own, func(remote string) bool { return repositoryName(remote) == repositoryName(address) })
}

var scpAddress = regexp.MustCompile(`^(?:[\w.-]+@)?([\w.-]{2,}):/?([^/].*)$`)

// repositoryName is the same for a repository's addresses under HTTPS and SSH. It is "" for a folder.
func repositoryName(address string) string {
	var name string
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
		name = parsed.Hostname() + parsed.Path
	} else if match := scpAddress.FindStringSubmatch(address); match != nil {
		name = match[1] + "/" + match[2]
	}
	return strings.TrimSuffix(strings.TrimRight(strings.ToLower(name), "/"), ".git")
}

// otherRepository is the gap for a source whose files are not here.
func (r *repository) otherRepository(at source.Place, address, folder string) *Gap {
	gap := gapAt(at, "%s is another repository, whose files are not read", shownAddress(address))
	gap.mayBeHere = r.holds(folder)
	return gap.withHint(fmt.Sprintf("If this is that repository, say so with `git remote add NAME %s`.", shownAddress(address)))
}

// shownAddress leaves out a password.
func shownAddress(address string) string {
	if parsed, err := url.Parse(address); err == nil && parsed.Scheme != "ssh" {
		parsed.User, parsed.RawQuery = nil, ""
		return parsed.String()
	}
	return address
}

// isOtherBranch is true of a branch that plainly has other files than the working tree, which lacks a folder of it.
func (r *repository) isOtherBranch(branch, folder string) bool {
	return !slices.Contains([]string{"", "HEAD", "main", "master"}, branch) && !r.whole.exists(folder)
}

func otherRevision(at source.Place, revision string) *Gap {
	return gapAt(at, "the files are those of the revision %s, and only the working tree is read", revision)
}
