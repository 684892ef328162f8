package run

import (
	"context"
	"fmt"

	"github.com/chartrig/chartrig/harness/internal/chart"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/secret"
	"github.com/chartrig/chartrig/harness/internal/suite"
	"github.com/chartrig/chartrig/harness/internal/values"
)

// learnSecrets must see a case's documents before its verdict is published. A case knows only its own
// secrets, so that it reads the same in a shard as in the whole run.
func (o *outcome) learnSecrets(documents []chart.Document) {
	for _, d := range documents {
		o.secrets.AddDocument(d.Document)
	}
}

// maskOf completes what an outcome knows of its secrets, and keeps that for the conditions of its case.
func (s *Session) maskOf(o *outcome) *secret.Mask {
	if s.options.ShowSecrets {
		return nil
	}
	mask := &o.secrets
	for _, change := range o.changes {
		mask.AddChange(change.item)
	}
	if o.broken && o.Chart != "" {
		supplied, _ := o.Overrides.Merge() // a broken file sets nothing
		mask.AddValues(supplied)
		if loaded, err := s.chart(o.Case); err == nil {
			mask.AddValues(loaded.Defaults())
		}
	}
	s.masks.Store(o.Case, mask)
	return mask
}

// learnOwnSecrets looks at the user's values alone. Those that a trial makes up are no secret, and
// reproducing a finding needs them.
func (e *explorer) learnOwnSecrets(ctx context.Context, o *outcome) {
	in, _, _ := e.render(ctx, o.Case, false) // with no documents, the names of the values still tell
	o.learnSecrets(in.Documents)
	e.maskOf(o)
}

// plainMask is for what belongs to no case.
func (s *Session) plainMask() *secret.Mask {
	if s.options.ShowSecrets {
		return nil
	}
	return &secret.Mask{}
}

// condition words one value of a case as "path=value".
func (s *Session) condition(c *suite.Case, name string, path fieldpath.Path, value any) string {
	mask := s.plainMask()
	if known, ran := s.masks.Load(c); ran {
		mask = known.(*secret.Mask)
	}
	if mask.Covers(path, value) {
		return secret.Condition(name)
	}
	return name + "=" + spell(value)
}

// HideSettings hides, in a command line, the secrets among the values that the session's flags set.
func (s *Session) HideSettings(line string) string {
	var secrets []string
	given, _ := values.Overrides{Flags: s.flags.Overrides.Flags}.Merge() // configure has checked them
	fieldpath.Walk(given, func(path fieldpath.Path, value any) bool {
		switch value.(type) {
		case map[string]any, []any:
			return true
		}
		for _, mask := range s.masks.Range {
			if mask.(*secret.Mask).Covers(path, value) {
				secrets = append(secrets, fmt.Sprint(value))
				break
			}
		}
		return false
	})
	return secret.Setting(line, secrets)
}
