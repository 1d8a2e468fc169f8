package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"rein/internal/engine/protocol"
	"rein/internal/run/record"
	"rein/internal/step/gate"
	"rein/internal/suite/evidence"
)

// entry is one thing that happened to a step.
type entry struct {
	path    string
	word    styled // such as ok or failed
	facts   string // such as its time and cost
	details []detail
	done    bool // the step has nothing left to do
	waits   bool // it only says that the step waits
}

// detail is a further remark, of any number of lines.
type detail struct {
	label styled
	text  string
}

func (e *entry) add(label styled, text string) {
	if text != "" {
		e.details = append(e.details, detail{label, text})
	}
}

// wholeFlow stands for the empty path, which is the run's own.
const wholeFlow = "the flow"

// excerptLines is how much of a failure is shown as it happens. The record has it all.
const excerptLines = 8

func entryOf(p record.Pass) entry {
	e := entry{path: cmp.Or(p.Path, wholeFlow), word: wordOf(p), facts: factsOf(p)}
	e.done = p.Outcome == protocol.EndDone || p.Outcome == protocol.EndSkipped
	e.waits = p.Outcome == protocol.EndWaiting && p.Tokens == nil && len(p.Notes) == 0
	e.add(unstyled("log"), p.Message)
	if p.Tests != nil && p.Tests.Claim == evidence.Start {
		e.add(unstyled("tests"), p.Tests.String())
	}
	failedGate := false
	for _, g := range p.Gates {
		label := styled{status(g.Status).code, fmt.Sprintf("gate %s %s", g.Gate, g.Status)}
		said := excerpt(g.Detail, excerptLines)
		if g.Status == gate.Passed {
			said = g.Said
		}
		e.details = append(e.details, detail{label, said})
		failedGate = failedGate || g.Status != gate.Passed
	}
	if p.Why != nil && !failedGate && p.Decision == nil {
		e.add(styled{e.word.code, cmp.Or(when(p.SendsBack, "why"), string(*p.Cause))}, excerpt(*p.Why, excerptLines))
	}
	if p.Decision != nil {
		e.add(unstyled("note"), excerpt(p.Decision.Note, excerptLines))
	}
	for _, denied := range p.Denied {
		e.add(yellow("denied"), excerpt(denied, 2))
	}
	for _, note := range p.Notes {
		e.add(yellow("note"), note)
	}
	return e
}

func wordOf(p record.Pass) styled {
	switch d := p.Decision; {
	case p.Phase == protocol.PhaseRevise:
		return yellow("is sent back for a revision")
	case d != nil && d.Approved:
		return green("approved" + when(d.Choice != "", ": "+d.Choice))
	case d != nil:
		return red("rejected")
	case p.Outcome == protocol.Ending(protocol.CauseRedo), p.SendsBack:
		return yellow("sends the work back")
	case p.Outcome == protocol.EndStale:
		return yellow("the files have changed since it judged them")
	default:
		return status(p.Outcome)
	}
}

var phaseNames = map[protocol.Phase]string{
	protocol.PhaseRegate:  "gates only",
	protocol.PhaseConfirm: "files compared",
	protocol.PhaseMerge:   "merging its worktree",
	protocol.PhaseRestore: "putting files back",
	protocol.PhasePublish: "publishing",
	protocol.PhaseFollow:  "following",
	protocol.PhaseSignal:  "signalled",
	protocol.PhaseEdit:    "edited by hand",
	protocol.PhaseAccept:  "done by hand",

	protocol.PhaseTakeover: "taken over by a person",
	protocol.PhaseHandBack: "handed back",
}

func factsOf(p record.Pass) string {
	return joined(
		phaseNames[p.Phase], roundOf(p.Round), when(p.Seconds >= 0.05, lasting(p.Seconds)), costOf(p.Call),
		when(len(p.Changed) > 0, count(len(p.Changed), "file")+" changed"),
	)
}

func roundOf(round int) string { return when(round > 1, fmt.Sprintf("round %d", round)) }

func costOf(c record.Call) string {
	switch {
	case c.Tokens == nil:
		return ""
	case c.Priced == nil:
		return "no price: counted as " + c.Charged.String()
	default:
		return when(!c.Tokens.Counted, "~") + c.Priced.String()
	}
}

// routine reports whether a pass only confirms what has been shown already.
func routine(p record.Pass) bool {
	return p.Outcome == protocol.EndDone && (p.Path == "" || p.Phase == protocol.PhaseConfirm) && len(p.Notes) == 0 &&
		p.Phase != protocol.PhaseRevise
}

// waitEntry announces a wait that no pass of its own tells of.
func waitEntry(w record.Waiting) (entry, bool) {
	switch w.For {
	case protocol.CauseBackoff:
		return entry{path: w.Step, word: yellow("retries in " + lasting(max(time.Until(w.Until).Seconds(), 0)))}, true
	case protocol.CauseSendBacks, protocol.CausePause, protocol.CauseTestChange:
		e := entry{path: w.Step, word: status(protocol.Waiting)}
		e.add(yellow(string(w.For)), w.Question)
		return e, true
	default:
		return entry{}, false
	}
}

// details prints an entry's details, each line after prefix.
func (p *Printer) details(prefix string, e entry) {
	for _, d := range e.details {
		first, rest, _ := strings.Cut(strings.TrimSpace(d.text), "\n")
		p.write(prefix + p.sprintf("%s%s\n", d.label, when(first != "", ": "+first)))
		p.block(prefix+"  ", rest, dim)
	}
}
