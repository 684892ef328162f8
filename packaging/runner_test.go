package packaging_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

type step struct {
	ID, If, Uses, Run string
	With              map[string]any
	Env               map[string]string
}

type job struct {
	Outputs, Env map[string]string
	Strategy     struct{ Matrix string }
	Steps        []step
}

type definition struct {
	Env  map[string]string
	Jobs map[string]job
	// Inputs and Runs are those of an action.
	Inputs map[string]struct{ Default string }
	Runs   job
}

func readDefinition(t *testing.T, path string) (d definition) {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	must(t, yaml.Unmarshal(text, &d))
	return d
}

// A runner plays GitHub Actions. Shell steps run for real, and the few actions in use are acted out.
type runner struct {
	*testing.T
	// checkout is what actions/checkout gives a job.
	checkout  func() string
	artifacts map[string]map[string][]byte
	context   map[string]string

	// The rest is of the last job.
	workspace, temp, log string
	env                  map[string]string
	failed               bool
}

var expression = regexp.MustCompile(`\$\{\{ (?:fromJSON\()?(.*?)\)? \}\}`)

func (r *runner) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(match string) string {
		value, known := r.context[expression.FindStringSubmatch(match)[1]]
		if !known {
			r.Fatalf("%s has no value", match)
		}
		return value
	})
}

// workflow runs jobs in the given order, and returns how many of each failed.
func (r *runner) workflow(path string, names ...string) map[string]int {
	d, failures := readDefinition(r.T, path), map[string]int{}
	r.artifacts, r.context = map[string]map[string][]byte{}, map[string]string{}
	for _, name := range names {
		j, matrix := d.Jobs[name], struct{ Include []map[string]any }{[]map[string]any{nil}}
		if j.Strategy.Matrix != "" {
			must(r.T, json.Unmarshal([]byte(r.expand(j.Strategy.Matrix)), &matrix))
		}
		for _, cell := range matrix.Include {
			for key, value := range cell {
				r.context["matrix."+key] = fmt.Sprint(value)
			}
			if r.job(j, d.Env); r.failed {
				failures[name]++
			}
		}
		for key, value := range j.Outputs {
			r.context["needs."+name+".outputs."+key] = r.expand(value)
		}
	}
	return failures
}

func (r *runner) job(j job, env map[string]string) {
	r.workspace, r.temp, r.log, r.failed, r.env = r.TempDir(), r.TempDir(), "", false, map[string]string{}
	r.context["runner.temp"] = r.temp
	maps.Copy(r.env, env)
	maps.Copy(r.env, j.Env)
	r.steps(j.Steps)
}

func (r *runner) steps(steps []step) {
	for _, s := range steps {
		if r.failed && s.If != "${{ !cancelled() }}" {
			continue
		}
		switch action, _, _ := strings.Cut(s.Uses, "@"); action {
		case "":
			r.shell(s)
		case "./":
			r.action(s)
		case "actions/checkout":
			r.workspace = r.checkout()
		case "actions/upload-artifact", "actions/download-artifact":
			r.artifact(s, strings.Contains(action, "upload"))
		case "actions/setup-go":
		default:
			r.Fatalf("cannot act out %s", s.Uses)
		}
	}
}

func (r *runner) input(s step, name, standard string) string {
	if value, given := s.With[name]; given {
		return r.expand(fmt.Sprint(value))
	}
	return standard
}

func (r *runner) action(s step) {
	d := readDefinition(r.T, "../action.yml")
	for name, input := range d.Inputs {
		r.context["inputs."+name] = r.input(s, name, input.Default)
	}
	r.steps(d.Runs.Steps)
}

// artifact keeps no file modes, as the real ones do not.
func (r *runner) artifact(s step, upload bool) {
	name, path := r.input(s, "name", r.input(s, "pattern", "*")), r.input(s, "path", ".")
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.workspace, path)
	}
	if upload {
		r.artifacts[name] = map[string][]byte{}
		files, _ := filepath.Glob(path)
		for _, file := range files {
			data, err := os.ReadFile(file)
			must(r.T, err)
			r.artifacts[name][filepath.Base(file)] = data
		}
		return
	}
	for stored, files := range r.artifacts {
		for file, data := range files {
			if wanted, _ := filepath.Match(name, stored); wanted {
				must(r.T, os.WriteFile(filepath.Join(path, file), data, 0o666))
			}
		}
	}
}

// published matches the command that installs a release. This checkout stands in for it.
var published = regexp.MustCompile(`go install github.com/chartrig/chartrig(/cmd/chartrig)@\S+`)

func (r *runner) shell(s step) {
	script := published.ReplaceAllString(r.expand(s.Run), `go -C "$$GITHUB_ACTION_PATH" install .$1`)
	outputs := filepath.Join(r.TempDir(), "outputs")
	process := exec.CommandContext(r.Context(), "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script)
	process.Dir = r.workspace
	process.Env = append(os.Environ(), "RUNNER_TEMP="+r.temp, "GITHUB_OUTPUT="+outputs, "GITHUB_ACTION_PATH="+checkout(r.T),
		"GITHUB_STEP_SUMMARY="+filepath.Join(r.temp, "summary"))
	for _, env := range []map[string]string{r.env, s.Env} {
		for name, value := range env {
			process.Env = append(process.Env, name+"="+r.expand(value))
		}
	}
	log, err := process.CombinedOutput()
	r.log, r.failed = r.log+string(log), r.failed || err != nil
	r.Logf("$ %s\n%s", script, log)
	written, _ := os.ReadFile(outputs) // most steps have none
	for line := range strings.Lines(string(written)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		r.context["steps."+s.ID+".outputs."+key] = value
	}
}

// shows requires texts in the last job's log and in its summary.
func (r *runner) shows(inLog, inSummary string) {
	r.Helper()
	summary, _ := os.ReadFile(filepath.Join(r.temp, "summary")) // an absent one shows nothing
	if !strings.Contains(r.log, inLog) || !strings.Contains(string(summary), inSummary) {
		r.Errorf("want %q in the log, and %q in:\n%s", inLog, inSummary, summary)
	}
}
