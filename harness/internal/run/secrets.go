package run

import (
	"context"
	"fmt"

	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/redact"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// NewMask returns an empty mask, or under --show-secrets the nil one.
func (o Options) NewMask() *redact.Mask {
	if o.ShowSecrets {
		return nil
	}
	return &redact.Mask{}
}

// LearnSecrets must see a case's values and documents before anything is placed.
func (o *Outcome) LearnSecrets(ctx context.Context, in *lint.Input) {
	if o.Secrets == nil {
		return
	}
	for _, d := range in.Documents {
		o.Secrets.AddDocument(d.Document)
	}
	for _, fixture := range o.Case.Fixtures {
		o.Secrets.AddObject(fixture.Data)
	}
	o.eachCredential(o.Case, in.Release, func(c redact.Credential) { o.Secrets.AddCredential(c, false) })
	// The supplied values also show in the conditions of other cases' findings.
	if in.Release != nil && o.Secrets.NeedsTrace(in.Release.Supplied) {
		o.TraceSecrets(ctx, in)
	}
}

// LearnOldSecrets adds the credentials that a case had at the base of a diff. The release is nil if it had none.
func (o *Outcome) LearnOldSecrets(earlier *suite.Case, rel *release.Release) {
	if o.Secrets != nil {
		o.eachCredential(earlier, rel, func(c redact.Credential) { o.Secrets.AddCredential(c, true) })
	}
}

// eachCredential goes through a case's flags and value files and, unless the release is nil, its charts' defaults.
func (o *Outcome) eachCredential(c *suite.Case, rel *release.Release, visit func(redact.Credential)) {
	overrides := c.Overrides.ReadBy(c.Helm())
	flagged, _ := values.Overrides{Flags: overrides.Flags}.Merge() // New has checked them
	for _, credential := range redact.Credentials(nil, flagged) {
		visit(credential)
	}
	if c.Declared != nil {
		for _, path := range c.Declared.SecretValues {
			value, _ := path.Get(c.Declared.Values.Data)
			visit(redact.Credential{Path: path, Text: fmt.Sprint(value)})
		}
		for _, text := range c.Declared.SecretTexts {
			visit(redact.Credential{Text: text})
		}
	}
	var layers []release.Defaults
	for _, layer := range overrides.Layers {
		layers = append(layers, release.Defaults{Layer: layer})
	}
	if rel != nil {
		layers = append(layers, rel.Defaults()...)
	}
	for _, each := range layers {
		for _, credential := range o.runner.caches().credentials.Get(each.Layer, func() []redact.Credential { return redact.Credentials(nil, each.Data) }) {
			credential.Path = each.Prefix.Join(credential.Path...)
			visit(credential)
		}
	}
}

// TraceSecrets learns from the source map which values go into the case's Secrets.
func (o *Outcome) TraceSecrets(ctx context.Context, in *lint.Input) {
	if o.Secrets == nil || o.secretsTraced || in.Release == nil || len(in.Documents) == 0 {
		return
	}
	o.secretsTraced = true
	var secrets []release.Document
	for _, d := range in.Documents {
		if redact.HasSecret(d.Document) {
			secrets = append(secrets, d)
		}
	}
	_ = in.Trace(ctx, secrets...) // without a map, their texts are still known
	for _, d := range secrets {
		o.Secrets.AddTraced(d, in.Release)
	}
}

// Variant returns an empty outcome for other values of the same case. It takes those values for no secrets, and
// shares the secrets that this one has learnt.
func (o *Outcome) Variant() *Outcome {
	return &Outcome{Entry: o.Entry, Case: o.Case, Secrets: o.Secrets, runner: o.runner, secretsTraced: true}
}

// usesFinder returns a function that adds to a placed finding the credentials that went into its field.
func (o *Outcome) usesFinder(ctx context.Context, in *lint.Input) func(lint.Finding) Finding {
	var byDocument memo.Map[int, redact.DocumentUses]
	return func(f lint.Finding) Finding {
		if o.Secrets == nil || !f.At.InDocument {
			return Finding{Finding: f}
		}
		uses := byDocument.Get(f.At.Document, func() redact.DocumentUses {
			o.TraceSecrets(ctx, in)
			return o.Secrets.UsesIn(in.Documents[f.At.Document])
		})
		return Finding{Finding: f, Uses: uses.Below(f.At.PathInDocument())}
	}
}
