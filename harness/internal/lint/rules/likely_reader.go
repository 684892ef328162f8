package rules

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/spelling"
)

// relateLikelyReader points to the template line that was most likely meant to read a value which none does.
func relateLikelyReader(p *lint.Pass, f *lint.Finding, path fieldpath.Path) {
	key := path.Last().Key
	// A read of the same key from another map.
	for _, miss := range missesByKey.Of(p)[key] {
		if parent, isUndeclared := undeclaredParent(p, miss); isUndeclared && miss.At.File != nil {
			f.Relate(miss.At, "%s is read here", parent.Key(key))
			return
		}
	}
	// Or else a line about the same thing, in a file that reads the keys beside it. Or else the first of those reads.
	var siblings []source.Place
	if reads := p.Rendered.Reads[path.Parent().String()]; reads != nil {
		siblings = slices.DeleteFunc(slices.Collect(maps.Values(reads.Keys)), func(at source.Place) bool { return at.File == nil || strings.HasSuffix(at.File.Path, "NOTES.txt") })
	}
	section := spelling.PlainForm(path.Parent().Last().Key)
	isNamesake := func(at source.Place) bool {
		return section != "" && spelling.PlainForm(strings.TrimSuffix(filepath.Base(at.File.Path), filepath.Ext(at.File.Path))) == section
	}
	// Only the first read of each key is known, which need not be in the file that is named after the section.
	for _, t := range p.Rendered.Templates {
		if start := (source.Place{File: t.File}); isNamesake(start) && !slices.ContainsFunc(siblings, isNamesake) {
			siblings = append(siblings, start)
		}
	}
	slices.SortFunc(siblings, func(a, b source.Place) int {
		return cmp.Or(penalty(!isNamesake(a), 1)-penalty(!isNamesake(b), 1), strings.Compare(a.File.Path, b.File.Path), a.Offset-b.Offset)
	})
	for _, sibling := range siblings {
		if isNamesake(siblings[0]) && !isNamesake(sibling) {
			break
		}
		if at, found := wordsInFile.Of(p, sibling.File)[spelling.PlainForm(key)]; found {
			f.Relate(at, "this line may be the one to use it")
			return
		}
	}
	if section != "" && len(siblings) > 0 {
		f.Relate(siblings[0], "%s is used from here on", path.Parent())
	}
}

var missesByKey = lint.NewCaseFact(func(p *lint.Pass) map[string][]engine.Miss {
	byKey := map[string][]engine.Miss{}
	for _, miss := range p.Rendered.Misses {
		byKey[miss.Key] = append(byKey[miss.Key], miss)
	}
	return byKey
})

var actionOrWord = regexp.MustCompile(`(?s)\{\{.*?\}\}|#[^\n]*|[A-Za-z][\w-]*`)

// wordsInFile holds the first place of each word that a template writes, in its spelling.PlainForm. A name such as
// APP_LOG_LEVEL also counts for each run of its parts.
var wordsInFile = lint.NewSharedFact(func(file *source.File) map[string]source.Place {
	const mostParts = 6
	places := map[string]source.Place{}
	for _, match := range actionOrWord.FindAllStringIndex(file.Text, -1) {
		if first := file.Text[match[0]]; first == '{' || first == '#' {
			continue
		}
		parts := strings.FieldsFunc(strings.ToLower(file.Text[match[0]:match[1]]), func(r rune) bool { return r == '-' || r == '_' })
		for start := range parts {
			for end := start + 1; end <= min(len(parts), start+mostParts); end++ {
				if word := strings.Join(parts[start:end], ""); places[word].File == nil {
					places[word] = source.Place{File: file, Offset: match[0]}
				}
			}
		}
	}
	return places
})
