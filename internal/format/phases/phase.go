package phases

import (
	"slices"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

// builder makes the sub-flow of one phase: a start, the fixes of a later round, the seats, the project's gates and the lead.
type builder struct {
	*compiler
	phase phase
	sub   *scope
	start string // work is sent back to it, since the engine then gives the findings to every agent after it
	// relaysNotes is set if only the fixers can do what a person asks. A rejection begins at round 1, which skips them.
	relaysNotes bool
}

func (c *compiler) subflow(index int, id string) *flow.Flow {
	p, isLast := c.phases[index], index == len(c.phases)-1
	// The name starts with _, so that a converted phase is neither listed nor taken for a library flow.
	f := &flow.Flow{Name: "_" + c.root.Name + "-" + id, Title: p.name, Pos: p.pos, SendBacks: p.rounds - 1, Instructions: c.instructions(index)}
	if c.text += sizeOf(f.Instructions); index > 0 {
		f.Inputs = []flow.Input{{Name: earlierInput, Description: "The reports of the earlier phases", Pos: p.pos}}
	}
	b := &builder{compiler: c, phase: p, sub: newScope(f)}
	b.start = b.sub.add("start", &flow.Step{Kind: flow.KindLog, Pos: p.pos, Text: flow.Literal("Phase: "+p.name, p.pos)}).ID

	writes := slices.ContainsFunc(p.seats, func(s seat) bool { return s.writes() })
	if writes {
		c.noteWriters(p)
	}
	gated := len(c.project.gates) > 0 && (len(c.writers) > 0 || isLast)
	held := gated && (!c.red || isLast)
	last, judged, waits := b.start, p.exit != "" || held, p.approval != (diag.Pos{})
	if !judged && !waits {
		b.warnOfIdleLoop()
	} else if !writes {
		last = b.addFixers(last)
	}
	b.relaysNotes = waits && last != b.start
	reports := b.addSeats(last)
	edges := needs(p.pos, reports)
	if gated {
		edges = append(edges, b.addChecks(reports, held)...)
	}
	lead := b.addLead(edges, gated, held)
	if held && lead.CanWrite() {
		final := b.sub.add("final-checks", b.checks(needs(c.project.pos, lead.ID)))
		final.Redo = &flow.Redo{Target: b.start, Pos: final.Pos}
	}
	return f
}

func (b *builder) warnOfIdleLoop() {
	if b.phase.rounds > 1 {
		b.problems.Add(diag.Warnf(b.phase.loop, "no_effect", "loop has no effect without an exit").WithHint("say under exit when the phase is done"))
	}
}

// addFixers calls back the agents that changed files before, for a phase whose own cannot. They go one by one, since
// code is mended to fit its tests.
func (b *builder) addFixers(last string) string {
	for _, s := range b.writers {
		step := b.agentStep(s, fixerBrief)
		step.Needs, step.If = after(s.pos, last), &flow.Expr{Source: "round > 1", Pos: b.phase.pos}
		last = b.sub.add(s.name+"-fix", step).ID
	}
	return last
}

// addSeats returns the step whose text is all their reports.
func (b *builder) addSeats(last string) string {
	var all []string
	var earlier trail
	for i, s := range b.phase.seats {
		if b.text > mostText {
			break
		}
		step := b.sub.add(s.name+" "+s.personality, b.agentStep(s, ""))
		// A report is not passed as input, which would take the place of the agent's own if that began with a verdict.
		step.Needs, step.Agent.Reports = after(s.pos, last), slices.Clone(earlier)
		if all = append(all, step.ID); b.phase.sequential && i < len(b.phase.seats)-1 {
			last = earlier.extend(b.sub, step, step.ID)
		}
	}
	switch len(all) {
	case 0: // which has been reported
		return last
	case 1:
		return all[0]
	default:
		return b.sub.add("reports", &flow.Step{Kind: flow.KindJoin, Pos: b.phase.pos, Needs: needs(b.phase.pos, all...)}).ID
	}
}

// addChecks returns the edges by which the lead follows. Unless the phase is held to the commands, the lead is only
// told of their failure.
func (b *builder) addChecks(last string, held bool) []flow.Edge {
	step := b.sub.add("checks", b.checks(after(b.project.pos, last)))
	if held {
		step.Redo = &flow.Redo{Target: b.start, Pos: step.Pos}
		return after(step.Pos, step.ID)
	}
	return append([]flow.Edge{{From: step.ID, On: flow.Failed, Pos: step.Pos}}, after(step.Pos, step.ID)...)
}

// checks runs the project's commands as gates, and not as run steps, so that the agents' code stays in the sandbox.
func (b *builder) checks(edges []flow.Edge) *flow.Step {
	b.text += b.gatesSize
	pos := b.project.pos
	return &flow.Step{Kind: flow.KindLog, Pos: pos, Needs: edges, Text: flow.Literal("Running the gates of project.yml", pos), Gates: b.project.gates}
}

func (b *builder) addLead(edges []flow.Edge, gated, held bool) *flow.Step {
	step := b.sub.add(b.lead.name, b.agentStep(b.lead, b.leadBrief(gated, held)))
	// A lead that was not asked for a verdict may still say redo, and its phase must not pass then.
	step.Needs, step.Agent.Verdict, step.Redo = edges, b.phase.exit != "", &flow.Redo{Target: b.start, Pos: b.phase.pos}
	return step
}

func (b *builder) agentStep(s seat, brief string) *flow.Step {
	prompt := b.prompt(s, brief)
	b.text += sizeOf(prompt)
	return &flow.Step{
		Kind: flow.KindAgent, Pos: s.pos,
		Agent: &flow.Agent{Role: s.name, Prompt: prompt, Model: s.model, Tools: s.tools},
	}
}

// sizeOf is roughly what the templates take in a stored flow.
func sizeOf(templates ...flow.Template) (size int) {
	const overhead = 64
	for _, t := range templates {
		for _, part := range t.Parts {
			size += overhead + len(part.Text)
		}
	}
	return size
}
