package assert

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// A Found is a copy of a value that a path leads to.
type Found struct {
	Value any
	// Path leads to this value alone.
	Path string
}

// wildKey matches the keys of a field path that mean something else in JSONPath.
var wildKey = regexp.MustCompile(`^\$(?:\.|\[|$)|(?:^|[^\\]\.)\*(?:\.|\[|$)|[^\\]~$`)

// Find follows a field path or, failing that, a path of a config's assertion. If that finds nothing, instead says
// what is there.
func (c *Content) Find(path string) (found []Found, instead string, err error) {
	if path == "" {
		return nil, "", errors.New("the path is empty; $ is the whole object")
	}
	if steps, err := fieldpath.Parse(path); err == nil {
		if value, exists := steps.Get(c.data); exists {
			return []Found{{yamldata.Copy(value), steps.String()}}, "", nil
		}
		if !wildKey.MatchString(path) {
			return nil, c.describeMissing(steps), nil
		}
	}
	q, err := compileWithDecoders(path)
	if err != nil {
		return nil, "", fmt.Errorf("%s, and %s", unreadablePath(path, err), decoderHint)
	}
	matches, err := q.find(c)
	if len(matches) == 0 && err == nil {
		_, instead = q.nearest(c)
	}
	for _, m := range matches {
		found = append(found, Found{yamldata.Copy(m.value), m.name(m.path)})
	}
	return found, instead, err
}

func (c *Content) describeMissing(path fieldpath.Path) string {
	for start := path.Parent(); ; start = start.Parent() {
		if value, exists := start.Get(c.data); exists {
			return query{text: start.String()}.String() + describe(value, path[len(start):].String())
		}
	}
}
