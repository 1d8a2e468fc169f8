package flow

import "slices"

// Graph holds a flow's edges. Steps are numbered by their index in Flow.Steps. It ignores edges from unknown steps and
// tolerates cycles, so it can be built for a flow that has not been checked. It is safe for concurrent use. Callers
// must not modify the slices that it returns.
type Graph struct {
	index        map[string]int
	successors   [][]int
	predecessors [][]int
	down, up     *search // along the edges, and against them
}

// NewGraph indexes f in linear time.
func NewGraph(f *Flow) *Graph {
	n := len(f.Steps)
	g := &Graph{index: make(map[string]int, n), successors: make([][]int, n), predecessors: make([][]int, n)}
	for i, step := range slices.Backward(f.Steps) {
		g.index[step.ID] = i
	}
	for to, step := range f.Steps {
		for _, edge := range step.Needs {
			from, known := g.index[edge.From]
			if next := g.successors[from]; known && (len(next) == 0 || next[len(next)-1] != to) {
				g.successors[from] = append(next, to)
				g.predecessors[to] = append(g.predecessors[to], from)
			}
		}
	}
	g.down, g.up = newSearch(g.successors), newSearch(g.predecessors)
	return g
}

// Index is the number of the first step with the id.
func (g *Graph) Index(id string) (int, bool) {
	i, found := g.index[id]
	return i, found
}

// Successors lists the steps that need step i, each once, in list order.
func (g *Graph) Successors(i int) []int { return g.successors[i] }

// Predecessors lists the steps that step i needs, each once, in the order of its edges.
func (g *Graph) Predecessors(i int) []int { return g.predecessors[i] }

// Order lists every step after those that it needs, and otherwise in list order.
func (g *Graph) Order() []int { return g.up.finished }

// Cycles lists up to maxCycles cycles, and at least one if the graph has any. In each, a step needs the next one, and
// the last needs the first.
func (g *Graph) Cycles() [][]int { return g.up.cycles }

// Upstream reports whether edges lead from step a to step b.
func (g *Graph) Upstream(a, b int) bool {
	acyclic := len(g.up.cycles) == 0
	seen := map[int]bool{}
	for pending := []int{a}; len(pending) > 0; pending = pending[1:] {
		from := pending[0]
		if g.down.led(from, b) || g.up.led(b, from) {
			return true
		}
		if acyclic && (g.down.left[from] < g.down.left[b] || g.up.left[b] < g.up.left[from]) {
			continue // b precedes from in a topological order, so from cannot reach it
		}
		for _, next := range g.successors[from] {
			if next == b {
				return true
			}
			if !seen[next] {
				seen[next], pending = true, append(pending, next)
			}
		}
	}
	return false
}

// Descendants lists the steps that edges lead to from step i, in list order and
// without i itself.
func (g *Graph) Descendants(i int) []int { return reach(g.successors, i) }

// Ancestors lists the steps that are upstream of step i, in list order and without
// i itself.
func (g *Graph) Ancestors(i int) []int { return reach(g.predecessors, i) }

func reach(edges [][]int, start int) []int {
	found, seen := []int{start}, map[int]bool{start: true}
	for at := 0; at < len(found); at++ {
		for _, next := range edges[found[at]] {
			if !seen[next] {
				seen[next], found = true, append(found, next)
			}
		}
	}
	slices.Sort(found[1:])
	return found[1:]
}

// search is a depth-first search over all steps. Its entry and exit times answer most reachability queries in constant
// time.
type search struct {
	edges         [][]int
	clock         int
	entered, left []int // zero for not yet
	path          []int
	finished      []int
	cycles        [][]int
}

// maxCycles limits the cycles that are recorded, since listing them all in a dense graph takes quadratic time.
const maxCycles = 20

func newSearch(edges [][]int) *search {
	s := &search{edges: edges, entered: make([]int, len(edges)), left: make([]int, len(edges))}
	for i := range edges {
		if s.entered[i] == 0 {
			s.visit(i)
		}
	}
	return s
}

func (s *search) visit(i int) {
	s.clock++
	s.entered[i], s.path = s.clock, append(s.path, i)
	for _, next := range s.edges[i] {
		if s.entered[next] == 0 {
			s.visit(next)
		} else if s.left[next] == 0 && len(s.cycles) < maxCycles {
			s.cycles = append(s.cycles, slices.Clone(s.path[slices.Index(s.path, next):]))
		}
	}
	s.clock++
	s.left[i], s.path, s.finished = s.clock, s.path[:len(s.path)-1], append(s.finished, i)
}

// led reports whether a is an ancestor of b in the search tree.
func (s *search) led(a, b int) bool { return s.entered[a] < s.entered[b] && s.left[b] < s.left[a] }
