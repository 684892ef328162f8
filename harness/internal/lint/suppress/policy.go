// Package suppress decides how much a finding counts: by changed severities, ignores and a baseline.
package suppress

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/lint"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Policy is what one config says about findings. Its zero value changes nothing.
type Policy struct {
	Severities map[string]result.Severity
	Ignores    []*Ignore
	// Baseline is the path of the baseline file, or "".
	Baseline string
}

// Over lays a policy over one that it inherits.
func (p *Policy) Over(inherited Policy) Policy {
	severities := map[string]result.Severity{}
	maps.Copy(severities, inherited.Severities)
	maps.Copy(severities, p.Severities)
	return Policy{Severities: severities, Ignores: slices.Concat(inherited.Ignores, p.Ignores), Baseline: cmp.Or(p.Baseline, inherited.Baseline)}
}

// Off is the severity of a rule that is switched off.
const Off result.Severity = "off"

// Severity is the one that the policy gives a finding. It is Off if the rule is.
func (p *Policy) Severity(f *lint.Finding) result.Severity {
	severity, changed := p.Severities[f.Rule.ID]
	// A rule's harmless findings stay notes when its serious ones are raised.
	harmless := f.Level() == result.Note && f.Rule.Severity != result.Note
	if changed && !f.IsFatal() && (!harmless || severity == Off) {
		return severity
	}
	return f.Level()
}

// An Ignore sets findings aside, for a reason. Its empty patterns match anything.
type Ignore struct {
	Rules                     []string
	Chart, Object, Path, File string
	Reason                    string
	At                        source.Place
}

// Fields are the config's keys for the policy.
func (p *Policy) Fields() decode.Fields {
	return decode.Fields{
		"rules": func(n decode.Node) {
			p.Severities = map[string]result.Severity{}
			for _, entry := range n.Entries() {
				severity := result.Severity(entry.Text())
				if !slices.Contains([]result.Severity{result.Error, result.Warning, result.Note, Off}, severity) {
					entry.Failf("a severity is error, warning, note or off, not %q", severity)
				}
				p.Severities[adjustable(entry, entry.Name())] = severity
			}
		},
		"ignore": func(n decode.Node) {
			for _, item := range n.Items() {
				p.Ignores = append(p.Ignores, readIgnore(item))
			}
		},
		"baseline": func(n decode.Node) {
			if p.Baseline = filepath.FromSlash(n.Text()); !filepath.IsAbs(p.Baseline) {
				p.Baseline = filepath.Join(filepath.Dir(n.File().Path), p.Baseline)
			}
		},
	}
}

func adjustable(node decode.Node, id string) string {
	if err := rules.CheckAdjustable(id); err != nil {
		node.Failf("%v", err)
	}
	return id
}

func readIgnore(node decode.Node) *Ignore {
	ignore := &Ignore{At: node.Place()}
	node.Fields(decode.Fields{
		"rule": func(n decode.Node) {
			for _, item := range n.OneOrMore() {
				ignore.Rules = append(ignore.Rules, adjustable(item, item.Text()))
			}
		},
		"chart":  decode.Into(&ignore.Chart, decode.Node.Text),
		"object": decode.Into(&ignore.Object, decode.Node.Text),
		"path":   decode.Into(&ignore.Path, decode.Node.Text),
		"file":   decode.Into(&ignore.File, decode.Node.Text),
		"reason": decode.Into(&ignore.Reason, decode.Node.Text),
	})
	if len(ignore.Rules) == 0 && ignore.Chart+ignore.Object+ignore.Path+ignore.File == "" {
		node.Failf("an ignore needs a rule, a chart, an object, a path or a file")
	}
	if strings.TrimSpace(ignore.Reason) == "" {
		node.Failf("an ignore needs a reason")
	}
	return ignore
}

// Matches reports whether the ignore covers a finding in the chart of a folder name.
func (i *Ignore) Matches(folder string, f result.Finding) bool {
	return (len(i.Rules) == 0 || slices.Contains(i.Rules, f.Rule)) && like(i.Chart, folder) && like(i.Object, f.Object) &&
		(like(i.Path, f.Path) || like(i.Path+".*", f.Path) || like(i.Path+"[*", f.Path)) &&
		(i.File == "" || doublestar.MatchUnvalidated(i.File, f.File))
}

// MayConcern reports whether the ignore could cover a finding about an object in the chart of a folder name.
func (i *Ignore) MayConcern(folder, object string) bool {
	return like(i.Chart, folder) && like(i.Object, object)
}

// like matches a pattern in which only "*" is special, since paths hold brackets and dots.
func like(pattern, text string) bool {
	quoted := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
	return pattern == "" || regexp.MustCompile("^"+quoted+"$").MatchString(text)
}
