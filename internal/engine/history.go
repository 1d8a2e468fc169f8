package engine

import (
	"slices"
	"strings"
	"time"

	"rein/internal/flow"
)

// History is how one of a run's folders went from snapshot to snapshot, and whose doing each change was.
// A plain command takes no snapshots, so all that changed between those on either side of it counts as its own.
type History struct {
	Own     []Change // oldest first
	Foreign []Span   // what changed while no step could write; the last of them reaches to the present
	Last    string   // the latest snapshot; empty if there is none
}

// Change is what a step did to its folder.
type Change struct {
	Span
	Path     string
	Pass     int
	Finished bool // the step has not failed, and was not cut off
}

// History follows the folder with the given name, which is empty for the run's own.
func (r *Run) History(workspace string) History {
	h := r.trace(workspace)
	if h.Last != "" && h.unseen == nil {
		h.Foreign = append(h.Foreign, Span{From: h.Last})
	}
	return h.History
}

func (r *Run) trace(workspace string) (h historian) {
	if workspace == "" {
		h.Last = r.root.child.frame.Origin
	}
	for _, p := range r.passes {
		if p.Workspace == workspace {
			u := r.units[p.Path]
			h.add(p, p.Result.Ending != EndCutOff && (u == nil || u.status != Failed))
		}
	}
	return h
}

type historian struct {
	History
	unseen *Change   // of a step that has written since Last
	ended  time.Time // when the pass that took Last ended
}

func (h *historian) add(p Pass, finished bool) {
	result := p.Result
	if !p.Started.Before(h.ended) { // Otherwise it began before the last snapshot was taken.
		h.see(result.Began)
	}
	h.see(result.Before)
	didNothing := result.Ending == EndSkipped || len(result.Outdated) > 0 ||
		result.Before == "" && p.Step != nil && p.Step.Kind == flow.KindAgent
	if p.wrote && !didNothing {
		h.unseen = &Change{Path: p.Path, Pass: p.Seq, Finished: finished}
	}
	if h.see(result.After); result.After != "" {
		h.ended = p.Ended
	}
}

func (h *historian) see(tree string) {
	if tree == "" {
		return
	}
	switch span := (Span{From: h.Last, To: tree}); {
	case h.Last == "" || h.Last == tree:
	case h.unseen != nil:
		h.unseen.Span = span
		h.Own = append(h.Own, *h.unseen)
	default:
		h.Foreign = append(h.Foreign, span)
	}
	h.Last, h.unseen = tree, nil
}

// recallArrival gives the result of a lost launch what that had brought into its folder.
func (u *unit) recallArrival(result *Result) {
	if before, after, noted := strings.Cut(u.notes[NoteArrived], " "); noted {
		result.Before, result.After, u.pass.wrote = before, after, true
		delete(u.notes, NoteArrived)
	}
}

// ownSince lists the spans in which the run's steps may have changed a folder since the given pass.
func (r *Run) ownSince(workspace string, pass int, except *unit) (spans []Span) {
	h := r.trace(workspace)
	for _, c := range h.Own {
		if c.Pass > pass {
			spans = append(spans, c.Span)
		}
	}
	open := h.unseen != nil
	r.root.walk(func(u *unit) {
		if u == except || u.pass == nil || !u.pass.wrote || u.pass.Workspace != workspace {
			return
		}
		if before, after, noted := strings.Cut(u.notes[NoteArrived], " "); noted && before != "" {
			spans = append(spans, Span{From: before, To: after})
		} else if !u.does(flow.KindAgent) || u.phase == PhaseMerge || u.notes[NoteBefore] != "" {
			open = true
		}
	})
	if open && h.Last != "" {
		spans = append(spans, Span{From: h.Last})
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
