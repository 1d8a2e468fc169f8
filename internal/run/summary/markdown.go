package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/run/change"
	"rein/internal/suite/evidence"
	"rein/internal/text/diag"
)

// How many of each kind the Markdown shows.
const (
	mostFiles   = 8
	mostTests   = 8
	mostJobs    = 10
	mostReviews = 3
	mostInLine  = 4
)

// page is paragraphs. The blank line after each is what ends a quotation.
type page []string

func (p *page) add(format string, args ...any) { *p = append(*p, fmt.Sprintf(format, args...)) }

// list adds the first of some lines as a list, under a line that introduces them, and counts the rest.
func (p *page) list(intro string, lines []string, most int) {
	if len(lines) > most+1 {
		lines = append(lines[:most:most], fmt.Sprintf("and %d more", len(lines)-most))
	}
	if len(lines) > 0 {
		*p = append(*p, intro+"\n- "+strings.Join(lines, "\n- "))
	}
}

func (p *page) quote(intro, text string, room int) {
	*p = append(*p, strings.TrimSpace(intro+"\n"+quote(text, room)))
}

func each[T any](all []T, line func(T) string) []string {
	lines := make([]string, len(all))
	for i, one := range all {
		lines[i] = line(one)
	}
	return lines
}

// Markdown is the summary for a terminal or a forge. However large the run, it stays within about two screens.
func (s *Summary) Markdown() string {
	var p page
	p.add("%s", s.headline())
	p.list("### Not fully proven", s.Doubts, len(s.Doubts))
	if s.Task != "" {
		p.quote("### Asked", s.Task, 4)
	}
	p.list("### Done", each(slices.DeleteFunc(slices.Clone(s.Jobs), func(j Job) bool { return j.Fate != protocol.OK }), jobLine), mostJobs)
	p.list("### Not done", each(s.Undone, func(u Undone) string { return code(u.Name) + ": " + codeOf(u.Reason, 240) }), mostJobs)
	s.addChange(&p)
	s.addTests(&p)
	s.addReviews(&p)
	p.add("%s", s.footer())
	return strings.Join(p, "\n\n") + "\n"
}

func (s *Summary) headline() string {
	state := map[engine.RunStatus]string{
		engine.RunRunning: "Not finished", engine.RunParked: "Waiting", engine.RunOverBudget: "Stopped at its cap",
		engine.RunInterrupted: "Interrupted", engine.RunCancelled: "Cancelled",
	}[s.Status]
	switch {
	case s.Tally.Total > 0 && s.Finished:
		state = fmt.Sprintf("%d of %s done", s.Tally.OK, diag.Counted(s.Tally.Total, "job"))
	case s.Tally.Total > 0:
		state = fmt.Sprintf("%s, with %d of %s done", cmp.Or(state, "Failed"), s.Tally.OK, diag.Counted(s.Tally.Total, "job"))
	case s.Finished:
		state = "Done"
	}
	line := fmt.Sprintf("**%s.** %s in %s", cmp.Or(state, "Failed"), code(s.Flow), code(s.Project))
	if s.Branch != "" {
		line += ", on the branch " + code(s.Branch)
	}
	if line += "."; s.Rehearsal {
		line += "\nThis was a rehearsal: the answers were scripted, and the cost is pretended."
	}
	return line
}

func (s *Summary) footer() string {
	line := "Cost: " + oneLine(s.Spend.Cost())
	if s.Cap > 0 && s.Job == "" {
		line += ", of a cap of " + s.Cap.String()
	}
	if s.Revisions > 0 && s.Job == "" {
		line += ", with " + diag.Counted(s.Revisions, "revision")
	}
	return line + ". The run is " + code(s.Run) + "."
}

func jobLine(j Job) string {
	facts := []string{totals(j.Files)}
	if t := j.Tests; t != nil && len(t.Fixed) > 0 {
		facts = append(facts, diag.Counted(len(t.Fixed), "test")+" fixed")
	}
	if t := j.Tests; t != nil && len(t.New) > 0 {
		facts = append(facts, diag.Counted(len(t.New), "new test"))
	}
	return code(j.Name) + ": " + strings.Join(append(facts, oneLine(j.Spend.Cost())), ", ")
}

func totals(files []change.File) string {
	added, removed := 0, 0
	for _, f := range files {
		added, removed = added+f.Added, removed+f.Removed
	}
	return fmt.Sprintf("%s, +%d -%d", diag.Counted(len(files), "file"), added, removed)
}

