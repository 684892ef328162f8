package symbolic

import (
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
)

// A Model is the inputs of one render. It is never changed.
type Model[M any] interface {
	Inputs
	// Changes yields the models that differ from this one at a path, the likeliest first. The hints are the
	// constants that the input meets in the condition at hand.
	Changes(path fieldpath.Path, hints []any) iter.Seq[M]
}

// A Constraint says that a term must be true, or false.
type Constraint struct {
	Term *Term
	Want bool
}

// A Solution is a model, and the constraints that it was made to meet.
type Solution[M Model[M]] struct {
	Model       M
	Constraints []Constraint
}

// Holds reports whether no constraint is known to be broken.
func (s Solution[M]) Holds() bool {
	return !slices.ContainsFunc(s.Constraints, func(c Constraint) bool {
		holds, isKnown := c.Term.Truth(s.Model)
		return isKnown && holds != c.Want
	})
}

// Solve changes as little of the model as it takes to meet one more constraint. What it cannot evaluate, it hopes to
// be met. If it fails, it returns the solution as it was. With a source of chance, it picks among the ways to do so at random.
func (s Solution[M]) Solve(c Constraint, chance *rand.Rand) (solved Solution[M], ok bool) {
	const mostAttempts = 200
	search := &solver[M]{chance, mostAttempts}
	return search.solve(s, c.Term, c.Want)
}

type solver[M Model[M]] struct {
	chance   *rand.Rand
	attempts int
}

func (s Solution[M]) with(t *Term, want bool) Solution[M] {
	if t.kind != constantTerm {
		s.Constraints = append(slices.Clip(s.Constraints), Constraint{t, want})
	}
	return s
}

func (s Solution[M]) meets(t *Term, want bool) bool {
	holds, isKnown := t.Truth(s.Model)
	return isKnown && holds == want
}

func (x *solver[M]) solve(s Solution[M], t *Term, want bool) (Solution[M], bool) {
	holds, isKnown := t.Truth(s.Model)
	if isKnown && holds == want {
		return s.with(t, want), true
	}
	if x.attempts--; x.attempts < 0 || t.kind == constantTerm {
		return s, false
	}
	if t.kind == choiceTerm {
		return x.choice(s, t, want)
	}
	if parts := disjuncts(t); parts != nil {
		if solved, ok := x.disjunction(s, parts, want); ok && !solved.meets(t, !want) {
			return solved.with(t, want), true
		}
	}
	if solved, ok := x.change(s, t, want); ok {
		return solved.with(t, want), true
	}
	return s, !isKnown
}

// choice tries the arm that is taken already, and then the other.
func (x *solver[M]) choice(s Solution[M], t *Term, want bool) (Solution[M], bool) {
	condition := t.args[0]
	first := !s.meets(condition, false)
	if x.chance != nil {
		first = x.chance.IntN(2) == 0
	}
	var ways [][]Constraint
	for _, taken := range []bool{first, !first} {
		result := t.args[2]
		if taken {
			result = t.args[1]
		}
		switch {
		case result == condition && taken == want:
			ways = slices.Insert(ways, 0, []Constraint{{condition, taken}}) // one constraint is less than two
		case result != condition && (result.kind != constantTerm || IsTrue(result.data) == want):
			ways = append(ways, []Constraint{{condition, taken}, {result, want}})
		}
	}
	return x.oneOf(s, ways)
}

// oneOf meets all the constraints of one way. It prefers a way whose outcome is known.
func (x *solver[M]) oneOf(s Solution[M], ways [][]Constraint) (best Solution[M], found bool) {
	best = s
	for _, way := range ways {
		solved, ok := s, true
		for i := 0; ok && i < len(way); i++ {
			solved, ok = x.solve(solved, way[i].Term, way[i].Want)
		}
		if ok && (len(ways) == 1 || !slices.ContainsFunc(way, func(c Constraint) bool { return !solved.meets(c.Term, c.Want) })) {
			return solved, true
		} else if ok && !found {
			best, found = solved, true
		}
	}
	return best, found
}

func (x *solver[M]) disjunction(s Solution[M], parts []*Term, want bool) (Solution[M], bool) {
	var all []Constraint
	for _, part := range shuffled(x.chance, parts) {
		all = append(all, Constraint{part, want})
	}
	if want {
		return x.oneOf(s, slices.Collect(slices.Chunk(all, 1)))
	}
	return x.oneOf(s, [][]Constraint{all})
}

// disjuncts lists the parts of a term that is empty if they all are, as a list of messages is. It is nil for any other.
func disjuncts(t *Term) (parts []*Term) {
	switch {
	case t.kind == textTerm:
		for _, p := range t.pieces {
			parts = append(parts, p.shows())
		}
	case t.kind == mergeTerm, t.isCall("concat"):
		return t.args
	case t.isCall("without", "compact", "uniq") && len(t.args) > 0 && t.args[0].isCall("list"):
		return t.args[0].args
	case t.isCall("without", "compact", "uniq") && len(t.args) > 0:
		return t.args[:1]
	case t.isCall("join", "trim", "tpl", "nindent", "indent") && len(t.args) > 0, t.isCall(printed) && t.args[0].kind != inputTerm:
		return t.args[len(t.args)-1:]
	}
	return parts
}

// change looks for one change that does it: to an input of the term, or to a condition inside it.
func (x *solver[M]) change(s Solution[M], t *Term, want bool) (Solution[M], bool) {
	parts := t.parts()
	var hints []any
	for _, data := range parts.constants {
		hints = append(hints, asData(data))
	}
	for _, path := range shuffled(x.chance, parts.inputs) {
		changes := s.Model.Changes(path, hints)
		if x.chance != nil {
			changes = slices.Values(shuffled(x.chance, slices.Collect(changes)))
		}
		for model := range changes {
			if x.attempts--; x.attempts < 0 {
				return s, false
			}
			if changed := (Solution[M]{model, s.Constraints}); changed.meets(t, want) && changed.Holds() {
				return changed, true
			}
		}
	}
	for _, condition := range shuffled(x.chance, parts.conditions) {
		if solved, ok := x.solve(s, condition, !s.meets(condition, true)); ok && solved.meets(t, want) {
			return solved, true
		}
	}
	return s, false
}

// shuffled leaves a list as it is if there is no source of chance.
func shuffled[T any](chance *rand.Rand, list []T) []T {
	if chance != nil {
		list = slices.Clone(list)
		chance.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	}
	return list
}
