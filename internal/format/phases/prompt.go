package phases

import (
	"cmp"
	"fmt"
	"strings"

	"rein/internal/flow"
)

const fixerBrief = "You have been called back: this phase has found faults in earlier work, and its own agents cannot change " +
	"files. Make those of the fixes below that fall to your role, and no other change. The phase then looks again. " +
	"If none falls to you, say so."

const noteBrief = "This phase's agents cannot change files. If a person has sent it back and asks for a change that is not yet " +
	"in the files, begin your answer with the line `VERDICT: redo` and list the fixes. That calls the agents who can make them."

const verdictBrief = `Then judge whether the phase's exit condition holds. Go by evidence, and where you can, look at the files.
That rounds have been used up never makes it hold: rein counts them, and asks a person after the last.
The first line of your answer is exactly one of these:

VERDICT: ok
VERDICT: redo

After ok, write the joined report. After redo, list each fix that is needed, where, and whose it is.`

// instructions is what every agent of a phase is told.
func (c *compiler) instructions(index int) flow.Template {
	p := c.phases[index]
	lines := []string{fmt.Sprintf("This is phase %d of %d in %q: %s.", index+1, len(c.phases), cmp.Or(c.title, c.root.Name), p.name)}
	for _, term := range [][2]string{{"Entry", p.entry}, {"Produces", p.produces}, {"Exit", p.exit}} {
		if term[1] != "" {
			lines = append(lines, "- "+term[0]+": "+term[1])
		}
	}
	lines = append(lines, "Do your own part of it. If the entry condition does not hold, say so first. "+
		"Findings that are sent back go to every agent here: deal with those that fall to you, and check the others.")
	all := []flow.Template{flow.Literal(strings.Join(lines, "\n"), p.pos)}
	for _, paragraph := range c.project.about {
		all = append(all, flow.Literal(paragraph, p.pos))
	}
	all = append(all, flow.Join(p.pos, flow.Part{Text: "--- the task ---\n"}, ref(flow.FromTask, "", p.pos)))
	if index > 0 {
		all = append(all, flow.Join(p.pos, ref(flow.FromInput, earlierInput, p.pos)))
	}
	return flow.Paragraphs(all...)
}

// prompt is an agent's own file, and then what is particular to its seat.
func (c *compiler) prompt(s seat, brief string) flow.Template {
	all := []flow.Template{s.prompt}
	if s.personality != "" {
		all = append(all, flow.Literal("Your personality: "+s.personality, s.pos))
	}
	if paths := c.project.readFirst[strings.ToLower(s.name)]; len(paths) > 0 {
		all = append(all, flow.Literal("Before you start, read: "+strings.Join(paths, ", "), s.pos))
	}
	return flow.Paragraphs(append(all, flow.Literal(brief, s.pos))...)
}

func (b *builder) leadBrief(gated, held bool) string {
	paragraphs := []string{"You lead this phase. Its agents have already run, so launch none: their reports are below. Join them " +
		"into what the phase produces, and settle where they disagree. Later phases and people see your report and not " +
		"theirs, so make it complete in itself."}
	if held {
		paragraphs = append(paragraphs, "The gate commands in project.yml have been run on the files as they are. "+
			"They passed, or else a person has accepted their failure.")
	} else if gated {
		paragraphs = append(paragraphs, "The gate commands in project.yml have been run on the files as they are. If any failed, "+
			"its output is below, and otherwise all passed. Weigh that against what this phase should produce.")
	}
	if b.relaysNotes {
		paragraphs = append(paragraphs, noteBrief)
	}
	if b.phase.exit != "" {
		paragraphs = append(paragraphs, verdictBrief)
	}
	return strings.Join(paragraphs, "\n\n")
}