func fileLine(f change.File) string {
	line := fmt.Sprintf("%s +%d -%d", code(f.Path), f.Added, f.Removed)
	if f.Binary {
		line = code(f.Path) + " binary"
	}
	switch f.Change {
	case change.Modified:
		return line
	case change.Renamed:
		return line + ", renamed from " + code(f.From)
	default:
		return line + ", " + f.Change
	}
}

func (s *Summary) addChange(p *page) {
	p.list("### Changed: "+totals(s.Files), each(s.Files, fileLine), mostFiles)
	if len(s.Files)+len(s.Notes) == 0 {
		p.add("No files were changed.")
	}
	for _, note := range s.Notes {
		p.add("%s", note)
	}
	if s.Account != nil && s.Account.Text != "" {
		p.quote("In the words of the agent "+code(s.Account.Step)+":", s.Account.Text, 6)
	}
	p.list("Revised since:", each(s.Revised, func(q Quote) string {
		subject, _, _ := strings.Cut(q.Text, "\n")
		return code(subject)
	}), mostInLine)
}

func (s *Summary) addTests(p *page) {
	t := s.Tests
	if t == nil {
		return
	}
	var state string
	switch named := len(t.ExitCodeOnly) < len(t.Commands); {
	case t.Claim == evidence.Start && !named:
		state = "It was run only before the work began."
	case t.Claim == evidence.Start:
		state = fmt.Sprintf("Before the work began, %s passed.", diag.Counted(t.Passed, "test"))
	case !t.Holds:
		state = "The claim " + code(string(t.Claim)) + " does not hold."
	case !passing(t.Claim):
		state = "The new tests fail on the old code."
	case !named:
		state = "It exits with 0."
	default:
		state = fmt.Sprintf("Passing now: %d. Passed before, and still do: %d.", t.Passed, t.StillPassing)
	}
	p.add("### Tests\nrein ran %s. %s", some(t.Commands, mostInLine), state)
	p.list("Failing now:", each(t.Failing, code), mostTests)
	p.list("Failed before, and pass now:", each(t.Fixed, code), mostTests)
	p.list("New, and passing:", each(t.New, code), mostTests)
	var others []string
	for _, section := range []evidence.Section{
		{Label: "Already broken", Names: t.AlreadyBroken},
		{Label: "Flaky", Names: t.Flaky},
		{Label: "Old tests that were changed, and no longer pass as they were", Names: t.Changed},
		{Label: "Changed files of old tests, or of their configuration", Names: t.ChangedFiles},
		{Label: "Allowed by a person", Names: t.Allowed},
	} {
		if len(section.Names) > 0 {
			others = append(others, section.Label+": "+some(section.Names, mostInLine))
		}
	}
	if t.Omitted > 0 {
		others = append(others, fmt.Sprintf("The record has no room for %d more names.", t.Omitted))
	}
	p.list("Besides:", others, len(others))
}

// addReviews quotes what still stands, objections first, and then a line of each objection that has been dealt with.
func (s *Summary) addReviews(p *page) {
	rank := func(r Review) int {
		switch {
		case r.Earlier:
			return 2
		case r.Passed:
			return 1
		default:
			return 0
		}
	}
	reviews := slices.DeleteFunc(slices.Clone(s.Reviews), func(r Review) bool { return r.Earlier && r.Passed })
	slices.SortStableFunc(reviews, func(a, b Review) int { return rank(a) - rank(b) })
	heading, shown, left := "### Review\n", map[bool]int{}, map[bool]int{}
	for _, r := range reviews {
		if shown[r.Earlier]++; shown[r.Earlier] > mostReviews {
			left[r.Passed]++
			continue
		}
		intro, room := fmt.Sprintf("%s: %s.", code(r.Step), r.Verdict), 8/min(len(reviews), 2)
		if r.Earlier {
			intro, room = fmt.Sprintf("Earlier, %s: %s.", code(r.Step), r.Verdict), 2
		}
		if r.Outdated && !r.Earlier {
			intro += " Files have changed since it looked."
		}
		if r.Findings != "" {
			intro += " In its own words:"
		}
		p.quote(heading+intro, r.Findings, room)
		heading = ""
	}
	if len(left) > 0 {
		p.add("Not shown: %s, of which %d approved.", diag.Counted(left[true]+left[false], "more review"), left[true])
	}
}
