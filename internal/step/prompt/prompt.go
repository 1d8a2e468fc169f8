// Package prompt puts together what an agent is asked. Material reads the parts, and Assemble
// joins them as finished texts: nothing in them is interpreted.
package prompt

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/provider"
)

// Parts is everything that can go into a prompt, in the order in which it does.
type Parts struct {
	Interrupted bool               // the agent has worked on this before, and was cut off
	History     []provider.Message // for a provider that cannot take earlier messages

	Own          string // the step's own words
	RoleText     string
	Fragments    string
	Instructions string
	Invariants   []string
	RoleFragment string

	Agent    *flow.Agent
	Grant    provider.Permissions
	Fields   []flow.Field
	Routes   bool   // a redo needs the fields too
	Replaces bool   // its words after an ok are passed on in place of the work
	Commit   string // asks for a commit's message
	Ranking  string
	Tests    string // what the project's tests have shown so far
	Item     string // when Own does not place it
	Input    []Section
	Findings []string // this step's own, from earlier rounds
	Feedback []string // on the finished work, oldest first

	LastAttempt string
	Objections  []Section // why the work was sent back
	Afresh      bool      // the files no longer have the last attempt
	Repair      string    // why the last attempt failed its checks
}

// Section is a text, and the step that it came from.
type Section struct {
	From string
	Text string
}

type page struct{ paragraphs []string }

func (p *page) add(texts ...string) {
	for _, text := range texts {
		if strings.TrimSpace(text) != "" {
			p.paragraphs = append(p.paragraphs, strings.TrimRight(text, "\n"))
		}
	}
}

func (p *page) addUnder(heading, text string) {
	if strings.TrimSpace(text) != "" {
		p.add("--- " + heading + " ---\n" + text)
	}
}

func (p *page) String() string { return strings.Join(p.paragraphs, "\n\n") + "\n" }

// Assemble returns the whole prompt.
func Assemble(parts Parts) string {
	var p page
	if parts.Interrupted {
		p.add("You were interrupted while working on the task below. The files are as you left them, " +
			"or as a person has changed them since. Look at what is done, and finish the rest.")
	}
	for _, m := range parts.History {
		p.addUnder("earlier message ("+m.Role+")", m.Text)
	}
	p.add(parts.Own, parts.RoleText, manner(parts), parts.Fragments, parts.Instructions, promises(parts.Invariants), parts.RoleFragment)
	p.add(grant(parts.Grant), fields(parts), parts.Commit)
	p.addUnder("the riskiest files here, with scores from 0 to 1", parts.Ranking)
	p.addUnder("the project's tests", parts.Tests)
	p.addUnder("your item", parts.Item)
	p.addInput(parts)
	p.addFeedback(parts)
	p.addEarlierFindings(parts.Findings)
	p.addUnder("your last attempt", parts.LastAttempt)
	p.addObjections(parts.Objections, parts.Afresh)
	p.add(repair(parts.Repair))
	return p.String()
}

// Repair returns the next message of a conversation whose last answer failed its checks.
func Repair(problem string) string { return repair(problem) + "\n" }

func repair(problem string) string {
	if problem == "" {
		return ""
	}
	return "--- what the checks said of your last attempt ---\n" + strings.TrimRight(problem, "\n") +
		"\n\nPut this right, and then give your whole answer again, in the form that was first asked for."
}

func manner(parts Parts) string {
	text := "Your answer goes to the next step of a workflow, and nobody can reply to you. Give the answer with no " +
		"introduction. Invent nothing: say what you are unsure of, and say so when there is nothing to report."
	if parts.Agent.Verdict {
		text += " You are free to disagree with the work. The verdict line must be the first line of your answer."
	}
	if parts.Replaces {
		text += " What you write after an ok is passed on in place of the work, which the next step then does not see. " +
			"If you were not asked for such a text, and only have comments on the work, begin them with " + flow.RemarksLabel
	}
	return text
}

func promises(invariants []string) string {
	if len(invariants) == 0 {
		return ""
	}
	return "The workflow's result must keep these promises:\n- " + strings.Join(invariants, "\n- ")
}

