package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/run"
	"rein/internal/run/record"
	"rein/internal/step/gate"
	"rein/internal/suite/evidence"
)

// mostListed keeps a long list from burying a summary. `rein show` has it all.
const mostListed = 10

// Outcome sums up a run that has stopped. It does not repeat the questions that
// were asked in place, which are given by their record.Waiting.Asking.
func (p *Printer) Outcome(o *run.Outcome, passes []record.Pass, asked map[int]bool) {
	p.questions(o.ID, slices.DeleteFunc(slices.Clone(o.Waiting), func(w record.Waiting) bool { return asked[w.Asking] }), mostListed)
	p.Line("")
	p.headline(o.Report)
	p.summary(o.Report, passes)
	p.fields("warning", o.Warnings)
	p.next(o.Next)
	if o.Result != nil && o.Result.Len() > 0 {
		p.Line("")
	}
}

// Standing says what was done to a run that this process does not drive.
func (p *Printer) Standing(done string, r *record.Report) {
	p.Line("%s. Run %s is %s%s.", done, r.ID, status(r.Status), when(r.Status == engine.RunRunning, " in another process"))
	p.next(r.Next)
}

func (p *Printer) headline(r *record.Report) {
	word := status(r.Status)
	word.code = "1;" + word.code
	why := ""
	if r.Cause != nil && string(*r.Cause) != string(r.Status) {
		why = ": " + string(*r.Cause)
	}
	p.Line("%s %s%s%s %s", bold(r.Flow), word, when(r.At != "", " at "+r.At), why, dim("after "+lasting(r.Updated.Sub(r.Started).Seconds())))
}

func (p *Printer) summary(r *record.Report, passes []record.Pass) {
	if len(r.Waiting) == 0 || r.Status != engine.RunParked {
		p.fieldText("why", excerpt(r.Message, 2*excerptLines))
	}
	if jobs := r.Jobs.Shortfall(); jobs != "" {
		p.field("jobs", "%s", yellow(jobs))
	}
	p.gates(passes)
	p.tests(r.Tests)
	label := "promises"
	for _, promise := range r.Promises {
		p.field(label, "%s: %s%s", status(promise.Status), promise.Text,
			dim(when(promise.Status != gate.Kept && promise.Detail != "", " ("+clip(firstLine(promise.Detail), 200)+")")))
		label = ""
	}
	p.fields("failed", atMost(failures(r), mostListed))
	p.bill(r)
	if r.Branch != nil {
		p.field("branch", "%s", *r.Branch)
	}
	p.fieldText("warning", r.Unsigned)
	p.pullRequests(r)
	p.field("record", "%s", r.Dir)
}

func (p *Printer) pullRequests(r *record.Report) {
	label := "proposed"
	for _, pull := range r.PullRequests {
		facts := joined(pull.Job, pull.State, when(pull.Draft, "a draft"), when(pull.Green, "green"))
		p.field(label, "%s %s", cyan(pull.URL), dim("("+facts+")"))
		for _, doubt := range pull.Doubts {
			p.field("", "  %s", yellow(doubt))
		}
		label = ""
	}
}

// gates sums up each step's latest judgement.
func (p *Printer) gates(passes []record.Pass) {
	latest := map[string]int{}
	for i, pass := range passes {
		if len(pass.Gates) > 0 {
			latest[pass.Path] = i
		}
	}
	names := map[gate.Status][]string{}
	for i, pass := range passes {
		for _, g := range pass.Gates {
			if latest[pass.Path] == i {
				names[g.Status] = append(names[g.Status], fmt.Sprintf("%s (%s)", cmp.Or(pass.Path, wholeFlow), g.Gate))
			}
		}
	}
	label := "gates"
	for _, s := range []gate.Status{gate.Passed, gate.Failed, gate.Broken} {
		if len(names[s]) > 0 {
			p.field(label, "%d %s: %s", len(names[s]), status(s), joined(atMost(names[s], mostListed/2)...))
			label = ""
		}
	}
}

// tests sums up what the project's tests showed.
func (p *Printer) tests(s *evidence.Summary) {
	if s == nil {
		return
	}
	p.field("tests", "%s", s.Headline())
	for _, section := range s.Sections() {
		for _, name := range atMost(section.Names, mostListed) {
			p.field("", "%s %s", dim(section.Label+":"), name)
		}
	}
}

// failures lists the failed steps and items that the run's own message leaves out.
func failures(r *record.Report) (failed []string) {
	for _, step := range r.Steps {
		if step.Status == protocol.Failed && (step.Item != nil || step.Error != r.Message) {
			failed = append(failed, step.Path+": "+clip(cmp.Or(firstLine(step.Error), string(step.Cause)), 200))
		}
	}
	return failed
}

func atMost(list []string, n int) []string {
	if len(list) <= n {
		return list
	}
	return append(list[:n:n], fmt.Sprintf("and %d more", len(list)-n))
}

func (p *Printer) bill(r *record.Report) {
	s := r.Spend
	if s.Calls == 0 && s.USD == 0 {
		p.field("cost", "nothing: no model was called")
		return
	}
	p.field("cost", "%s of %s%s", bold(s.Cost()), r.MaxCost, when(r.Fake, ", pretended: this run is fake"))
	p.field("", "%s", dim(joined(count(s.Calls, "call"), tokens(s.InputTokens, s.OutputTokens), when(s.Estimated, "~ marks an estimate"))))
	if s.ProviderUSD != nil {
		p.field("", "%s", dim("the provider's own figure is "+s.ProviderUSD.String()))
	}
}

func tokens(in, out int64) string { return fmt.Sprintf("%d tokens in, %d out", in, out) }

func (p *Printer) next(suggestions []record.Suggestion) {
	if len(suggestions) > 0 {
		p.Line("")
	}
	for _, s := range suggestions {
		p.Line("To %s:", s.To)
		p.Line("  %s", cyan(s.Command))
	}
}

// questions prints what the waiting steps wait for. A diff that several share is shown once.
func (p *Printer) questions(run string, waiting []record.Waiting, most int) {
	shown := map[string]bool{}
	for _, w := range waiting[:min(len(waiting), most)] {
		if shown[w.Diff] {
			w.Diff = ""
		}
		shown[w.Diff] = true
		p.question(w)
	}
	if more := len(waiting) - most; more > 0 {
		p.Line("\nAnd %d more, which `rein show %s` lists.", more, run)
	}
}

func (p *Printer) question(w record.Waiting) {
	question := cmp.Or(w.Question, when(w.Event != "", "the event "+w.Event), string(w.For))
	first, rest, _ := strings.Cut(strings.TrimSpace(question), "\n")
	p.Line("\n%s %s", yellow(w.Step+" waits:"), bold(first))
	p.block("  ", rest, bold)
	p.block("  ", w.Notice, yellow)
	if !w.Until.IsZero() {
		p.Line("  until %s", moment(w.Until))
	}
	if len(w.Choices) > 0 {
		p.Line("  choices: %s", strings.Join(w.Choices, ", "))
	}
	p.block(p.sprintf("  %s ", dim("│")), beginning(w.Show), unstyled)
	if w.Diff != "" {
		p.Line("")
		p.block("  ", w.Diff, diffLine)
	}
}
