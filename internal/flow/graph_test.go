package flow_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"rein/internal/flow"
)

// randomFlow has edges that dangle or repeat and, when tangled, cycles.
func randomFlow(random *rand.Rand, tangled bool) *flow.Flow {
	f := &flow.Flow{}
	n := 1 + random.IntN(10)
	for _, rank := range random.Perm(n) {
		step := &flow.Step{ID: strconv.Itoa(rank)}
		for range random.IntN(4) {
			if from := random.IntN(n+1) - 1; tangled || from < rank {
				step.Needs = append(step.Needs, flow.Edge{From: strconv.Itoa(from)})
			}
		}
		f.Steps = append(f.Steps, step)
	}
	return f
}

func closure(f *flow.Flow) map[[2]int]bool {
	leads := map[[2]int]bool{}
	for range f.Steps {
		for b, step := range f.Steps {
			for via, from := range f.Steps {
				if !slices.Contains(step.Needs, flow.Edge{From: from.ID}) {
					continue
				}
				for a := range f.Steps {
					leads[[2]int{a, b}] = leads[[2]int{a, b}] || a == via || leads[[2]int{a, via}]
				}
			}
		}
	}
	return leads
}

func TestGraphAgreesWithTheClosureOfItsEdges(t *testing.T) {
	t.Parallel()
	for seed := range uint64(400) {
		f := randomFlow(rand.New(rand.NewPCG(seed, 0)), seed%2 == 0)
		g, leads, cyclic := flow.NewGraph(f), closure(f), false
		for a := range f.Steps {
			cyclic = cyclic || leads[[2]int{a, a}]
			for b := range f.Steps {
				want := leads[[2]int{a, b}]
				if g.Upstream(a, b) != want || slices.Contains(g.Descendants(a), b) != (want && a != b) {
					t.Fatalf("seed %d: from %d to %d should be %v", seed, a, b, want)
				}
				if want && len(g.Cycles()) == 0 && slices.Index(g.Order(), a) > slices.Index(g.Order(), b) {
					t.Fatalf("seed %d: %d comes after %d", seed, a, b)
				}
			}
		}
		if cyclic != (len(g.Cycles()) > 0) {
			t.Fatalf("seed %d: cycles are %v", seed, g.Cycles())
		}
	}
}

func BenchmarkGraphOfTheLongestChain(b *testing.B) {
	f := &flow.Flow{}
	for i := range flow.MaxSteps {
		f.Steps = append(f.Steps, &flow.Step{ID: strconv.Itoa(i), Needs: []flow.Edge{{From: strconv.Itoa(i - 1)}}})
	}
	for b.Loop() {
		g := flow.NewGraph(f)
		for i := 1; i < len(f.Steps); i++ {
			if !g.Upstream(0, i) || g.Upstream(i, 0) {
				b.Fatal("the chain is broken at", i)
			}
		}
	}
}
