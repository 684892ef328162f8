package run

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/assert/helmunittest"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/redact"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// learnSecrets must see a case's values and documents before anything is placed. A case knows only its own
// secrets, so that it reads the same in a shard as in the whole run. The input may be empty.
func (s *Session) learnSecrets(ctx context.Context, o *outcome, in rules.Input) {
	if o.secrets == nil {
		return
	}
	for _, d := range in.Documents {
		o.secrets.AddDocument(d.Document)
	}
	for _, fixture := range o.Fixtures {
		o.secrets.AddObject(fixture.Data)
	}
	s.eachCredential(o.Case, in.Release, func(c redact.Credential) { o.secrets.AddCredential(c, false) })
	// The supplied values also show in the conditions of other cases' findings.
	if in.Release != nil && o.secrets.Misses(in.Release.Supplied) {
		o.traceSecrets(ctx, in)
	}
}

// learnOldSecrets adds the credentials that a case had at the base of a diff, if it was there.
func (s *Session) learnOldSecrets(o *outcome, earlier *suite.Case, before rules.Input) {
	if o.secrets != nil && earlier != nil {
		s.eachCredential(earlier, before.Release, func(c redact.Credential) { o.secrets.AddCredential(c, true) })
	}
}

// eachCredential goes through a case's flags and value files and, unless the release is nil, its charts' defaults.
func (s *Session) eachCredential(c *suite.Case, rel *release.Release, visit func(redact.Credential)) {
	overrides := c.Overrides.ReadBy(c.Helm())
	flagged, _ := values.Overrides{Flags: overrides.Flags}.Merge() // configure has checked them
	for _, credential := range redact.Credentials(nil, flagged) {
		visit(credential)
	}
	var layers []release.Defaults
	for _, layer := range overrides.Layers {
		layers = append(layers, release.Defaults{Layer: layer})
	}
	if rel != nil {
		layers = append(layers, rel.Defaults()...)
	}
	for _, each := range layers {
		for _, credential := range s.caches().credentials.Get(each.Layer, func() []redact.Credential { return redact.Credentials(nil, each.Data) }) {
			credential.Path = each.Prefix.Join(credential.Path...)
			visit(credential)
		}
	}
}

// traceSecrets learns from the source map which values go into the case's Secrets.
func (o *outcome) traceSecrets(ctx context.Context, in rules.Input) {
	if o.secretsTraced || in.Release == nil || len(in.Documents) == 0 {
		return
	}
	o.secretsTraced = true
	var secrets []release.Document
	for _, d := range in.Documents {
		if redact.Holds(d.Document) {
			secrets = append(secrets, d)
		}
	}
	_ = in.TraceDocuments(ctx, secrets...) // without a map, their texts are still known
	for _, d := range secrets {
		o.secrets.AddLineage(d, in.Release)
	}
}

func (o *outcome) usesIn(ctx context.Context, in rules.Input, d release.Document) redact.DocumentUses {
	if o.secrets == nil {
		return nil
	}
	o.traceSecrets(ctx, in)
	return o.secrets.UsesIn(d)
}

// maskOf completes what an outcome knows of its secrets, and keeps that for the conditions of its case.
func (s *Session) maskOf(o *outcome) *redact.Mask {
	if o.secrets != nil {
		for _, change := range o.changes {
			o.secrets.AddChange(change.Change)
		}
		s.masks.Store(o.Case, o.secrets)
	}
	return o.secrets
}

// maskOfSnap knows the secrets of the tests that store their snapshots in a file.
func (s *Session) maskOfSnap(path string) *redact.Mask {
	mask := s.newMask()
	for key, own := range s.masks.Range {
		// The file's name may go on with the id of a suite.
		if c := key.(*suite.Case); c.Test != nil && c.At.File != nil && strings.HasPrefix(path, strings.TrimSuffix(helmunittest.SnapshotPath(c.At.File.Path, ""), ".snap")) {
			mask.AddMask(own.(*redact.Mask))
		}
	}
	return mask
}

// newMask is nil if secrets are to be shown.
func (s *Session) newMask() *redact.Mask {
	if s.options.ShowSecrets {
		return nil
	}
	return &redact.Mask{}
}

// condition words one value of a case as "path=value".
func (s *Session) condition(c *suite.Case, name string, path fieldpath.Path, value any) string {
	mask := s.newMask()
	if known, ran := s.masks.Load(c); ran {
		mask = known.(*redact.Mask)
	}
	if mask.Covers(path, value) {
		return redact.Condition(name)
	}
	return name + "=" + spell(value)
}

// assignment matches one of those that --set joins with commas.
var assignment = regexp.MustCompile(`(?s)(?:\\.|=\{(?:\\.|[^}])*\}|[^,])+`)

// A FlagMask hides the secrets in what a flag such as --set was given, for a command that a report suggests.
type FlagMask func(name, text string) string

// HideFlag is the FlagMask of the cases that have run.
func (s *Session) HideFlag(name, text string) string {
	hide := func(part string) string {
		flags := values.Flags{}
		switch name {
		case "set":
			flags.Set = []string{part}
		case "set-string":
			flags.String = []string{part}
		case "set-literal":
			flags.Literal = []string{part}
		case "set-json":
			flags.JSON = []string{part}
		}
		given, _ := values.Overrides{Flags: flags}.ReadBy(4).Merge() // configure has checked them, and Helm 4 takes all that Helm 3 does
		if !s.anyMaskCovers(given) {
			return part
		}
		if key, _, _ := strings.Cut(part, "="); !strings.HasPrefix(strings.TrimSpace(key), "{") {
			return redact.Condition(key)
		}
		return redact.Hidden
	}
	if name == "set" || name == "set-string" {
		return assignment.ReplaceAllStringFunc(text, hide)
	}
	return hide(text)
}

// hideInUsageError keeps a credential out of the error for a flag that does not parse.
func (s *Session) hideInUsageError(err error) error {
	refused, ok := errors.AsType[*values.FlagError](err)
	if !ok || s.options.ShowSecrets || refused.Name == "set-file" {
		return err
	}
	if key := redact.CredentialKeyIn(refused.Text); key != "" {
		return fmt.Errorf("the --%s that sets %s does not parse; --set-literal takes a value as it is, and --show-secrets shows the fault", refused.Name, key)
	}
	return err
}

func (s *Session) anyMaskCovers(given map[string]any) bool {
	for _, mask := range s.masks.Range {
		if mask.(*redact.Mask).Covers(nil, given) {
			return true
		}
	}
	return s.newMask().Covers(nil, given)
}
