package gitops

import (
	"cmp"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/kube/kustomize"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// kustomizationSpec is what counts of the spec of Flux's Kustomization.
type kustomizationSpec struct {
	kustomize.Overlay
	Path                    string
	SourceRef               reference
	IgnoreMissingComponents bool
	KubeConfig              kubeConfig
	PostBuild               *postBuild
}

type kubeConfig struct{ SecretRef, ConfigMapRef reference }

// name stands for the cluster that it leads to, and is "" for the tool's own.
func (k kubeConfig) name() string { return cmp.Or(k.SecretRef.Name, k.ConfigMapRef.Name) }

var specPath = fieldpath.Keys("spec")

// followKustomization returns the objects that one of Flux's Kustomizations applies.
func (c *cluster) followKustomization(k *object) (own contents) {
	var spec kustomizationSpec
	b, err := c.buildKustomization(k, &spec)
	if err != nil {
		b = &build{err: err}
	}
	own.addRead(b.read...)
	vars := c.variablesOf(k, spec.PostBuild)
	if b.err = cmp.Or(b.err, vars.check(k.at("spec", "postBuild"))); b.err != nil {
		b.objects = nil
	}
	for _, o := range b.objects {
		o.remote = cmp.Or(spec.KubeConfig.name(), k.remote)
		o.variables, o.inherited = vars, k.allVariables()
		if err := o.substitute(); err != nil {
			own.stops = stopsOf(&build{err: err}, k.newRelease)
			return own
		}
	}
	own.objects, own.stops = b.objects, stopsOf(b, k.newRelease)
	return own
}

func (c *cluster) buildKustomization(k *object, spec *kustomizationSpec) (*build, error) {
	if err := cmp.Or(k.requireKnown("spec", "path"), k.requireKnown("spec", "sourceRef"), k.requireKnown("spec", "components"), k.decode(specPath, spec)); err != nil {
		return nil, err
	}
	folder, at := nameIn(".", spec.Path), k.at("spec", "path")
	files, err := c.filesOf(k.resolve(sourceGroup, spec.SourceRef), folder, k.at("spec", "sourceRef"))
	if err != nil {
		return nil, err
	}
	if !files.isFolder(folder) {
		return nil, source.Errorf(at, "the path %s of %s is no folder of its source", spec.Path, k.identity)
	}
	if spec.IgnoreMissingComponents {
		spec.Components = slices.DeleteFunc(spec.Components, func(component string) bool { return !files.exists(nameIn(folder, component)) })
	}
	return c.buildFolder(files, folder, spec.Overlay, at, func() []patch { return patchesOf(k, specPath.Key("patches")) }), nil
}

// bootstrapName is what `flux bootstrap` and the Flux operator call the source that holds the cluster's own manifests.
const bootstrapName = "flux-system"

// filesOf returns the files of one of Flux's sources, if they are this repository's. The user wants a folder of them.
func (c *cluster) filesOf(id identity, folder string, at source.Place) (*tree, error) {
	switch {
	case id.kind == "GitRepository":
	case id.kind == "ExternalArtifact":
		return c.generatedFiles(id, at)
	case id.name == bootstrapName && c.holds(folder): // CI pushes the repository there
		return c.whole, nil
	default:
		return nil, gapAt(at, "the files of %s are not read, since they lie outside this repository", id)
	}
	git, absent := c.find(id, at)
	if git == nil {
		if len(c.known[id]) == 0 && (id.name == bootstrapName || c.holds(folder)) {
			return c.whole, nil
		}
		return nil, absent
	}
	address := git.text("spec", "url")
	if id.name != bootstrapName && !c.isAt(address, folder) {
		return nil, c.otherRepository(at, address, folder)
	}
	for _, key := range []string{"commit", "semver", "tag"} {
		if revision := git.text("spec", "ref", key); revision != "" {
			return nil, otherRevision(git.at("spec", "ref", key), revision)
		}
	}
	if branch := git.text("spec", "ref", "branch"); c.isOtherBranch(branch, folder) {
		return nil, otherRevision(git.at("spec", "ref", "branch"), branch)
	}
	if manifest.Get(git.data, "spec", "include") != nil {
		return nil, gapAt(git.at("spec", "include"), "%s includes other repositories, whose files are not read", id)
	}
	return c.whole, nil
}
