package gitops

import (
	"cmp"
	"errors"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A valuesReference is one item of valuesFrom.
type valuesReference struct {
	Kind, Name, ValuesKey, TargetPath string
	Optional, Literal                 bool
}

// mergeFluxValues lays valuesFrom, in order, and then the inline values over what a merge has.
func (c *cluster) mergeFluxValues(o *object, spec helmReleaseSpec, r *Release, ofChart *merge) error {
	inline := o.inlinePart(specPath.Key("values"))
	// Flux shares this with the values so far, so a targetPath changes it too, and then mostly wins over it.
	shared := copyOf(inline.data)
	m := &merge{}
	for i, ref := range spec.ValuesFrom {
		at := o.locate(specPath.Key("valuesFrom").Index(i), 0)
		from, found, err := c.findValues(o, ref, at)
		if unknown := o.gapsBelow(specPath.Key("valuesFrom").Index(i)); len(unknown) > 0 {
			from, err, ref.TargetPath = nil, &unknown[0], ""
		}
		for _, named := range c.known[o.resolve("", reference{Kind: ref.Kind, Name: ref.Name})] {
			r.addToDigest([]any{named.data["data"], named.data["stringData"]})
		}
		switch gap, isGap := errors.AsType[*Gap](err); {
		case isGap && ref.TargetPath != "" && !strings.Contains(ref.TargetPath, "="):
			m.data = mergeMaps(m.data, shared)
			err = m.setUnknown(ref.TargetPath, gap)
		case isGap:
			r.lackValues(*gap)
			err = nil
		case from == nil:
		case ref.TargetPath != "":
			m.data = mergeMaps(m.data, shared)
			err = m.setTarget(ref, from, found, cmp.Or(from.locate(found.path, 0), at))
		default:
			var p part
			p, err = from.textPart(found.text, found.path, 3)
			m.add(p)
		}
		if err != nil {
			return err
		}
		if from != nil {
			r.addVariablesOf(from)
		}
	}
	ofChart.data = mergeMaps(ofChart.data, mergeMaps(m.data, shared))
	ofChart.parts = append(append(ofChart.parts, m.parts...), inline)
	return nil
}

// findValues returns the entry that a reference names. With no error and no object, the reference is optional and finds nothing.
func (c *cluster) findValues(o *object, ref valuesReference, at source.Place) (*object, entry, error) {
	if ref.Kind != "ConfigMap" && ref.Kind != "Secret" {
		return nil, entry{}, source.Errorf(at, "valuesFrom takes a ConfigMap or a Secret, not %q", ref.Kind)
	}
	id, key := o.resolve("", reference{Kind: ref.Kind, Name: ref.Name}), cmp.Or(ref.ValuesKey, "values.yaml")
	from, absent := c.find(id, at)
	if from == nil {
		if ref.Optional && c.lacks(id) {
			return nil, entry{}, nil
		}
		return nil, entry{}, absent.withHint(standInHint)
	}
	found, hasKey := from.entries()[key]
	switch {
	case !hasKey && ref.Optional:
		return nil, entry{}, nil
	case !hasKey:
		return nil, entry{}, source.Errorf(at, "%s has no key %s", id, key)
	case encryptedFile.MatchString(found.text):
		return nil, entry{}, gapAt(at, "%s is encrypted", id).withHint(standInHint)
	case variableUse.FindString(strings.TrimSpace(found.text)) == strings.TrimSpace(found.text) && from.whyUnknown(found.text) != "":
		return nil, entry{}, gapAt(at, "%s", from.whyUnknown(found.text)).withHint(standInHint)
	}
	return from, found, nil
}

var literalEscapes = strings.NewReplacer(`\`, `\\`, `,`, `\,`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)

// setTarget puts an entry at a targetPath. It is a string if it stands in quotes, and otherwise what --set makes of it.
func (m *merge) setTarget(ref valuesReference, from *object, found entry, at source.Place) error {
	parsers, text := sdk.FlagParsersOf(true), found.text
	isIn := func(quote string) bool { return strings.HasPrefix(text, quote) && strings.HasSuffix(text, quote) }
	switch {
	case ref.Literal:
		return m.set(parsers.String, ref.TargetPath+"="+literalEscapes.Replace(text), from, at)
	case isIn(`'`) || isIn(`"`):
		return m.set(parsers.String, ref.TargetPath+"="+strings.Trim(text, `'"`), from, at)
	}
	return m.set(parsers.Set, ref.TargetPath+"="+text, from, at)
}

// unknownValue stands at the targetPath of a value that only the cluster has.
const unknownValue = "unknown"

func (m *merge) setUnknown(targetPath string, cause *Gap) error {
	if err := m.set(sdk.FlagParsersOf(true).String, targetPath+"="+unknownValue, &object{}, cause.At); err != nil {
		return err
	}
	p := &m.parts[len(m.parts)-1]
	fieldpath.Walk(p.data, func(path fieldpath.Path, value any) bool {
		if value == unknownValue {
			p.gaps = append(p.gaps, Gap{At: cause.At, Message: cause.Message, Hint: cause.Hint, Value: path.Join()})
		}
		return true
	})
	return nil
}
