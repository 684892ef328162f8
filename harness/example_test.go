package harness_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/chartrig/chartrig/harness"
)

func ExampleRun() {
	result, err := harness.Run(context.Background(), harness.Options{Paths: []string{"../cases/traefik"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range result.Findings {
		fmt.Println(f.Cases, f.Rule, f.File, f.Line, f.Expected)
	}
	fmt.Println(result.Status, result.Summary.Passed)
	// Output:
	// [traefik-faulty/annotations] indent templates/pvc.yaml 8 true
	// passed 4
}

func ExampleRule() {
	owner := harness.Rule{
		ID: "acme/owner-label",
		Check: func(pass *harness.Pass) {
			for _, object := range pass.Objects {
				if object.Get("metadata.labels.owner") == nil {
					pass.Reportf(object, "metadata.labels", "there is no owner label")
				}
			}
		},
	}
	result, err := harness.Run(context.Background(), harness.Options{Paths: []string{"../charts-under-test/redis-fixed"}, Rules: []harness.Rule{owner}})
	if err != nil {
		log.Fatal(err)
	}
	f := result.Findings[0]
	fmt.Printf("%s:%d: %s: %s\n%s", f.File, f.Line, f.Severity, f.Message, result.Status)
	// Output:
	// templates/statefulset.yaml:3: warning: there is no owner label in StatefulSet release-name-redis
	// failed
}

func ExampleOptions() {
	result, err := harness.Run(context.Background(), harness.Options{Paths: []string{"../cases/traefik"}, Run: "faulty/annotations"})
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range result.Cases {
		fmt.Println(c.ID, c.Status)
	}
	// Output:
	// traefik-faulty/annotations passed
}

// A report that `chartrig test --format json` has printed reads into a Result.
func ExampleResult() {
	report := `{"version": 1, "status": "failed", "cases": [{"id": "app/tls", "status": "failed", "snapshotState": "differs"}]}`
	var result harness.Result
	if err := json.Unmarshal([]byte(report), &result); err != nil {
		log.Fatal(err)
	}
	for _, c := range result.Cases {
		if c.SnapshotState == harness.SnapshotDiffers {
			fmt.Println(c.ID, "has changed")
		}
	}
	// Output:
	// app/tls has changed
}

func ExampleObject_Get() {
	object := harness.Object{Data: map[string]any{"spec": map[string]any{"args": []any{"--tls"}}}}
	fmt.Println(object.Get("spec.args[0]"), object.Get("spec.args[1]"))
	// Output:
	// --tls <nil>
}
