package gitops

import (
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/source"
)

func (x *argoRelease) addValueFiles() error {
	type valueFile struct {
		name   string
		file   *source.File // of a published chart
		at     source.Place
		isGlob bool
	}
	var files []valueFile
	for i, written := range x.helm.ValueFiles {
		at := x.owner.locate(x.at.Key("valueFiles").Index(i), 0)
		names, inChart, err := x.findFiles(written, at, x.helm.IgnoreMissingValueFiles)
		if gap, isGap := errors.AsType[*Gap](err); isGap {
			x.release.lackValues(*gap)
		} else if err != nil {
			return err
		}
		for _, name := range names {
			files = append(files, valueFile{name: name, at: at, isGlob: isGlob(written)})
		}
		for _, file := range inChart {
			files = append(files, valueFile{name: "chart:" + file.Path, file: file, at: at, isGlob: isGlob(written)})
		}
	}
	added := map[string]bool{}
	for _, each := range files {
		// A file that is also named by itself has that position.
		if each.isGlob && (added[each.name] || slices.ContainsFunc(files, func(other valueFile) bool { return other.name == each.name && !other.isGlob })) {
			continue
		}
		added[each.name] = true
		var err error
		if each.file != nil {
			err = x.merge.addFromChart(each.file, argoHelm, each.at)
		} else if each.name != path.Join(x.source.folder(), "values.yaml") || x.release.Chart.Path == "" || len(x.merge.parts) > 0 { // else it is the defaults
			err = x.addFile(&x.merge, each.name, argoHelm)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func leavesRoot(folder, written string) bool {
	return strings.HasPrefix(path.Join(folder, written), "../")
}

func isGlob(written string) bool { return strings.ContainsAny(written, "*?[") }

// findFiles returns what a path of the source matches, in this repository or in a published chart. Its error may be a *Gap.
func (x *argoRelease) findFiles(written string, at source.Place, mayLack bool) (names []string, inChart []*source.File, err error) {
	first, rest, _ := strings.Cut(written, "/")
	lender := slices.IndexFunc(x.app.Sources, func(s applicationSource) bool { return s.Ref != "" && "$"+s.Ref == first })
	if lender < 0 {
		rest = written
	}
	glob, unknown := x.expand(rest)
	switch {
	case strings.Contains(written, "://"):
		return nil, nil, gapAt(at, "%s is not downloaded", shownAddress(written))
	case lender < 0 && len(x.app.Sources) > 1 && strings.HasPrefix(written, "$") && !strings.Contains(first, "ARGOCD_"):
		return nil, nil, source.Errorf(at, "no source has the ref %s", first[1:])
	case unknown != "":
		return nil, nil, gapAt(at, "%s", unknown)
	case lender >= 0 && leavesRoot(".", glob), lender < 0 && leavesRoot(x.source.folder(), glob):
		return nil, nil, source.Errorf(at, "%s lies outside its source, so Argo CD refuses it", written)
	case lender >= 0:
		glob = nameIn(".", glob)
		folder, _ := doublestar.SplitPattern(glob)
		if !isGlob(glob) && folder == "." {
			folder = glob
		}
		if err := x.checkIsHere(x.app, x.app.Sources[lender], folder); err != nil {
			return nil, nil, err
		}
	case x.release.Chart.Path == "":
		inChart, isKnown := filesInChart(x.release.Chart.Published, nameIn(".", glob))
		if len(inChart) > 0 || !isKnown || mayLack {
			return nil, slices.DeleteFunc(inChart, func(file *source.File) bool {
				return file.Path == "values.yaml" && slices.Index(x.helm.ValueFiles, written) == 0
			}), nil
		}
		return nil, nil, source.Errorf(at, "the chart has no file %s", written)
	case path.IsAbs(glob):
		glob = nameIn(".", glob)
	default:
		glob = nameIn(x.source.folder(), glob)
	}
	if x.whole.exists(glob) {
		return []string{glob}, nil, nil
	}
	if names, _ = doublestar.Glob(x.whole, glob, doublestar.WithFilesOnly()); len(names) == 0 && !mayLack { // a malformed pattern matches nothing
		return nil, nil, source.Errorf(at, "the repository has no file %s", glob)
	}
	slices.Sort(names)
	return names, nil, nil
}

// addInlineValues takes valuesObject, or else values.
func (x *argoRelease) addInlineValues() error {
	if x.helm.ValuesObject != nil {
		x.merge.add(x.owner.inlinePart(x.at.Key("valuesObject")))
		return nil
	}
	p, err := x.owner.textPart(x.helm.Values, x.at.Key("values"), argoHelm)
	x.merge.add(p)
	return err
}

var unescapedComma = regexp.MustCompile(`\\?,`)

// addParameters follows Helm, which takes --set, then --set-string, then --set-file.
func (x *argoRelease) addParameters() error {
	parsers := sdk.FlagParsersOf(true)
	for _, asString := range []bool{false, true} {
		for i, p := range x.helm.Parameters {
			// Argo CD passes only the last of each name.
			if p.ForceString != asString || slices.ContainsFunc(x.helm.Parameters[i+1:], func(later parameter) bool { return later.Name == p.Name && later.ForceString == asString }) {
				continue
			}
			at, parse := x.owner.locate(x.at.Key("parameters").Index(i), 0), parsers.Set
			if asString {
				parse = parsers.String
			}
			value, unknown := x.expand(p.Value)
			if !strings.HasPrefix(value, "{") || !strings.HasSuffix(value, "}") { // else it is a list
				value = unescapedComma.ReplaceAllLiteralString(value, `\,`)
			}
			var err error
			if unknown != "" {
				err = x.merge.setUnknown(p.Name, gapAt(at, "%s", unknown))
			} else {
				err = x.merge.set(parse, p.Name+"="+value, x.owner, at)
			}
			if err != nil {
				return err
			}
		}
	}
	for i, p := range x.helm.FileParameters {
		if err := x.addFileParameter(p, x.owner.locate(x.at.Key("fileParameters").Index(i), 0)); err != nil {
			return err
		}
	}
	return nil
}

func (x *argoRelease) addFileParameter(p parameter, at source.Place) error {
	names, files, err := x.findFiles(p.Path, at, false)
	if gap, isGap := errors.AsType[*Gap](err); isGap {
		return x.merge.setUnknown(p.Name, gap)
	}
	for _, name := range names {
		x.addRead(name)
		var file *source.File
		file, err = x.readFile(name)
		files = append(files, file)
	}
	if err != nil || len(files) == 0 {
		return err
	}
	read := func([]rune) (any, error) { return strings.ReplaceAll(files[0].Text, "\r\n", "\n"), nil }
	return x.merge.set(func(text string, into map[string]any) error { return sdk.FlagParsersOf(true).File(text, into, read) }, p.Name+"=file", x.owner, at)
}

// expand puts in the variables of Argo CD's build environment. Any other is empty, as it is there. Unknown says why the result
// is not the real one.
func (x *argoRelease) expand(text string) (expanded, unknown string) {
	known := map[string]string{
		"$": "$", "ARGOCD_APP_NAME": x.app.name, "ARGOCD_APP_NAMESPACE": x.app.Destination.Namespace, "ARGOCD_APP_PROJECT_NAME": x.app.Project,
		"ARGOCD_APP_SOURCE_PATH": x.source.Path, "ARGOCD_APP_SOURCE_REPO_URL": x.source.RepoURL, "ARGOCD_APP_SOURCE_TARGET_REVISION": x.source.TargetRevision,
	}
	expanded = os.Expand(text, func(name string) string {
		if strings.HasPrefix(name, "ARGOCD_APP_REVISION") {
			unknown = fmt.Sprintf("only a sync knows $%s", name)
		}
		return known[name]
	})
	return expanded, unknown
}
