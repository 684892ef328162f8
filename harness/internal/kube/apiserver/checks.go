package apiserver

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/spelling"
)

// These are the building blocks of the checks in the other files. Unless it says otherwise, a check passes a value that is not set.

// required wants a value, and no empty string or list.
func required(n *node) {
	switch {
	case !n.isSet():
		n.fail("is required but missing").Missing = true
	case n.value == "" || n.size() == 0 && n.schema.Is("array"):
		n.fail("is required but empty").Missing = true
	}
}

// present wants a value, even an empty one.
func present(n *node) {
	if !n.isSet() {
		required(n)
	}
}

// forbidden refuses even an empty value. Most fields need optional(forbidden).
func forbidden(n *node) {
	if n.isSet() {
		n.fail("may not be used")
	}
}

// optional skips the checks for a zero value, such as "" or 0. It is for a field in which the server cannot tell that
// from unset.
func optional(checks ...check) check {
	return func(n *node) {
		if n.isFilled() {
			n.must(checks...)
		}
	}
}

// during applies checks from one minor version up to, but not in, another.
func during(first, end int, checks ...check) check {
	return func(n *node) {
		if first <= n.minor && n.minor < end {
			n.must(checks...)
		}
	}
}

func since(minor int, checks ...check) check  { return during(minor, math.MaxInt, checks...) }
func before(minor int, checks ...check) check { return during(0, minor, checks...) }

// each applies checks to the places at a path below the value.
func each(path string, checks ...check) check {
	return func(n *node) { n.visit(path, func(below *node) { below.must(checks...) }) }
}

// keys applies checks to the keys of a map.
func keys(checks ...check) check {
	return func(n *node) {
		for _, entry := range n.entries() {
			before := len(n.problems)
			entry.value, entry.schema = entry.step.Key, nil
			entry.must(checks...)
			for i := before; i < len(n.problems); i++ {
				n.problems[i].Statement = "has a key that " + n.problems[i].Statement
			}
		}
	}
}

// A condition is about the owner of the field that is being checked, such as the container for its image. Its words
// complete "when …" in a message.
type condition struct {
	holds func(owner *node) bool
	words func(owner *node) string
}

func when(c condition, checks ...check) check {
	return func(n *node) {
		if c.holds(n.owner) {
			outer := n.reason
			n.reason = func() string { return c.words(n.owner) }
			n.must(checks...)
			n.reason = outer
		}
	}
}

func given(words string, holds func(owner *node) bool) condition {
	return condition{holds, func(*node) string { return words }}
}

func is(path string, values ...string) condition {
	return condition{func(n *node) bool { return n.at(path).is(values...) }, stateOf(path)}
}

func isNot(path string, values ...string) condition {
	return condition{func(n *node) bool { return !n.at(path).is(values...) }, stateOf(path)}
}

func has(path string) condition {
	return given(path+" is set", func(n *node) bool { return n.at(path).isFilled() })
}

func lacks(path string) condition {
	return given(path+" is not set", func(n *node) bool { return !n.at(path).isFilled() })
}

func stateOf(path string) func(*node) string {
	return func(n *node) string {
		if n.at(path).text() == "" {
			return path + " is not set"
		}
		return fmt.Sprintf("the %s is %s", path, n.at(path).text())
	}
}

func oneOf(allowed ...string) check {
	return func(n *node) {
		if n.isSet() && !n.is(allowed...) {
			problem := n.refuse("must be %s", either(allowed))
			if nearest := spelling.Nearest(n.text(), allowed); nearest != "" && len(allowed) > 1 {
				problem.Hint = fmt.Sprintf("Did you mean %s?", nearest)
			}
		}
	}
}

func either(words []string) string {
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

func between(low, high int64) check {
	return func(n *node) {
		switch number := n.number(); {
		case !n.isSet() || low <= number && number <= high:
		case high == math.MaxInt64:
			n.refuse("must be at least %d", low)
		case low == math.MinInt64:
			n.refuse("must be at most %d", high)
		default:
			n.refuse("must be between %d and %d", low, high)
		}
	}
}

func atLeast(low int64) check { return between(low, math.MaxInt64) }
func atMost(high int64) check { return between(math.MinInt64, high) }

func notNegative(n *node) {
	if n.isSet() && n.quantity().Sign() < 0 {
		n.refuse("may not be negative")
	}
}

func positive(n *node) {
	if n.isSet() && n.quantity().Sign() <= 0 {
		n.refuse("must be more than 0")
	}
}

// notAbove and notBelow compare a number with another field of its owner, if that is set.
func notAbove(path string) check { return compared(path, 1, "more") }
func notBelow(path string) check { return compared(path, -1, "less") }

func compared(path string, wrong int, word string) check {
	return func(n *node) {
		if other := n.owner.at(path); n.isSet() && other.isSet() && n.quantity().Cmp(*other.quantity()) == wrong {
			n.refuse("may not be %s than %s (%s)", word, path, other.text())
		}
	}
}

func maxItems(most int) check {
	return func(n *node) {
		if n.size() > most {
			n.fail("has %d entries but may have at most %d", n.size(), most)
		}
	}
}

func maxLength(most int) check {
	return func(n *node) {
		if length := len(n.text()); length > most {
			n.refuse("may have at most %d characters, not %d,", most, length)
		}
	}
}

func (n *node) filled(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !n.at(name).isFilled() })
}

func atMostOne(names ...string) check {
	return func(n *node) {
		if found := n.filled(names); len(found) > 1 {
			n.at(found[1]).fail("may not be used together with %s", found[0])
		}
	}
}

func atLeastOne(names ...string) check {
	return func(n *node) {
		if n.isSet() && len(n.filled(names)) == 0 {
			offered := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return n.at(name).schema == nil })
			if len(offered) == 0 {
				offered = names
			}
			n.fail("needs %s", either(offered)).Missing = true
		}
	}
}

func exactlyOne(names ...string) check {
	least, most := atLeastOne(names...), atMostOne(names...)
	return func(n *node) { n.must(least, most) }
}

// unique requires the items of a list to differ in the named fields, taken together. With self, it compares scalar
// items. It skips an item that lacks the first of the fields.
func unique(names ...string) check {
	return func(n *node) { distinct(n.items(), names...) }
}

func distinct(items []*node, names ...string) {
	if len(items) < 2 {
		return
	}
	first := map[string]*node{}
	for _, item := range items {
		field := item.at(names[0])
		if !field.isFilled() {
			continue
		}
		identity := strings.Join(item.texts(names...), "\x00")
		if earlier := first[identity]; earlier != nil {
			field.refuse("repeats that of %s", earlier.path()[len(earlier.path())-2:])
		} else {
			first[identity] = item
		}
	}
}

// among requires a name that is declared elsewhere in the object, such as that of a volume.
func among(what string, declared func(*node) []string) check {
	return func(n *node) {
		if !n.isFilled() {
			return
		}
		if names := declared(n); !n.is(names...) {
			problem := n.refuse("there is no %s of that name", what)
			if nearest := spelling.Nearest(n.text(), names); nearest != "" {
				problem.Hint = fmt.Sprintf("Did you mean %s?", nearest)
			}
		}
	}
}

// notEmpty lets a field be left out, but not be empty.
func notEmpty(n *node) {
	if n.isSet() {
		required(n)
	}
}
