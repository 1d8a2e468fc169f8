package engine

import (
	"slices"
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
	var h historian
	if workspace == "" {
		h.Last = r.root.child.frame.Origin
	}
	for _, p := range r.passes {
		if p.Workspace == workspace {
			u := r.units[p.Path]
			h.add(p, p.Result.Ending != EndCutOff && (u == nil || u.status != Failed))
		}
	}
	if h.Last != "" && h.unseen == nil {
		h.Foreign = append(h.Foreign, Span{From: h.Last})
	}
	return h.History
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
