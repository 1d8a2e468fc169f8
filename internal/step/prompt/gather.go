package prompt

import (
	"cmp"
	"slices"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/journal/blob"
	"rein/internal/provider"
)

// Material is what the parts of an agent step's prompt are read from.
type Material struct {
	Flow   *flow.Flow
	Step   *flow.Step
	Launch *protocol.Launch
	Input  []protocol.Source // the steps whose texts the agent is given
	Blobs  *blob.Store

	// Render and Item give a template's text and the launch's item, as a model may see them.
	Render func(flow.Template) (string, error)
	Item   func() (any, error)
}

// Parts reads all that the flow and the run's history put in a prompt.
func (m Material) Parts(grant provider.Permissions) (Parts, error) {
	agent, f, read := m.Step.Agent, m.Flow, &reader{Material: m}
	parts := Parts{
		Own: read.filled(agent.Prompt), RoleText: read.filled(agent.RoleText), Instructions: read.filled(f.Instructions),
		Fragments: read.filled(agent.Fragments), RoleFragment: read.filled(agent.RoleFragment),
		Agent: agent, Grant: grant, Fields: m.Step.Output, Routes: m.Step.RedoReadsOwnFields(), Repair: m.Launch.Repair,
	}
	placed := slices.Concat(agent.Prompt.Refs(), agent.RoleText.Refs(), agent.Fragments.Refs(), agent.RoleFragment.Refs(), f.Instructions.Refs())
	if m.Launch.Item != nil && !flow.ReadsItem(placed) {
		item, err := m.Item()
		parts.Item = read.keep(flow.Format(item), err)
	}
	parts.Replaces = agent.Verdict && !agent.Remarks && !m.Step.IsReport() && len(m.Launch.Input) > 0
	parts.Input = read.sections(placed)
	for _, invariant := range f.Promises.Invariants {
		parts.Invariants = append(parts.Invariants, invariant.Text)
	}
	read.history(&parts)
	return parts, read.err
}

// Plan is what the step is asked to do: its own words, and its item or else its input.
func (m Material) Plan() (string, error) {
	read := &reader{Material: m}
	plan := []string{read.filled(m.Step.Agent.Prompt)}
	if item, err := m.Item(); err == nil {
		plan = append(plan, flow.Format(item))
	} else {
		for _, section := range read.sections(nil) {
			plan = append(plan, section.Text)
		}
	}
	return strings.Join(plan, "\n"), read.err
}

// reader keeps the first error of many reads, so that assembling stays a plain list.
type reader struct {
	Material
	err error
}

func (r *reader) keep(text string, err error) string {
	r.err = cmp.Or(r.err, err)
	return text
}

func (r *reader) text(ref protocol.Ref) string  { return r.keep(r.Blobs.Read(ref)) }
func (r *reader) filled(t flow.Template) string { return r.keep(r.Render(t)) }

// history adds what earlier rounds and attempts left.
func (r *reader) history(parts *Parts) {
	for _, findings := range r.Launch.Findings {
		parts.Findings = append(parts.Findings, r.text(findings))
	}
	if rework := r.Launch.Rework; rework != nil {
		parts.LastAttempt, parts.Afresh = r.text(rework.Last), rework.Afresh
		for _, finding := range rework.Findings {
			parts.Objections = append(parts.Objections, Section{From: finding.From, Text: r.text(finding.Text)})
		}
	}
	for _, note := range r.Launch.Feedback {
		parts.Feedback = append(parts.Feedback, r.text(note))
	}
	if r.Launch.Repair != "" {
		parts.LastAttempt = r.text(r.Launch.Prior.Text)
	}
}

// sections is the agent's input, less any text that its prompt already places.
func (r *reader) sections(placed []flow.Ref) (sections []Section) {
	if r.Step.Fanout {
		return nil
	}
	for _, source := range r.Input {
		if missing := source.Output.Missing; missing.Len() > 0 {
			sections = append(sections, Section{From: "items of " + source.ID + " that failed", Text: r.text(missing)})
		}
		if slices.ContainsFunc(placed, func(ref flow.Ref) bool {
			return ref.Source == flow.FromStep && ref.Name == source.ID && (ref.Path[0] == flow.PartText || ref.Path[0] == flow.PartFile)
		}) {
			continue
		}
		sections = append(sections, Section{From: source.ID, Text: r.text(source.Output.Text)})
		if source.Problem != "" {
			sections = append(sections, Section{From: "why " + source.ID + " failed", Text: source.Problem})
		}
	}
	return sections
}
