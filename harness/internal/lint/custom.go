package lint

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/result"
)

var customID = regexp.MustCompile(`^[\w.-]+/[\w./-]+$`)

// IsCustomID reports whether an id has the form that a team's own rules must use. No built-in rule has a slash.
func IsCustomID(id string) bool { return customID.MatchString(id) }

// ValidateCustom says what is wrong with a list of a team's own rules.
func ValidateCustom(list []*Rule) error {
	for i, rule := range list {
		switch {
		case !IsCustomID(rule.ID):
			return fmt.Errorf(`the id of a custom rule needs a prefix and a slash, as in "acme/owner-label"; %q has none`, rule.ID)
		case slices.ContainsFunc(list[:i], func(other *Rule) bool { return other.ID == rule.ID }):
			return fmt.Errorf("two rules have the id %q", rule.ID)
		case rule.Object == nil && rule.Release == nil:
			return fmt.Errorf("the rule %s has no Check function", rule.ID)
		case !slices.Contains([]result.Severity{result.Error, result.Warning, result.Note}, rule.Severity):
			return fmt.Errorf("the rule %s has the unknown severity %q", rule.ID, rule.Severity)
		}
	}
	return nil
}
