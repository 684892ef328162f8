package cli_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness"
)

const promisesFile = "testdata/promises.txt"

type promises map[string]bool

func (p promises) add(format string, args ...any) { p[fmt.Sprintf(format, args...)] = true }

// recordedNames gives the names under which the list knows some types of package harness, since a line of
// the list never changes. Any other type is listed under its own name.
var recordedNames = func() map[string]string {
	names := map[string]string{
		"harness.Options": "run.Options", "harness.Rule": "rules.Custom", "harness.Pass": "rules.Pass", "harness.Object": "rules.Object",
	}
	for name := range strings.FieldsSeq(`Assertion Branch Case Coverage Diff FileCoverage Finding Place Related Result Severity
		Shard Share Snapshot SnapshotState Status Summary Test`) {
		names["harness."+name] = "result." + name
	}
	return names
}()

var publicName = regexp.MustCompile(`harness\.\w+`)

// recorded spells a type as the list does.
func recorded(t reflect.Type) string {
	return publicName.ReplaceAllStringFunc(t.String(), func(name string) string { return cmp.Or(recordedNames[name], name) })
}

// TestPromises holds all that programs and scripts may rely on against a list. A line may join the list,
// and none may leave it.
func TestPromises(t *testing.T) {
	now := promises{}
	for _, folder := range []string{"..", "../charttest", "."} {
		now.addDeclarations(t, folder)
	}
	for name, value := range map[string]any{
		"Options": harness.Options{}, "Result": harness.Result{}, "Case": harness.Case{}, "Finding": harness.Finding{},
		"Rule": harness.Rule{}, "Pass": harness.Pass{}, "Object": harness.Object{},
	} {
		now.add("go harness.%s is %s", name, recorded(reflect.TypeOf(value)))
		now.addType(reflect.TypeOf(value))
	}
	now.add("go harness constants %q", []any{harness.Passed, harness.Failed, harness.Skipped, harness.Error, harness.Warning, harness.Note})
	now.add("go harness snapshot states %q", []harness.SnapshotState{
		harness.SnapshotMissing, harness.SnapshotDiffers, harness.SnapshotOrphaned, harness.SnapshotMatches,
		harness.SnapshotCreated, harness.SnapshotUpdated, harness.SnapshotRemoved,
	})
	now.addCommands(t)
	for line := range strings.Lines(string(output(t, "rules"))) {
		now.add("rule %s", strings.Fields(line)[0])
	}
	for _, command := range []string{"list --format json", "list --format github", "render --format json"} {
		var printed any
		if err := json.Unmarshal(output(t, command+" ../../charts-under-test/redis-fixed"), &printed); err != nil {
			t.Fatal(err)
		}
		now.addKeys(command, "", printed)
	}

	text, err := os.ReadFile(promisesFile)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); !now[line] {
			t.Errorf("this promise is broken: %s", line)
		}
		delete(now, line)
	}
	added := strings.Join(slices.Sorted(maps.Keys(now)), "\n")
	switch {
	case added == "":
	case flag.Lookup("write").Value.String() == "true":
		if err := os.WriteFile(promisesFile, []byte(string(text)+added+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	default:
		t.Errorf("if these are meant to be kept for good, run `task generate` to add them to %s:\n%s", promisesFile, added)
	}
}

func output(t *testing.T, args string) []byte {
	t.Helper()
	printed, err := exec.CommandContext(t.Context(), "chartrig", strings.Fields(args)...).Output()
	if err != nil {
		t.Fatalf("chartrig %s: %v", args, err)
	}
	return printed
}

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
	flagLine    = regexp.MustCompile(`(?m)^  ((?:-\w, )?--[\w-]+)( \S)?`)
)

func (p promises) addCommands(t *testing.T) {
	commands := []string{""}
	for _, match := range commandLine.FindAllSubmatch(output(t, "--help"), -1) {
		commands = append(commands, string(match[1]))
	}
	for _, command := range commands {
		help := string(output(t, command+" --help"))
		for line := range strings.Lines(help) {
			if len([]rune(line)) > 81 {
				t.Errorf("the help of %s is wider than a terminal: %s", command, line)
			}
		}
		for _, match := range flagLine.FindAllStringSubmatch(help, -1) {
			p.add("%s %s%s", strings.TrimSpace("chartrig "+command), match[1], map[bool]string{true: " VALUE"}[match[2] != ""])
		}
	}
}

func (p promises) addKeys(command, path string, data any) {
	switch data := data.(type) {
	case map[string]any:
		for key, value := range data {
			p.add("json %s: %s.%s", command, path, key)
			p.addKeys(command, path+"."+key, value)
		}
	case []any:
		for _, item := range data {
			p.addKeys(command, path+"[]", item)
		}
	}
}

// addType adds the fields and methods of a type, and of each type that its fields lead to. The fields give
// the JSON report its names.
func (p promises) addType(t reflect.Type) {
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		p.addType(t.Elem())
	}
	if t.Kind() != reflect.Struct {
		return
	}
	for method := range reflect.PointerTo(t).Methods() {
		p.add("go %s.%s %s", recorded(t), method.Name, recorded(method.Type))
	}
	for field := range t.Fields() {
		if private := t.Name() == "Shard" && field.Name != "Index" && field.Name != "Count"; field.IsExported() && !private {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			p.add("go %s.%s %s%s", recorded(t), field.Name, recorded(field.Type), map[bool]string{true: " json:" + name}[name != ""])
			p.addType(field.Type)
		}
	}
}

func (p promises) addDeclarations(t *testing.T, folder string) {
	paths, _ := filepath.Glob(folder + "/*.go")
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		ast.FileExports(file)
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				if receiver := typesOf(node.Recv); receiver == "" || token.IsExported(strings.TrimPrefix(receiver, "*")) {
					p.add("go %s func (%s) %s(%s) (%s)", file.Name, receiver, node.Name, typesOf(node.Type.Params), typesOf(node.Type.Results))
				}
				return false
			case *ast.TypeSpec:
				p.add("go %s type %s", file.Name, node.Name)
				// addType lists the fields of package harness, with their JSON names.
				if structure, ok := node.Type.(*ast.StructType); ok && file.Name.Name != "harness" {
					for _, field := range structure.Fields.List {
						for _, name := range field.Names {
							p.add("go %s.%s.%s %s", file.Name, node.Name, name, types.ExprString(field.Type))
						}
					}
				}
			case *ast.ValueSpec:
				p.add("go %s value %s", file.Name, node.Names)
			}
			return true
		})
	}
}

func typesOf(fields *ast.FieldList) string {
	if fields == nil {
		return ""
	}
	var list []string
	for _, field := range fields.List {
		list = append(list, slices.Repeat([]string{types.ExprString(field.Type)}, max(len(field.Names), 1))...)
	}
	return strings.Join(list, ", ")
}
