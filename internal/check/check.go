// Package check finds problems in a flow before it runs. Its rules read only the model, so they apply to every format.
// Each rule has its own file.
package check

import (
	"cmp"
	"slices"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/text/diag"
)

// Environment describes the providers and settings that a flow is checked against. A nil field skips its checks.
type Environment struct {
	// Capabilities returns the provider that would answer an agent step of a flow or sub-flow. If its error is a
	// diag.Problem, the kind and hint are reported unchanged.
	Capabilities func(*flow.Flow, *flow.Step) (name string, can provider.Capabilities, err error)
	// Model returns the id of the model that an HTTP provider would call for an agent step.
	Model func(*flow.Flow, *flow.Step) string
	// MCPServers names the servers in the settings. Empty, but not nil, means none.
	MCPServers []string
	// Tools names the commands in the settings. Empty, but not nil, means none.
	Tools []string
	// Rehearsal is set when the run will skip a step whose tool the settings lack.
	Rehearsal bool
	// Media returns an error if a media step's driver cannot do what the step asks.
	Media func(*flow.Flow, *flow.Step) error
}

// checker holds one flow while the rules look at it.
type checker struct {
	env        Environment
	flow       *flow.Flow
	graph      *flow.Graph
	root       *flow.Flow               // the outermost, which has the sub-flows
	signatures map[*flow.Flow]signature // of the sub-flows
	ids        diag.Speller
	inputs     *names
	problems   diag.List

	takesFirst bool // some join continues after its first input
	patterns   map[string]error
	sound      map[typedSource]bool // expressions that read only the round and have passed, in any of the flows
}

// Flow returns every problem of f and its sub-flows, in reading order.
func Flow(root *flow.Flow, env Environment) diag.List {
	signatures := map[*flow.Flow]signature{}
	for _, sub := range root.Subflows {
		signatures[sub] = signature{inputs: inputNames(sub), usesTask: sub.UsesTask()}
	}
	var problems diag.List
	sound := map[typedSource]bool{}
	for _, f := range root.WithSubflows() {
		c := &checker{
			env: env, flow: f, graph: flow.NewGraph(f), root: root, signatures: signatures, inputs: inputNames(f),
			patterns: map[string]error{}, sound: sound,
		}
		problems.Add(c.run()...)
	}
	return deduplicate(problems).Sorted()
}

func (c *checker) run() diag.List {
	for _, s := range c.flow.Steps {
		c.ids.Words = append(c.ids.Words, s.ID)
		c.takesFirst = c.takesFirst || s.First
	}
	for _, rule := range []func(){c.inputNames, c.cycles, c.reachability, c.ineffectiveOutcomes, c.closingRefs, c.invariantGates, c.schedule} {
		rule()
	}
	stepRules := []func(int, *flow.Step){
		c.stepNames, c.edges, c.refs, c.targets, c.items, c.effects, c.gates, c.suite, c.commands, c.paths, c.call, c.provider,
	}
	for i, s := range c.flow.Steps {
		before := len(c.problems)
		for _, rule := range stepRules {
			rule(i, s)
		}
		for n := before; n < len(c.problems); n++ {
			c.problems[n].NodeID, c.problems[n].Pos = s.ID, cmp.Or(c.problems[n].Pos, s.Pos, c.flow.Pos)
		}
	}
	return c.problems
}

func (c *checker) add(problem diag.Problem) { c.problems.Add(problem) }

// deduplicate removes duplicate reports of a mistake in something that steps share, such as a prompt file or the flow's
// provider.
func deduplicate(problems diag.List) diag.List {
	seen := map[diag.Problem]bool{}
	return slices.DeleteFunc(problems, func(p diag.Problem) bool {
		if p.Pos.Line > 0 {
			p.NodeID = ""
		}
		repeated := seen[p]
		seen[p] = true
		return repeated
	})
}

// find returns the step with the id, or reports at pos that there is none.
func (c *checker) find(id string, pos diag.Pos) (int, *flow.Step) {
	i, found := c.graph.Index(id)
	if !found {
		c.add(c.unknownStep(id, pos))
		return -1, nil
	}
	return i, c.flow.Steps[i]
}

func (c *checker) unknownStep(id string, pos diag.Pos) diag.Problem {
	return diag.Errorf(pos, "unknown_step", "there is no step %q", id).WithHint("%s", c.ids.Choose(id))
}
