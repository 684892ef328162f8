package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

// A source is the Go code of one release: module folders by module path, parsed on demand.
type source struct {
	modules  map[string]string
	packages map[string]*goPackage
}

type goPackage struct {
	path      string
	types     map[string]*goType
	constants map[string]string   // string constants, by name
	values    map[string][]string // string constants, by the name of their type
	returns   map[string][]string // the literals that a method returns, by "Type.Method"
}

type goType struct {
	pkg     *goPackage
	name    string
	expr    ast.Expr
	markers markers
	imports map[string]string // of the file that declares it
}

// markers are the "+name=value" lines of a comment.
type markers map[string][]string

func (m markers) has(name string) bool { return len(m[name]) > 0 }

func markersOf(groups ...*ast.CommentGroup) markers {
	found := markers{}
	for _, group := range groups {
		for line := range strings.Lines(group.Text()) {
			if marker, ok := strings.CutPrefix(strings.TrimSpace(line), "+"); ok {
				name, value, _ := strings.Cut(marker, "=")
				name = strings.TrimPrefix(name, "k8s:")
				found[name] = append(found[name], value)
			}
		}
	}
	return found
}

func download(r release) (*source, error) {
	s := &source{modules: map[string]string{}, packages: map[string]*goPackage{}}
	for module, version := range map[string]string{
		"k8s.io/api":                     r.api,
		"k8s.io/apimachinery":            r.api,
		"k8s.io/apiextensions-apiserver": cmp.Or(r.extra, r.api),
		"k8s.io/kube-aggregator":         cmp.Or(r.extra, r.api),
	} {
		command := exec.Command("go", "mod", "download", "-json", module+"@"+version)
		command.Dir = os.TempDir() // outside our module, whose go.sum must not grow
		out, err := command.Output()
		if err != nil {
			return nil, fmt.Errorf("downloading %s@%s: %w: %s", module, version, err, out)
		}
		var downloaded struct{ Dir string }
		if err := json.Unmarshal(out, &downloaded); err != nil {
			return nil, err
		}
		s.modules[module] = downloaded.Dir
	}
	return s, nil
}

// apiPackages lists the import path of every group and version.
func (s *source) apiPackages() []string {
	var paths []string
	for _, place := range [][2]string{
		{"k8s.io/api", "*/v*"},
		{"k8s.io/apiextensions-apiserver", "pkg/apis/apiextensions/v1*"},
		{"k8s.io/kube-aggregator", "pkg/apis/apiregistration/v1*"},
	} {
		root := s.modules[place[0]]
		files, _ := filepath.Glob(filepath.Join(root, place[1], "register.go")) // the pattern is well formed
		for _, file := range files {
			paths = append(paths, place[0]+filepath.ToSlash(strings.TrimPrefix(filepath.Dir(file), root)))
		}
	}
	return paths
}

func (s *source) load(importPath string) (*goPackage, error) {
	if pkg := s.packages[importPath]; pkg != nil {
		return pkg, nil
	}
	parts := strings.SplitN(importPath, "/", 3)
	if len(parts) < 3 || s.modules[parts[0]+"/"+parts[1]] == "" {
		return nil, fmt.Errorf("no module holds %s", importPath)
	}
	files, err := filepath.Glob(filepath.Join(s.modules[parts[0]+"/"+parts[1]], parts[2], "*.go"))
	if err != nil {
		return nil, err
	}
	pkg := &goPackage{
		path: importPath, types: map[string]*goType{}, constants: map[string]string{},
		values: map[string][]string{}, returns: map[string][]string{},
	}
	for _, name := range files {
		if strings.HasSuffix(name, "_test.go") || strings.HasSuffix(name, ".pb.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		pkg.add(file)
	}
	s.packages[importPath] = pkg
	return pkg, nil
}

func (p *goPackage) add(file *ast.File) {
	imports := map[string]string{}
	for _, spec := range file.Imports {
		importPath := literal(spec.Path)
		if spec.Name != nil {
			imports[spec.Name.Name] = importPath
		} else {
			imports[path.Base(importPath)] = importPath
		}
	}
	previousEnd := file.Name.End()
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			p.addMethod(decl)
		case *ast.GenDecl:
			// A type's markers may stand in a comment of their own, above its documentation.
			var above []*ast.CommentGroup
			for _, group := range file.Comments {
				if group.Pos() > previousEnd && group.End() < decl.Pos() {
					above = append(above, group)
				}
			}
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					p.types[spec.Name.Name] = &goType{p, spec.Name.Name, spec.Type, markersOf(above...), imports}
				case *ast.ValueSpec:
					p.addConstant(spec)
				}
			}
		}
		previousEnd = decl.End()
	}
}

func (p *goPackage) addConstant(spec *ast.ValueSpec) {
	if len(spec.Values) != 1 {
		return
	}
	typ, value := spec.Type, spec.Values[0]
	if conversion, ok := value.(*ast.CallExpr); ok && len(conversion.Args) == 1 {
		typ, value = conversion.Fun, conversion.Args[0]
	}
	text, ok := value.(*ast.BasicLit)
	if !ok || text.Kind != token.STRING {
		return
	}
	p.constants[spec.Names[0].Name] = literal(text)
	if name, ok := typ.(*ast.Ident); ok {
		p.values[name.Name] = append(p.values[name.Name], literal(text))
	}
}

func (p *goPackage) addMethod(method *ast.FuncDecl) {
	if method.Recv == nil || !strings.HasPrefix(method.Name.Name, "APILifecycle") {
		return
	}
	pointer, ok := method.Recv.List[0].Type.(*ast.StarExpr)
	if !ok {
		return
	}
	name := fmt.Sprint(pointer.X, ".", method.Name.Name)
	for node := range ast.Preorder(method.Body) {
		if text, ok := node.(*ast.BasicLit); ok {
			p.returns[name] = append(p.returns[name], literal(text))
		}
	}
}

func literal(text *ast.BasicLit) string {
	if unquoted, err := strconv.Unquote(text.Value); err == nil {
		return unquoted
	}
	return text.Value
}
