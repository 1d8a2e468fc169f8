package engine

import (
	"slices"
	"strings"

	"rein/internal/engine/history"
	"rein/internal/engine/protocol"
)

// rewind resets u and everything after it, and schedules the restoring of their files.
func (r *Run) rewind(u *unit) {
	var undone []string
	rework := u.rework
	for _, d := range r.putBack(u) {
		undone = append(undone, d.path)
	}
	u.rework = rework
	r.restore = r.restoreFor(undone)
}

// putBack resets u and what follows it, in its own flow and in those above, and
// reopens the units that hold it. It returns the units that it reset.
func (r *Run) putBack(u *unit) (undone []*unit) {
	for a := range u.parent.ancestry() {
		// An ancestor whose worktree is gone, or whose steps were abandoned, must be run again as a whole.
		if a.settled() && a.hasWorktree() && !r.keepsBranch(a) || a.givenUp() {
			u = a
		}
	}
	undone = append([]*unit{u}, r.reopenAbove(u)...)
	r.resetAll(undone)
	return undone
}

// reopenAbove reopens the units that hold u, and returns those that follow it or them.
func (r *Run) reopenAbove(u *unit) (later []*unit) {
	for a := range u.ancestry() {
		if a != u {
			r.withdrawObjections(a)
			a.standDown()
			a.status, a.handled, a.unmerged, a.failure, a.output = protocol.Running, false, false, nil, protocol.Output{}
		}
		if a == r.root || a.item != nil {
			continue
		}
		for _, i := range a.scope.Descendants(a.index) {
			later = append(later, a.scope.units[i])
		}
	}
	return later
}

func (r *Run) resetAll(units []*unit) {
	for _, u := range units {
		r.withdrawObjections(u)
	}
	for _, u := range units {
		r.reset(u)
	}
}

// restoreFor finds the tree that the first of the undone steps saw, and the spans
// in which they changed files. A plain command takes no snapshots, so its changes
// are those between the snapshots on either side of it.
func (r *Run) restoreFor(undone []string) *protocol.Restore {
	isUndone := func(path string) bool {
		return slices.ContainsFunc(undone, func(u string) bool {
			rest, ok := strings.CutPrefix(path, u)
			return ok && (rest == "" || rest[0] == '/' || rest[0] == '[')
		})
	}
	t := timeline{last: r.root.child.frame.Origin}
	for _, p := range r.passes[r.firstPassOf(undone[0]):] {
		if p.Workspace == "" {
			t.add(p, p.Step != nil && isUndone(p.Path))
		}
	}
	t.see("")
	if t.Tree == "" || len(t.Spans) == 0 {
		return nil
	}
	return &t.Restore
}

// firstPassOf returns where to start reading history for a step: at the last
// snapshot that was taken before it first ran.
func (r *Run) firstPassOf(path string) int {
	start := 0
	for i, p := range r.passes {
		if p.Path == path {
			break
		}
		if p.Workspace == "" && (p.Result.After != "" || p.Phase == protocol.PhaseBaseline) {
			start = i
		}
	}
	return start
}

// timeline follows the work folder's snapshots in the order in which they were taken.
type timeline struct {
	protocol.Restore
	last         string
	ours, theirs bool // an undone step, or a kept one, has written since the last snapshot
}

func (t *timeline) add(p Pass, undone bool) {
	if p.Result.Began != "" {
		t.see(p.Result.Began)
	}
	if p.Result.Before != "" {
		t.see(p.Result.Before)
	}
	if undone && t.Tree == "" && !t.theirs {
		t.Tree = t.last
	}
	if p.wrote {
		t.ours, t.theirs = t.ours || undone, t.theirs || !undone
	}
	if p.Result.After != "" {
		t.see(p.Result.After)
	}
}

func (t *timeline) see(tree string) {
	if t.ours && t.Tree != "" && t.last != "" && t.last != tree {
		t.Spans = append(t.Spans, history.Span{From: t.last, To: tree})
	}
	t.last, t.ours, t.theirs = tree, false, false
}
