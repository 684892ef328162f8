package source

import (
	"slices"
	"sort"
	"strings"

	"sigs.k8s.io/yaml"
)

// faultyLine finds the line that stops a YAML text from parsing. The parser's own number is often that
// of the enclosing block, or one short. The fault is the first line that makes the lines up to it fail
// with the same problem.
func (f *File) faultyLine(reported int, problem string) Place {
	starts := append(slices.Clone(f.starts()), len(f.Text))
	first := min(max(reported, 1), len(starts)-1)
	line := first + sort.Search(len(starts)-first, func(i int) bool {
		start := &File{Text: f.Text[:starts[first+i]]}
		err := start.checkAliases()
		if err == nil {
			_, err = yaml.YAMLToJSON([]byte(start.Text))
		}
		return err != nil && strings.HasSuffix(err.Error(), problem)
	})
	if line >= len(starts) {
		line = first
	}
	return f.At(line, f.At(line, 1).Indent()+1)
}
