package view

import (
	"fmt"
	"strings"

	"rein/internal/eval"
	"rein/internal/eval/compare"
	"rein/internal/eval/history"
)

// TestingCommit says that a commit's tests are being run, to see whether it makes a case.
func (p *Printer) TestingCommit(c history.Commit) {
	p.Line("%s", dim("Testing "+c.Name+" "+c.Subject))
}

// Found prints the cases of a history, and what became of the other commits.
func (p *Printer) Found(found *history.Found) {
	var rows [][]styled
	for _, c := range found.Cases {
		rows = append(rows, []styled{unstyled(c.Name), number(len(c.Exam.Fixed)), number(len(c.Exam.Kept)), unstyled(joined(firstLine(c.Task), c.Issue))})
	}
	if len(rows) > 0 {
		p.table("", []string{"CASE", "TESTS TO FIX", "TO KEEP", "TASK"}, rows)
		p.Line("")
	}
	p.Search(found.Search)
}

// Search says how many commits were dropped, and why.
func (p *Printer) Search(s history.Search) {
	dropped := 0
	for _, d := range s.Dropped {
		dropped += len(d.Commits)
	}
	p.Line("Looked at %s: kept %d and dropped %d.", count(s.Looked, "commit"), s.Looked-dropped, dropped)
	for _, d := range s.Dropped {
		p.Line("  %4d  %s", len(d.Commits), d.Why)
		if d.Detail != "" {
			p.block("        ", d.Commits[0]+": "+excerpt(d.Detail, 8), dim)
		}
	}
	for _, note := range s.Notes {
		p.block("", note, yellow)
	}
}

// Draft prints a comparison's plan, and the most that it can cost.
func (p *Printer) Draft(d *compare.Draft, source func(file string) string) {
	p.Problems(d.Warnings, source)
	if d.History != nil {
		p.Search(*d.History)
		p.Line("")
	}
	var rows [][]styled
	for _, c := range d.Cases {
		rows = append(rows, []styled{unstyled(c.Name), unstyled(c.Title)})
	}
	p.table("", []string{"CASE", when(d.History != nil, "COMMIT")}, rows)
	p.Line("")
	rows = nil
	for _, c := range d.Contenders {
		rows = append(rows, []styled{unstyled(c.Name), unstyled(c.Flow), unstyled(c.MaxCost.String()), unstyled(strings.Join(c.Answerers, ", "))})
	}
	p.table("", []string{"CONTENDER", "FLOW", "CAP FOR EACH TRIAL", "ANSWERED BY"}, rows)
	p.Line("")
	p.Line("%s: %d for each contender on each case. They can cost at most %s.", count(d.Trials, "trial"), d.Rounds, bold(d.MostCost.String()))
	if d.Exposed {
		p.Line("%s", yellow("This system has no sandbox, so nothing keeps agents from reading the answers in your checkout."))
	}
}

// Trial prints that a trial has begun, or how it went.
func (p *Printer) Trial(t compare.Progress) {
	place := fmt.Sprintf("%*d/%d", len(fmt.Sprint(t.Of)), t.Number, t.Of)
	if t.Verdict == "" {
		p.Line("%s %s on %s %s", dim(place), t.Contender, t.Case, dim(t.Run))
		return
	}
	verdict := map[eval.Verdict]func(string) styled{eval.Passed: green, eval.Failed: red, eval.Unfinished: yellow}[t.Verdict]
	figures := fmt.Sprintf("%s, %s (%s so far)", lasting(t.Seconds), t.Cost.Dollars(), t.Spent.Dollars())
	if t.Run == "" { // It has had no first line.
		figures = t.Contender + " on " + t.Case
	}
	p.Line("%s %s %s%s", strings.Repeat(" ", len(place)), verdict(string(t.Verdict)), dim(figures), when(t.Why != "", ": "+firstLine(t.Why)))
}

// Comparison prints the scores, what they show, and how to go on.
func (p *Printer) Comparison(r *compare.Report) {
	p.Line("%s %s", bold("Comparison "+r.ID), status(r.Status))
	p.Line("%s\n", r.Headline())
	table := r.Table()
	var rows [][]styled
	for _, texts := range table[1:] {
		var row []styled
		for _, text := range texts {
			row = append(row, unstyled(text))
		}
		rows = append(rows, row)
	}
	p.table("", strings.Split(strings.ToUpper(strings.Join(table[0], "\n")), "\n"), rows)
	p.Line("")
	for _, note := range r.Notes {
		p.block("", strings.Join(wrap(note, p.columns()), "\n"), unstyled)
	}
	for _, t := range r.Trials {
		if t.Verdict == eval.Unfinished {
			p.Line("  %s on %s: %s", t.Contender, t.Case, yellow(firstLine(t.Why)))
		}
	}
	if r.Status == compare.OverBudget || r.Status == compare.Unfinished {
		p.Line("To go on: rein compare resume %s%s", r.ID, when(r.Status == compare.OverBudget, " --max-cost USD"))
	}
}

// Comparisons lists comparisons.
func (p *Printer) Comparisons(list compare.Listing) {
	var rows [][]styled
	for _, c := range list.Comparisons {
		var names []string
		for _, contender := range c.Contenders {
			names = append(names, contender.Name)
		}
		rows = append(rows, []styled{
			unstyled(c.ID), status(c.Status), unstyled(fmt.Sprintf("%d of %d", c.Done, c.Planned)), unstyled(c.Spent.Dollars()), unstyled(strings.Join(names, ", ")),
		})
	}
	if len(rows) > 0 {
		p.table("", []string{"COMPARISON", "STATUS", "TRIALS", "COST", "CONTENDERS"}, rows)
	} else if len(list.Unreadable) == 0 {
		p.Line("No comparisons to list.")
	}
	for _, why := range list.Unreadable {
		p.Line("%s", yellow(why))
	}
}
