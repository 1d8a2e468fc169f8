package check

import (
	"cmp"
	"slices"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

// always identifies the branch of steps that every run reaches.
const always = -1

// ineffectiveOutcomes reports an outcome that seems to guard a step and does not. One
// taken edge is enough to start a step, so with needs: [build, ok.yes] it runs
// whatever the answer.
func (c *checker) ineffectiveOutcomes() {
	if len(c.graph.Cycles()) > 0 {
		return
	}
	b := newBranches(c)
	for _, s := range c.flow.Steps {
		if !s.NeedsAll && !s.First && len(s.Needs) > 1 {
			b.checkGuards(s)
		}
	}
}

func (b branches) checkGuards(s *flow.Step) {
	sure, named := map[int]string{}, map[string][]string{}
	for _, edge := range s.Needs {
		if branch, ok := b.sureOn(edge); ok {
			sure[branch] = edge.From
		}
		named[edge.From] = append(named[edge.From], edge.On)
	}
	for _, edge := range s.Needs {
		i, found := b.graph.Index(edge.From)
		if !found || !guards(edge, b.flow.Steps[i].Outcomes(), named[edge.From]) {
			continue
		}
		if other := cmp.Or(sure[b.of[i]], sure[always]); other != "" {
			b.add(idleOutcome(s, edge, other))
		}
	}
}

// guards reports whether an edge makes a step depend on an outcome. It does not if the step names every outcome.
func guards(edge flow.Edge, outcomes, named []string) bool {
	return slices.Contains(outcomes, edge.On) && slices.ContainsFunc(outcomes, func(o string) bool { return !slices.Contains(named, o) })
}

func idleOutcome(s *flow.Step, edge flow.Edge, other string) diag.Problem {
	return diag.Errorf(cmp.Or(edge.Pos, s.Pos), "idle_outcome", "%s.%s has no effect: the edge from %s starts this step whatever the outcome", edge.From, edge.On, other).
		WithHint("remove %[1]s from needs, and have %[2]s need it; the step can still read {{ %[1]s.text }}", other, edge.From).In(s.ID)
}

// branches groups the steps that are reached together or not at all.
type branches struct {
	*checker
	of     []int           // by step: always, or the step that its branch begins with
	unsure map[string]bool // the run can go on without this step's success
}

func newBranches(c *checker) branches {
	b := branches{checker: c, of: make([]int, len(c.flow.Steps)), unsure: map[string]bool{}}
	for _, s := range c.flow.Steps {
		b.unsure[s.Stop.Text] = true
		for _, edge := range s.Needs {
			if edge.On == flow.Failed || s.First {
				b.unsure[edge.From] = true
			}
		}
	}
	for _, i := range c.graph.Order() {
		b.of[i] = b.branchOf(i)
	}
	return b
}

func (b branches) branchOf(i int) int {
	s := b.flow.Steps[i]
	if len(s.Needs) == 0 {
		return always
	}
	for _, edge := range s.Needs {
		if branch, ok := b.sureOn(edge); ok && (len(s.Needs) == 1 || branch == always && !s.NeedsAll) {
			return branch
		}
	}
	return i
}

// sureOn returns the branch on which an edge is always taken, if there is one.
func (b branches) sureOn(edge flow.Edge) (branch int, ok bool) {
	i, found := b.graph.Index(edge.From)
	if !found || edge.On != "" || b.unsure[edge.From] || len(b.flow.Steps[i].Outcomes()) > 0 {
		return 0, false
	}
	return b.of[i], true
}
