package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rein/internal/app/builder"
	"rein/internal/app/flows"
	"rein/internal/text/diag"
)

// Flows lists flows, the project's before the library's.
func (p *Printer) Flows(flows []flows.Listed) {
	var own, library [][]styled
	for _, f := range flows {
		if f.Builtin {
			library = append(library, flowRows(f)...)
		} else {
			own = append(own, flowRows(f)...)
		}
	}
	if len(own) > 0 {
		p.Line("%s", bold("This project"))
		p.table("  ", nil, own)
		p.Line("")
	}
	p.Line("%s", bold("The library"))
	p.table("  ", nil, library)
}

func flowRows(f flows.Listed) [][]styled {
	if f.Error != "" {
		return [][]styled{{cyan(f.Name), red(f.Error)}}
	}
	facts := joined(when(f.Steps > 0, count(f.Steps, "step")+when(len(f.Roles) > 0, " ("+joined(atMost(f.Roles, mostListed)...)+")")),
		when(f.NeedsTask, "needs a task"), when(len(f.Schedule) > 0, "runs "+joined(f.Schedule...)))
	if f.Description == "" || facts == "" {
		return [][]styled{{cyan(f.Name), unstyled(firstLine(f.Description) + facts)}}
	}
	return [][]styled{{cyan(f.Name), unstyled(firstLine(f.Description))}, {unstyled(""), dim(facts)}}
}

// Plan prints what a run would do.
func (p *Printer) Plan(plan *flows.Plan) {
	p.Line("%s %s", bold(plan.Name), dim(plan.Path))
	p.block("  ", plan.Description, unstyled)
	p.Line("")
	p.fieldText("takes", plan.Takes)
	p.fieldText("gives", plan.Gives)
	p.fields("inputs", inputLines(plan.Inputs))
	var promises, readers []string
	for _, promise := range plan.Promises {
		promises = append(promises, promise.Text+when(!promise.Checkable, " (no program can check this)"))
	}
	for _, step := range plan.Order {
		if step.ReadsTask && !strings.Contains(step.Path, "/") {
			readers = append(readers, step.Path)
		}
	}
	p.fieldText("task", when(plan.NeedsTask, "goes to "+cmp.Or(joined(atMost(readers, mostListed)...), "the flow's result")))
	p.fields("promises", promises)
	p.fields("schedule", plan.Schedule)
	p.field("folder", "%s%s", plan.Workdir, when(plan.Worktree, ", in a worktree of it"))
	p.field("cap", "%s", describeCap(plan.Cap))
	p.field("calls", "%s", describeCalls(plan))
	p.fields("needs", plan.Needs)
	p.heading("Steps, in order")
	var rows [][]styled
	for _, step := range plan.Order {
		rows = append(rows, stepRows(step)...)
	}
	p.table("  ", nil, rows)
}

func inputLines(inputs []flows.Input) (lines []string) {
	for _, input := range inputs {
		line := input.Name + " (required)"
		if input.Default != nil {
			line = fmt.Sprintf("%s = %q", input.Name, *input.Default)
		}
		lines = append(lines, line+when(input.Description != "", "\n  "+input.Description))
	}
	return lines
}

func describeCalls(plan *flows.Plan) string {
	switch {
	case plan.MostCalls == nil && len(plan.Unbounded) > 0:
		return "unbounded but for the cap: the items of " + joined(atMost(plan.Unbounded, mostListed)...) + " are known only at run time"
	case plan.MostCalls == nil:
		return "unbounded but for the cap"
	case *plan.MostCalls == 0:
		return "none"
	default:
		return fmt.Sprintf("at most %d, with every retry, repair and send-back", *plan.MostCalls)
	}
}

func stepRows(s flows.PlannedStep) (rows [][]styled) {
	facts := []string{joined(when(len(s.Needs) > 0, "after "+strings.Join(s.Needs, " and ")), when(s.Flow != "", "runs "+s.Flow),
		when(s.Each != "", "for each of "+s.Each), when(s.If != "", "if "+clip(strings.Join(strings.Fields(s.If), " "), 60)))}
	if a := s.Agent; a != nil {
		facts = append(facts,
			a.Provider+", "+cmp.Or(a.Model, "its default model")+when(a.Asked != a.Model, " ("+a.Asked+")"),
			describeGrant(a.Tools, a.ReadOnly, a.Writes, a.Protect, a.Allow))
	}
	facts = append(facts, joined(when(len(s.Gates) > 0, "gates: "+strings.Join(s.Gates, " ")), when(s.OnRedo != "", "sends back to "+s.OnRedo)))
	rows = [][]styled{{cyan(s.Path), dim(string(s.Kind))}}
	for i, fact := range slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }) {
		if i > 0 {
			rows = append(rows, make([]styled, 2))
		}
		rows[i] = append(rows[i], unstyled(fact))
	}
	return rows
}

// Checked prints every problem, and the sum of them.
func (p *Printer) Checked(report diag.Report, source func(file string) string) {
	p.Problems(report.Problems, source)
	if report.OK {
		p.Line("%s", green(report.Summary))
	} else {
		p.Line("%s", red(report.Summary))
	}
}

// Created says what a new flow is made of.
func (p *Printer) Created(c *builder.Created) {
	p.Line("Wrote the flow %s:", bold(c.Name))
	p.block("  ", strings.Join(c.Files, "\n"), unstyled)
	p.next(c.Next)
}