func grant(g provider.Permissions) string {
	if !g.Scoped {
		return ""
	}
	var lines []string
	if withheld := slices.DeleteFunc(slices.Clone(flow.AllTools), func(t flow.Tool) bool {
		return slices.Contains(g.Tools, t)
	}); len(withheld) > 0 {
		lines = append(lines, fmt.Sprintf("Tools granted to you: %s. Withheld: %s.", list(g.Tools), list(withheld)))
	}
	if g.ReadOnly {
		lines = append(lines, "Change no files.")
	} else if len(g.Writes) > 0 {
		lines = append(lines, "Change only files that match: "+list(g.Writes)+".")
	}
	if len(g.Protect) > 0 && !g.ReadOnly {
		lines = append(lines, "Leave alone files that match: "+list(g.Protect)+".")
	}
	if len(g.Allow) > 0 {
		lines = append(lines, "Besides the work folder, you may use: "+list(g.Allow)+".")
	}
	return strings.Join(append(lines, "If the task needs more than this, stop and say so. Do not work around it."), "\n")
}

func list[S ~string](words []S) string {
	if len(words) == 0 {
		return "none"
	}
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return strings.Join(texts, ", ")
}

func fields(parts Parts) string {
	if len(parts.Fields) == 0 {
		return ""
	}
	schema, _ := json.Marshal(flow.Schema(parts.Fields)) // it holds only plain values
	lead := "Answer"
	if parts.Agent.Verdict {
		lead = "After a verdict of ok, whatever is said above, go on"
	}
	text := lead + " with one JSON object, and nothing else, that fits this JSON Schema:\n" + string(schema)
	if parts.Agent.Verdict && parts.Routes {
		text += "\nAfter a verdict of redo, give your findings and then end with such an object."
	}
	return text
}

func (p *page) addInput(parts Parts) {
	for _, section := range parts.Input {
		p.addUnder(section.From, section.Text)
	}
	if len(parts.Agent.Reports) > 0 && len(parts.Input) > 1 {
		p.add("Where these reports disagree, evidence that can be checked beats opinion, correctness beats taste, " +
			"and the smaller change beats the larger. Say what you overruled.")
	}
}

func (p *page) addFeedback(parts Parts) {
	if len(parts.Feedback) == 0 {
		return
	}
	latest := len(parts.Feedback) - 1
	for _, note := range parts.Feedback[:latest] {
		p.addUnder("earlier feedback, which still holds", note)
	}
	p.addUnder("feedback on the finished work", parts.Feedback[latest])
	p.add("The task was done once, and that work is in the files, perhaps committed. It has come back with this feedback, " +
		"which is now a part of the task. If you make changes: do the part of it that falls to you, keep what was right " +
		"and what people have changed since, and answer with what you changed this time. If nothing needs changing, say why. " +
		"If you review: judge the whole work, and whether the feedback is dealt with.")
}

func (p *page) addEarlierFindings(findings []string) {
	for i, text := range findings {
		p.addUnder(fmt.Sprintf("your findings in review %d", i+1), text)
	}
	if len(findings) > 0 {
		p.add("First see whether those findings are dealt with. Raise a new one only if it is serious, or if the rework caused it.")
	}
}

func (p *page) addObjections(objections []Section, afresh bool) {
	for _, o := range objections {
		p.addUnder("sent back by "+o.From, o.Text)
	}
	if afresh {
		p.add("An earlier attempt at this job clashed with other work that was merged first. The job has started again " +
			"from files that have that other work. Do it on top of that, keep what the others did, and give your whole answer again.")
	} else if len(objections) > 0 {
		p.add("Your work was sent back. The files are as it left them. Deal with each finding, keep what was right, " +
			"and give your whole answer again.")
	}
}

// Copy returns what is added to a prompt that names the user's folder, for an agent that works in a copy of it.
func Copy(original, copied string) string {
	return fmt.Sprintf("\nYou work in %s, which is a copy of %s. Read and change the files of the copy: "+
		"your changes are taken to the original for you.\n", copied, original)
}
