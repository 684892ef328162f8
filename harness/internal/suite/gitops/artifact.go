package gitops

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// generatorSpec is that of an ArtifactGenerator, which copies parts of some sources into new ones.
type generatorSpec struct {
	Sources []struct {
		reference
		Alias string
	}
	Artifacts []struct {
		Name string
		Copy []copyOperation
	}
}

type copyOperation struct {
	From, To, Strategy string
	Exclude            []string
}

// generatedFiles returns those of an ExternalArtifact that is made from this repository.
func (c *cluster) generatedFiles(id identity, at source.Place) (*tree, error) {
	for _, o := range c.knownGenerators(id) {
		var spec generatorSpec
		if err := o.decode(specPath, &spec); err != nil {
			return nil, err
		}
		for i, artifact := range spec.Artifacts {
			if artifact.Name != id.name {
				continue
			}
			for j, operation := range artifact.Copy {
				if err := c.checkCopy(o, spec, operation, o.locate(specPath.Key("artifacts").Index(i).Key("copy").Index(j), 0)); err != nil {
					return nil, err
				}
			}
			return c.artifacts.Try(string(asJSON(artifact.Copy)), func() (*tree, error) { return c.copyFiles(artifact.Copy) })
		}
	}
	return nil, gapAt(at, "no ArtifactGenerator in the manifests makes %s", id)
}

func (c *cluster) knownGenerators(beside identity) (generators []*object) {
	for id, objects := range c.known {
		if id.group == extensionsGroup && id.kind == "ArtifactGenerator" && id.namespace == beside.namespace && id.remote == beside.remote {
			generators = append(generators, objects...)
		}
	}
	slices.SortFunc(generators, func(a, b *object) int { return strings.Compare(a.origin+" "+a.name, b.origin+" "+b.name) })
	return generators
}

// checkCopy refuses an operation that does more than copy files of this repository.
func (c *cluster) checkCopy(generator *object, spec generatorSpec, operation copyOperation, at source.Place) error {
	if operation.Strategy != "" && operation.Strategy != "Overwrite" {
		return gapAt(at, "the copy strategy %s is not followed", operation.Strategy)
	}
	alias, pattern, _ := strings.Cut(operation.From, "/")
	for _, each := range spec.Sources {
		if "@"+each.Alias == alias && each.Kind != "ExternalArtifact" {
			folder, _ := doublestar.SplitPattern(pattern)
			_, err := c.filesOf(generator.resolve(sourceGroup, each.reference), folder, at)
			return err
		}
	}
	return gapAt(at, "the files of %s are not read, since they lie outside this repository", alias)
}

func (r *repository) copyFiles(operations []copyOperation) (*tree, error) {
	files := fstest.MapFS{}
	copied := &tree{FS: files, id: string(asJSON(operations)), origins: map[string]string{}}
	for _, operation := range operations {
		pattern, targetOf := r.planCopy(operation)
		names, _ := doublestar.Glob(r.whole, pattern, doublestar.WithFilesOnly()) // a malformed pattern matches nothing
		for _, name := range names {
			isExcluded := func(glob string) bool {
				return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated("**/"+glob, name)
			}
			if strings.HasPrefix(name, ".git/") || slices.ContainsFunc(operation.Exclude, isExcluded) {
				continue
			}
			data, err := fs.ReadFile(r.whole, name)
			if err != nil {
				return nil, source.PathError(r.pathOf(name), err)
			}
			files[targetOf(name)], copied.origins[targetOf(name)] = &fstest.MapFile{Data: data}, name
		}
	}
	return copied, nil
}

// planCopy returns the glob of the files that an operation copies, and where each goes.
func (r *repository) planCopy(operation copyOperation) (pattern string, targetOf func(name string) string) {
	_, from, _ := strings.Cut(operation.From, "/")
	_, to, _ := strings.Cut(operation.To, "/")
	below := func(folder string) func(string) string {
		return func(name string) string { return nameIn(to, source.Relative(folder, name)) }
	}
	folder, isContent := strings.CutSuffix(from, "/**")
	switch name := nameIn(".", from); {
	case isContent && !strings.ContainsAny(folder, "*?[{"):
		return from, below(folder)
	case strings.ContainsAny(from, "*?[{"):
		return from, below(".")
	case r.whole.isFolder(name):
		return path.Join(name, "**"), below(path.Dir(name))
	case to == "" || strings.HasSuffix(to, "/"):
		return name, below(path.Dir(name))
	default:
		return name, func(string) string { return nameIn(".", to) }
	}
}
