package view

import (
	"cmp"
	"fmt"
	"strings"

	"rein/internal/flow"
	"rein/internal/run"
	"rein/internal/run/record"
)

// Run prints all that is on record about a run.
func (p *Printer) Run(a *run.Account) {
	p.headline(a.Report)
	p.field("run", "%s", a.ID)
	p.field("started", "%s", moment(a.Started))
	p.field("folder", "%s", a.Workdir)
	p.fieldText("task", excerpt(beginning(a.Task), excerptLines))
	passes := make([]record.Pass, len(a.Passes))
	for i, change := range a.Passes {
		passes[i] = change.Pass
	}
	p.summary(a.Report, passes)
	p.heading("Steps")
	p.steps(a.Steps)
	if len(passes) > 0 {
		p.heading("Passes")
	}
	for _, change := range a.Passes {
		if !routine(change.Pass) {
			p.pass(change)
		}
	}
	if a.Result != nil && a.Result.Len() > 0 {
		p.heading("Result")
		p.block("  ", beginning(*a.Result), unstyled)
	}
	p.questions(a.ID, a.Waiting, len(a.Waiting))
	p.next(a.Next)
}

func (p *Printer) heading(title string) { p.Line("\n%s", bold(title)) }

func (p *Printer) steps(steps []record.Step) {
	var rows [][]styled
	for _, s := range steps {
		if s.Outage != nil {
			s.Outcome = outageLine(*s.Outage)
		}
		rows = append(rows, []styled{unstyled(s.Path), dim(string(s.Kind)), status(s.Status), dim(joined(
			s.Outcome, string(s.Cause), roundOf(s.Round), when(s.Accepted, "done by hand"), when(s.Seconds >= 0.05, lasting(s.Seconds)),
		))})
	}
	p.table("  ", nil, rows)
}

func (p *Printer) pass(c run.Change) {
	const indent = "       "
	e := entryOf(c.Pass)
	p.Line("  %s  %s %s%s", dim(fmt.Sprintf("%3d", c.Seq)), bold(e.path), e.word, dim(when(e.facts != "", "  "+e.facts)))
	if c.Provider != nil {
		e.add(dim("model"), joined(*c.Provider, *cmp.Or(c.ModelReported, c.Model, new("")), when(c.HeldBy != "", "cap: "+string(c.HeldBy))))
	}
	if c.Tokens != nil {
		e.add(dim("usage"), usageOf(c.Call))
	}
	if g := c.Grant; g != nil {
		e.add(dim("grant"), describeGrant(g.Tools, g.ReadOnly, g.Writes, g.Protect, g.Allow))
		e.add(dim("enforced by"), cmp.Or(joined(g.EnforcedBy...), "nothing"))
		e.add(dim("checked by"), joined(g.CheckedBy...))
		e.add(dim("caveat"), g.Caveat)
	}
	if c.Decision != nil {
		e.add(dim("by"), c.Decision.By)
	}
	e.add(dim("commit"), c.Commit)
	e.add(dim("files"), joined(*cmp.Or(c.PromptFile, new("")), *cmp.Or(c.File, new(""))))
	p.details(indent, e)
	p.block(indent, c.Diff, diffLine)
}

func usageOf(c record.Call) string {
	usage := joined(tokens(c.Tokens.Input, c.Tokens.Output),
		when(c.Tokens.CacheRead > 0, fmt.Sprintf("%d from the cache", c.Tokens.CacheRead)), when(!c.Tokens.Counted, "estimated"))
	if c.Cost != nil {
		usage += "; the provider's own figure is " + c.Cost.String()
	}
	return usage
}

func describeGrant(tools []flow.Tool, readOnly bool, writes, protect, allow []string) string {
	var names []string
	for _, tool := range tools {
		names = append(names, string(tool))
	}
	return cmp.Or(joined(names...), "no tools") + when(readOnly, "; read-only") +
		when(len(writes) > 0, "; writes only "+strings.Join(writes, " ")) +
		when(len(protect) > 0, "; protects "+strings.Join(protect, " ")) +
		when(len(allow) > 0, "; also in "+strings.Join(allow, " "))
}
