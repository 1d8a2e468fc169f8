package phases

import (
	"cmp"
	"fmt"
	"strings"

	"rein/internal/flow"
	"rein/internal/text/diag"
	"rein/internal/text/yamlnode"
)

// workflow is what a phase file says.
type workflow struct {
	title, description string
	pos                diag.Pos
	lead               seat
	phases             []phase
	project            project
}

type phase struct {
	name                  string
	pos                   diag.Pos
	seats                 []seat
	entry, produces, exit string
	approval              diag.Pos // of its gate; zero if it has none
	rounds                int      // how often it may run before it parks
	loop                  diag.Pos // zero if it has none
	sequential            bool
}

// seat is one place of an agent in a phase.
type seat struct {
	*agent
	personality string
	pos         diag.Pos
}

func (r *reader) workflow(root *yamlnode.Node, pos diag.Pos) workflow {
	top, misspelt := r.keysOf(root, "a phase file", "name", "description", "lead", "phases")
	w := workflow{title: r.Text(top["name"]), description: r.Text(top["description"]), pos: pos, lead: r.lead(top["lead"], pos)}
	listed := top["phases"].Items()
	if len(listed) == 0 && !misspelt["phases"] && (root.Is(yamlnode.Map) || root.Is(yamlnode.Null)) {
		r.add(diag.Errorf(cmp.Or(placeOf(top["phases"]), pos), "missing_key", "a phase file needs phases").
			WithHint("list them, as in phases: [{name: plan, agents: [architect]}]"))
	}
	for i, item := range listed {
		if item.Kind != yamlnode.Map {
			r.Mismatch(item, "a map for each phase", "write a phase such as - {name: plan, agents: [architect]}")
			continue
		}
		if r.seats += 1 + len(items(item.Get("agents"))); r.seats > flow.MaxSteps {
			r.add(tooManySteps(item.Pos))
			w.phases = nil
			break
		}
		w.phases = append(w.phases, r.phase(item, i+1))
	}
	return w
}

func placeOf(n *yamlnode.Node) diag.Pos {
	if n == nil {
		return diag.Pos{}
	}
	return n.KeyPos
}

func tooManySteps(pos diag.Pos) diag.Problem {
	return diag.Errorf(pos, "too_many_steps", "the phases have more steps than the limit of %d", flow.MaxSteps).WithHint("split the file")
}

func (r *reader) phase(n *yamlnode.Node, number int) phase {
	has, misspelt := r.keysOf(n, "a phase", "name", "agents", "entry", "produces", "exit", "gate", "loop", "sequential")
	p := phase{
		name: cmp.Or(r.word(has["name"]).Text, fmt.Sprint("phase ", number)), pos: n.Pos,
		entry: r.prose(has["entry"]), produces: r.prose(has["produces"]), exit: r.prose(has["exit"]),
		approval: r.gate(has["gate"]), rounds: max(r.Int(has["loop"], 1), 1), loop: placeOf(has["loop"]),
		sequential: r.Bool(has["sequential"]),
	}
	listed := items(has["agents"])
	if len(listed) == 0 && !misspelt["agents"] {
		r.add(diag.Errorf(n.Pos, "missing_key", "the phase %q needs agents", p.name).WithHint("list them, as in agents: [architect]"))
	}
	for _, item := range listed {
		if s := r.seat(item); s.agent != nil {
			p.seats = append(p.seats, s)
		}
	}
	return p
}

func (r *reader) gate(n *yamlnode.Node) diag.Pos {
	if waits, isBool := n.Boolean(); n == nil || isBool && !waits {
		return diag.Pos{}
	}
	if !strings.EqualFold(n.Text, "user") {
		r.Mismatch(n, "user", "write gate: user to wait for a person; commands go under gates in project.yml")
	}
	return n.KeyPos
}

// seat has no agent if n names none, which is reported.
func (r *reader) seat(n *yamlnode.Node) seat {
	name, s := n, seat{pos: n.Pos}
	if n.Kind == yamlnode.Map {
		has, misspelt := r.keysOf(n, "a seat", "agent", "personality")
		if name, s.personality = has["agent"], r.word(has["personality"]).Text; name == nil {
			if !misspelt["agent"] {
				r.add(diag.Errorf(n.Pos, "missing_key", "a seat needs agent").WithHint("write {agent: NAME, personality: TEXT}, or just the name"))
			}
			return s
		}
	}
	if s.agent = r.agentNamed(name, agentsFolder); s.agent == nil {
		return s
	}
	if s.personality = cmp.Or(s.personality, s.usualPersonality); s.personality == "" && s.needsPersonality {
		r.add(diag.Warnf(n.Pos, "missing_personality", "%s asks for a personality, and this seat gives it none", s.name).
			WithHint("write {agent: %s, personality: TEXT}", s.name))
	}
	return s
}

// lead is the agent that n names, or else that of lead.md, or else one that only reads.
func (r *reader) lead(n *yamlnode.Node, at diag.Pos) seat {
	const usual = "lead"
	var a *agent
	if n != nil {
		a, at = r.agentNamed(n, ".", agentsFolder), n.Pos
	} else {
		a = r.agentIn(flow.Word{Text: usual, Pos: at}, ".", agentsFolder)
	}
	if a == nil {
		a = &agent{name: usual, tools: &[]flow.Tool{flow.ToolRead, flow.ToolGrep}}
	}
	return seat{agent: a, personality: a.usualPersonality, pos: at}
}
