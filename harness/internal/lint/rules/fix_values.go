package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// repairMisspeltKey proposes to read the key that the values have. Where it may be values.yaml that is wrong, it also
// proposes to change that.
func repairMisspeltKey(p *lint.TracedPass, f *lint.Finding) []lint.Fix {
	misses := nearMisses.Of(p.Pass)
	i := slices.IndexFunc(misses, func(miss nearMiss) bool { return miss.At == f.At.Place && miss.meant.Equal(f.At.Path) })
	if i < 0 {
		return nil
	}
	miss, text := misses[i], f.At.Place.File.Text
	isRead := mentionsInChart.Of(p.Pass, p.Release.Chart).placeOf(miss.meant).File != nil
	if !miss.read.Parent().Equal(miss.meant.Parent()) {
		// A common key that serves only other templates may be another setting, which merely has the same name.
		isCommon := len(pathsByKey.Of(p.Pass, defaultsAbove(p.Pass, miss.meant.Parent()).Layer)[miss.Key]) > 1
		if isCommon && isRead && !strings.Contains(text, ".Values."+miss.meant.String()) {
			return nil
		}
		return readInstead(miss.At, miss.read, miss.meant)
	}
	fixes := readInstead(miss.At, miss.read, miss.meant)
	writesField := func(path fieldpath.Path) bool { return strings.Contains(text, " "+path.Last().Key+":") }
	if !isRead && (isDocumented(p.Pass, miss.read) || writesField(miss.read) && !writesField(miss.meant)) {
		fixes = append(fixes, renameDefault(p.Release, miss.meant, miss.Key)...)
	}
	return fixes
}

func renameDefault(rel *release.Release, path fieldpath.Path, key string) []lint.Fix {
	at := declarationOf(rel, path)
	if at.Line() == 0 || !strings.HasPrefix(at.File.Text[at.Offset:], path.Last().Key+":") {
		return nil
	}
	declared := source.Span{Place: at, End: at.Offset + len(path.Last().Key)}
	return []lint.Fix{{Message: "Declare " + path.Parent().Key(key).String(), Edits: []source.Edit{declared.Replace(key)}, Unread: path}}
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// readInstead changes each chain in a file that spells a path out from .Values. Where the chain at a place starts
// further down, as inside a with, it changes only that one.
func readInstead(at source.Place, read, meant fieldpath.Path) []lint.Fix {
	if slices.ContainsFunc(meant, func(step fieldpath.Step) bool { return !identifier.MatchString(step.Key) }) {
		return nil
	}
	replace := func(actions []source.Action, old, updated string) (edits []source.Edit) {
		for _, action := range actions {
			for _, token := range action.Tokens {
				if i := strings.Index(token.Text()+".", old+"."); i >= 0 && !strings.ContainsAny(token.Text(), "\"`") {
					edits = append(edits, source.Edit{File: at.File, Start: token.Offset + i, End: token.Offset + i + len(old), Text: updated})
				}
			}
		}
		return edits
	}
	edits := replace(at.File.Actions(), ".Values."+read.String(), ".Values."+meant.String())
	action, found := at.Action()
	isEdited := slices.ContainsFunc(edits, func(edit source.Edit) bool { return action.Offset <= edit.Start && edit.End <= action.End })
	if found && !isEdited && read.Parent().Equal(meant.Parent()) {
		edits = append(edits, replace([]source.Action{action}, "."+read.Last().Key, "."+meant.Last().Key)...)
	}
	return []lint.Fix{{Message: "Read " + meant.String(), Edits: edits, Unread: read}}
}

var (
	rangeOverPairs = regexp.MustCompile(`\brange +\$(\w+) *, *\$\w+ *:=`)
	rangeOverItems = regexp.MustCompile(`\brange +(?:\$\w+ *:= *)?[$.(]\S*\.`)
)

// repairShape proposes the user's shape for an empty default, unless there is a sign that the user is the one who is wrong.
func repairShape(p *lint.TracedPass, f *lint.Finding) []lint.Fix {
	given, _ := f.At.Path.Get(p.Release.Supplied)
	isRefused := func(o lint.CaseObject) bool { return len(o.RejectedPaths()) > 0 }
	if shapeOf(given) == "" || f.At.Place != declarationOf(p.Release, f.At.Path) || !p.Has(lint.NeedsRender) || slices.ContainsFunc(p.Objects(), isRefused) {
		return nil
	}
	// A range takes either shape without complaint, but its variables tell which is meant.
	if reader := mentionsInChart.Of(p.Pass, p.Release.Chart).placeOf(f.At.Path); reader.Line() > 0 {
		pairs := rangeOverPairs.FindStringSubmatch(actionAt(reader))
		isForMap := pairs != nil && !slices.Contains([]string{"_", "i", "idx", "index"}, pairs[1])
		if shapeOf(given) == "[]" && isForMap || shapeOf(given) == "{}" && pairs == nil && rangeOverItems.MatchString(actionAt(reader)) {
			return nil
		}
	}
	return replaceEmptyDefault(p.Release, f.At.Path, shapeOf(given))
}

var emptyDefault = regexp.MustCompile(`^[^:\n]*: +(\{ *\}|\[ *\]|""|'')`)

func replaceEmptyDefault(rel *release.Release, path fieldpath.Path, shape string) []lint.Fix {
	at := declarationOf(rel, path)
	if len(path) == 0 || at.Line() == 0 {
		return nil
	}
	match := emptyDefault.FindStringSubmatchIndex(at.File.Text[at.Offset:])
	if match == nil {
		return nil
	}
	return []lint.Fix{{Message: "Write the default as " + shape, Edits: []source.Edit{{File: at.File, Start: at.Offset + match[2], End: at.Offset + match[3], Text: shape}}}}
}

// repairDefault is for a default that takes false or 0 for not set.
func repairDefault(_ *lint.TracedPass, f *lint.Finding) []lint.Fix {
	action, found := f.At.Place.Action()
	commands := action.Commands()
	if !found || !f.Cause.TemplateLogic || !action.Prints() {
		return nil
	}
	var call, value, fallback source.Span
	switch first := commands[0]; {
	case len(first) == 3 && first[0].Text() == "default":
		call, value, fallback = first[0].Through(first[2]), first[2], first[1]
	case len(first) == 1 && len(commands) > 1 && len(commands[1]) == 2 && commands[1][0].Text() == "default":
		call, value, fallback = first[0].Through(commands[1][1]), first[0], commands[1][1]
	default:
		return nil
	}
	// Where the default is a name, false is a way to say that there is none.
	if !switchOrCount.MatchString(fallback.Text()) {
		return nil
	}
	return []lint.Fix{{
		Message: "Use the default only when the value is not set",
		Edits:   []source.Edit{call.Replace(fmt.Sprintf(`ternary %s %s (has %[2]s (list nil ""))`, fallback.Text(), value.Text()))},
	}}
}

var switchOrCount = regexp.MustCompile(`^"?(?:true|-?[\d.]+)"?$`)

// repairSwitch proposes to test the switch, where an if tests only its map.
func repairSwitch(_ *lint.TracedPass, f *lint.Finding) []lint.Fix {
	action, found := f.At.Place.Action()
	if !found || action.Keyword() != "if" || len(action.Tokens) != 2 {
		return nil
	}
	// The parentheses are for a map that may be null.
	tested := action.Tokens[1]
	return []lint.Fix{
		{Message: "Test the switch", Edits: []source.Edit{tested.After().Insert(".enabled")}},
		{Message: "Test the switch", Edits: []source.Edit{tested.Insert("("), tested.After().Insert(").enabled")}},
	}
}
