package assert

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

func hasDocuments(node decode.Node) claim {
	var want int
	var filtered bool
	parameters(node, decode.Fields{"count": decode.Into(&want, decode.Node.Int), "filterAware": decode.Into(&filtered, decode.Node.Bool)}, "count")
	return claim{wording: fmt.Sprintf("have %d document(s)", want), group: func(_ *checker, g group) (bool, string) {
		counted := g.all
		if filtered {
			counted = g.chosen
		}
		return len(counted) == want, describeDocuments(counted)
	}}
}

func describeDocuments(targets []target) string {
	const most = 6
	var names []string
	for _, t := range targets[:min(len(targets), most)] {
		if name := strings.TrimSpace(manifest.Text(t.data, "kind") + " " + manifest.Text(t.data, "metadata", "name")); name != "" {
			names = append(names, name)
		}
	}
	if len(targets) > most {
		names = append(names, "…")
	}
	return strings.TrimSuffix(fmt.Sprintf("it has %d: %s", len(targets), strings.Join(names, ", ")), ": ")
}

func containsDocument(node decode.Node) claim {
	var kind, apiVersion, name, namespace string
	var some bool
	parameters(node, decode.Fields{
		"kind": decode.Into(&kind, decode.Node.Text), "apiVersion": decode.Into(&apiVersion, decode.Node.Text),
		"name": decode.Into(&name, decode.Node.Text), "namespace": decode.Into(&namespace, decode.Node.Text),
		"any": decode.Into(&some, decode.Node.Bool),
	})
	wording := strings.Join(strings.Fields(apiVersion+" "+kind+" "+name), " ")
	if namespace != "" {
		wording += " in " + namespace
	}
	if wording == "" {
		node.Failf("containsDocument needs a kind and an apiVersion")
	}
	if some = some || !node.Lenient(); !some {
		wording = "only " + wording
	}
	differs := func(t target) bool {
		is := func(want string, keys ...string) bool { return want == "" || manifest.Text(t.data, keys...) == want }
		return !is(kind, "kind") || !is(apiVersion, "apiVersion") || !is(name, "metadata", "name") || !is(namespace, "metadata", "namespace")
	}
	return claim{wording: "hold " + wording, group: func(_ *checker, g group) (bool, string) {
		matches := len(slices.DeleteFunc(slices.Clone(g.chosen), differs))
		return matches > 0 && (some || matches == len(g.chosen)), describeDocuments(g.chosen)
	}}
}

const toFail = "fail"

func failedTemplate(node decode.Node) claim {
	var message, pattern string
	parameters(node, decode.Fields{"errorMessage": decode.Into(&message, decode.Node.Text), "errorPattern": decode.Into(&pattern, decode.Node.Text)})
	wording, fits := toFail, func(string) bool { return true }
	switch {
	case message != "" && pattern != "":
		node.Failf("%s takes errorMessage or errorPattern, not both", node.Name())
	case message != "":
		wording, fits = "fail with "+show(message), func(found string) bool { return sameText(found, message) }
	case pattern != "":
		// Messages are full of brackets, so the pattern also counts as plain text.
		compiled, err := regexp.Compile(pattern)
		wording, fits = "fail with a message that matches /"+pattern+"/", func(found string) bool {
			return strings.Contains(found, pattern) || err == nil && compiled.MatchString(found)
		}
	}
	return claim{wording: wording, failure: func(f *RenderFailure) bool { return slices.ContainsFunc(f.Messages, fits) }}
}
