package engine

import (
	"slices"
	"strings"

	"rein/internal/engine/history"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

// History follows the folder with the given name, which is empty for the run's own.
func (r *Run) History(workspace string) history.Folder { return r.trace(workspace, r.passes) }

func (r *Run) trace(workspace string, passes []Pass) history.Folder {
	tracer := history.From("")
	if workspace == "" {
		tracer = history.From(r.Frame().Origin)
	}
	for _, p := range passes {
		if p.Workspace == workspace {
			tracer.Add(r.visitOf(p))
		}
	}
	return tracer.Folder()
}

// foreignSince lists the spans in which somebody else has changed u's folder since its last pass.
func (r *Run) foreignSince(u *unit) []history.Span {
	earlier := r.trace(u.pass.Workspace, r.passes[:u.endedAt]).Foreign
	return slices.DeleteFunc(r.History(u.pass.Workspace).Foreign, func(s history.Span) bool { return slices.Contains(earlier, s) })
}

func (r *Run) visitOf(p Pass) history.Visit {
	result := p.Result
	visit := history.Visit{Started: p.Started, Ended: p.Ended, Began: result.Began, Before: result.Before, After: result.After}
	didNothing := result.Ending == protocol.EndSkipped || len(result.Outdated) > 0 ||
		result.Before == "" && p.Step != nil && p.Step.Kind == flow.KindAgent
	if u := r.units[p.Path]; p.wrote && !didNothing {
		finished := result.Ending != protocol.EndCutOff && (u == nil || u.status != protocol.Failed)
		visit.Writer = &history.Change{Path: p.Path, Pass: p.Seq, Finished: finished}
		visit.Writer.Shared = p.Step != nil && p.Step.WorksInFolder() && p.Phase != protocol.PhaseMerge
	}
	return visit
}

// recallArrival gives the result of a lost launch what that had brought into its folder.
func (u *unit) recallArrival(result *protocol.Result) {
	if before, after, noted := strings.Cut(u.notes[protocol.NoteArrived], " "); noted {
		result.Before, result.After, u.pass.wrote = before, after, true
		delete(u.notes, protocol.NoteArrived)
	}
}

// ownSince lists the spans in which the run's steps may have changed a folder since the given pass.
func (r *Run) ownSince(workspace string, pass int, except *unit) (spans []history.Span) {
	h := r.History(workspace)
	for _, c := range h.Own {
		if c.Pass > pass {
			spans = append(spans, c.Span)
		}
	}
	open := h.Unseen
	r.root.walk(func(u *unit) {
		if u == except || u.pass == nil || !u.pass.wrote || u.pass.Workspace != workspace {
			return
		}
		if before, after, noted := strings.Cut(u.notes[protocol.NoteArrived], " "); noted && before != "" {
			spans = append(spans, history.Span{From: before, To: after})
		} else if !u.does(flow.KindAgent) || u.phase == protocol.PhaseMerge || u.notes[protocol.NoteBefore] != "" {
			open = true
		}
	})
	if open && h.Last != "" {
		spans = append(spans, history.Span{From: h.Last})
	}
	return spans
}

// Writing reports whether a launch is in flight that can change the run's own folder.
func (r *Run) Writing() bool { return r.workspace("").writers > 0 }

// Lingering reports whether the run is waiting, or has a model at work, so that a person has time to edit files.
func (r *Run) Lingering() bool { return r.payers > 0 || len(r.waiters()) > 0 }

// Worktrees lists the steps' worktrees whose work has yet to be merged. Each is a chain, as Launch.Workspace is.
func (r *Run) Worktrees() (chains [][]string) {
	r.root.walk(func(u *unit) {
		if !u.hasWorktree() || !u.begun || u.settled() && !u.unmerged {
			return
		}
		var chain []string
		for a := range u.ancestry() {
			if a.hasWorktree() {
				chain = slices.Insert(chain, 0, r.worktreeOf(a))
			}
		}
		chains = append(chains, chain)
	})
	return chains
}
