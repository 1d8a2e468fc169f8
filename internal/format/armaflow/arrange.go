package armaflow

import (
	"slices"

	"rein/internal/text/diag"
	"rein/internal/text/limits"
)

// vertex is a node with its edges and its place in the script.
type vertex struct {
	Node
	index   int
	in, out []link
	scope   *scope
	sides   map[string]*scope // of a condition by outcome, of a parallel under ""
}

// link is an edge between vertices. An injection supplies something to an agent, such as a seed or a schema, and is not
// part of the control flow.
type link struct {
	Edge
	from, to  *vertex
	injection bool
}

// scope is the whole script, a branch, or the inside of a parallel block.
type scope struct {
	owner    *vertex
	depth    int
	vertices []*vertex // in script order
}

// arrange works out the structure of the script for a drawing: its blocks, and the order within each.
func (w *writer) arrange(d Drawing) *scope {
	vertices, root := w.connect(d), &scope{}
	for _, v := range w.sorted(vertices, func(l link) (*vertex, *vertex) { return l.from, l.to }) {
		v.scope = w.scopeOf(v, root)
		if kind := v.kind(); kind == "condition" || kind == "parallel" {
			v.sides = map[string]*scope{}
			for _, side := range []string{"", "true", "false"} {
				v.sides[side] = &scope{owner: v, depth: v.scope.depth + 1}
			}
		}
		if v.scope.depth > limits.Nesting {
			w.refuse(v, "too_deep", "conditions go deeper here than the limit", "combine some with and")
			return root
		}
	}
	if w.problems.HasErrors() {
		return root
	}
	for _, v := range w.sorted(vertices, lift) {
		v.scope.vertices = append(v.scope.vertices, v)
	}
	return root
}

func (w *writer) connect(d Drawing) (vertices []*vertex) {
	byID, ids := map[string]*vertex{}, diag.Speller{}
	for i, n := range d.Nodes {
		v := &vertex{Node: n, index: i}
		if n.ID == "" || byID[n.ID] != nil {
			w.refuse(v, "duplicate_id", "this node has no id of its own", "give it one that no other node has")
		}
		byID[n.ID], vertices, ids.Words = v, append(vertices, v), append(ids.Words, n.ID)
	}
	follows := map[string]bool{}
	for _, e := range d.Edges {
		follows[e.To] = follows[e.To] || e.Label != "seed" && (byID[e.From] == nil || byID[e.From].kind() != "seed" || e.Label == "chain")
	}
	for _, e := range d.Edges {
		l := link{Edge: e, from: byID[e.From], to: byID[e.To]}
		switch {
		case l.to == nil:
			w.problems.Add(diag.Errorf(w.edge(e), "unknown_node", "an edge leads to %q, which is not a node", e.To).WithHint("%s", ids.Choose(e.To)))
		case l.from == nil && e.From != Start:
			w.problems.Add(diag.Errorf(w.edge(e), "unknown_node", "an edge comes from %q, which is not a node", e.From).WithHint("%s", ids.Choose(e.From)))
		case l.from == nil:
		case l.from.kind() == "condition" && !isOutcome(e.Label):
			w.problems.Add(diag.Errorf(w.edge(e), "missing_outcome", "an edge from a condition does not say which way it is").WithHint("label it true or false").In(e.From))
		default:
			l.injection = injects(l, follows[e.From])
			l.from.out, l.to.in = append(l.from.out, l), append(l.to.in, l)
		}
	}
	return vertices
}

func injects(l link, inSequence bool) bool {
	switch kind := l.from.kind(); kind {
	case "schema":
		return true
	case "seed":
		return l.Label == kind || l.Label == "context" || !inSequence && (l.Label == "" || l.from.Config.text("target") == "")
	default:
		return kind == "allow" && (l.Label == kind || !inSequence && l.Label == "")
	}
}

// sorted sorts vertices topologically, and otherwise keeps their order. ends gives the two ends to use for each edge.
// It reports a cycle and returns nil if there is one.
func (w *writer) sorted(vertices []*vertex, ends func(link) (from, to *vertex)) (order []*vertex) {
	before := map[*vertex][]*vertex{}
	for _, v := range vertices {
		for _, l := range v.out {
			if from, to := ends(l); from != to && (!l.injection || l.to.kind() == "seed") {
				before[to] = append(before[to], from)
			}
		}
	}
	begun, placed := map[*vertex]bool{}, map[*vertex]bool{}
	var place func(v *vertex) bool
	place = func(v *vertex) bool {
		if begun[v] {
			if !placed[v] {
				w.refuse(v, "cycle", "edges lead from this node back to itself", "remove the edge that leads back: a script runs once, from top to bottom")
			}
			return placed[v]
		}
		begun[v] = true
		slices.SortFunc(before[v], func(a, b *vertex) int { return a.index - b.index })
		if slices.ContainsFunc(before[v], func(u *vertex) bool { return !place(u) }) {
			return false
		}
		placed[v], order = true, append(order, v)
		return true
	}
	for _, v := range vertices {
		if !place(v) {
			return nil
		}
	}
	return order
}

// lift moves an edge's ends out of their blocks until they are in the same one.
func lift(l link) (from, to *vertex) {
	for from, to = l.from, l.to; from.scope != to.scope; {
		if from.scope.depth > to.scope.depth {
			from = from.scope.owner
		} else {
			to = to.scope.owner
		}
	}
	return from, to
}

// leadsInto returns the scope that an edge's target would be in if this were its only incoming edge.
func (l link) leadsInto() *scope {
	switch around := l.from.scope; {
	case l.from.kind() == "condition":
		return l.from.sides[l.Label]
	case around.isParallel():
		return around.owner.scope
	default:
		return around
	}
}

func (s *scope) isParallel() bool { return s.owner != nil && s.owner.kind() == "parallel" }

func (s *scope) within(outer *scope) bool {
	for s.depth > outer.depth {
		s = s.owner.scope
	}
	return s == outer
}

// scopeOf places a vertex: after a condition if both its branches lead to it, and
// else in the innermost branch that does.
func (w *writer) scopeOf(v *vertex, root *scope) *scope {
	reached, scopes := map[*scope]bool{}, []*scope{}
	for _, l := range v.in {
		if l.injection {
			continue
		}
		if l.from.kind() == "parallel" && !slices.Contains([]string{"end", "condition", "parallel"}, v.kind()) {
			return l.from.sides[""]
		}
		for s := l.leadsInto(); !reached[s]; s = s.owner.scope {
			if reached[s], scopes = true, append(scopes, s); s.owner == nil || !bothReached(s.owner, reached) {
				break
			}
		}
	}
	innermost := root
	for _, s := range scopes {
		switch {
		case rejoined(s, reached), innermost.within(s):
		case s.within(innermost):
			innermost = s
		default:
			w.refuse(v, "tangled", "branches of different conditions lead to this node, which /if cannot say",
				"give each branch its own copy of it, or combine the conditions with and or or")
		}
	}
	return innermost
}

func bothReached(condition *vertex, reached map[*scope]bool) bool {
	return reached[condition.sides["true"]] && reached[condition.sides["false"]]
}

func rejoined(s *scope, reached map[*scope]bool) bool {
	for ; s.owner != nil; s = s.owner.scope {
		if bothReached(s.owner, reached) {
			return true
		}
	}
	return false
}
