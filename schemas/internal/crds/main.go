// Crds writes the schemas of the common custom kinds, from the Go types of their projects. It is a module of its own,
// so that chartrig does not depend on those projects.
//
// Usage: crds FOLDER
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"
)

// A project has its API types in some packages of a module. go.mod has the module's version, and apis.go keeps it there.
type project struct {
	name, module string
	packages     []string
}

var projects = []project{
	{"Prometheus Operator", "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring", []string{"v1", "v1alpha1", "v1beta1"}},
	{"cert-manager", "github.com/cert-manager/cert-manager", []string{"pkg/apis/certmanager/v1", "pkg/apis/acme/v1"}},
	{"Gateway API", "sigs.k8s.io/gateway-api", []string{"apis/v1", "apis/v1beta1", "apis/v1alpha2", "apis/v1alpha3"}},
	{"Vertical Pod Autoscaler", "k8s.io/autoscaler/vertical-pod-autoscaler", []string{"pkg/apis/autoscaling.k8s.io/v1"}},
	{"KEDA", "github.com/kedacore/keda/v2", []string{"apis/keda/v1alpha1"}},
}

var leftOut = []string{
	"VerticalPodAutoscalerCheckpoint", // only its controller writes it, and controller-tools cannot describe its maps
	"WithTriggers",                    // what two kinds of KEDA have in common, and no kind itself
}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: crds FOLDER")
		os.Exit(2)
	}
	for _, p := range projects {
		if err := p.generate(os.Args[1]); err != nil {
			fmt.Fprintf(os.Stderr, "crds: %s: %v\n", p.name, err)
			os.Exit(1)
		}
	}
}

func (p project) generate(folder string) error {
	version, err := exec.Command("go", "list", "-m", "-f", "{{.Version}}", p.module).Output()
	if err != nil {
		return fmt.Errorf("the version of %s: %w", p.module, err)
	}
	definitions, err := p.definitions()
	if err != nil {
		return err
	}
	for _, d := range definitions {
		if err := os.RemoveAll(filepath.Join(folder, d.Group)); err != nil {
			return err
		}
	}
	for _, d := range definitions {
		if err := write(folder, p.name+" "+strings.TrimSpace(string(version)), d); err != nil {
			return err
		}
	}
	return nil
}

func (p project) definitions() (definitions []apiextensionsv1.CustomResourceDefinitionSpec, err error) {
	var paths []string
	for _, name := range p.packages {
		paths = append(paths, p.module+"/"+name)
	}
	roots, err := loader.LoadRoots(paths...)
	if err != nil {
		return nil, err
	}
	parser := &crd.Parser{
		Collector:                  &markers.Collector{Registry: &markers.Registry{}},
		Checker:                    &loader.TypeChecker{NodeFilters: []loader.NodeFilter{crd.Generator{}.CheckFilter()}},
		AllowDangerousTypes:        true,
		GenerateEmbeddedObjectMeta: true,
	}
	if err := (crd.Generator{}).RegisterMarkers(parser.Collector.Registry); err != nil {
		return nil, err
	}
	crd.AddKnownTypes(parser)
	for _, root := range roots {
		parser.NeedPackage(root)
	}
	for _, kind := range crd.FindKubeKinds(parser, crd.FindMetav1(roots)) {
		if slices.Contains(leftOut, kind.Kind) {
			continue
		}
		parser.NeedCRDFor(kind, nil)
		definition := parser.CustomResourceDefinitions[kind]
		crd.FixTopLevelMetadata(definition)
		definitions = append(definitions, definition.Spec)
	}
	// Only the types that the kinds use are checked, which leaves type errors in the rest.
	if loader.PrintErrors(roots, packages.TypeError) || len(definitions) == 0 {
		return nil, errors.New("its types could not be read")
	}
	return definitions, nil
}

// write stores what validation needs of a CRD's spec, as GROUP/KIND.json.
func write(folder, source string, d apiextensionsv1.CustomResourceDefinitionSpec) error {
	d.Versions = slices.DeleteFunc(d.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return !v.Served })
	for i, v := range d.Versions {
		crd.EditSchema(v.Schema.OpenAPIV3Schema, trimmer{})
		d.Versions[i] = apiextensionsv1.CustomResourceDefinitionVersion{Name: v.Name, Served: true, Storage: v.Storage, Schema: v.Schema, Subresources: v.Subresources}
	}
	text, err := json.Marshal(map[string]any{"source": source, "spec": d})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(folder, d.Group), 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, d.Group, d.Names.Kind+".json"), append(text, '\n'), 0o644)
}
