package change

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"rein/internal/engine"
	"rein/internal/engine/history"
	"rein/internal/engine/protocol"
	"rein/internal/run/record"
)

// Merged reports whether a pass brought a job's worktree into the folder that it was made from.
func Merged(p engine.Pass, job string) bool {
	return p.Path == job && p.Phase == protocol.PhaseMerge && p.Result.Ending == protocol.EndDone
}

func (r *Reader) ofJob(ctx context.Context, c *Change, part Part, since int) error {
	job, found := r.run.Unit(part.Job)
	if !found {
		return fmt.Errorf("the run has no job %q", part.Job)
	}
	passes := r.passesOf(job.Path)
	switch {
	case len(passes) == 0:
		return nil
	case r.run.WorktreeOwner(job.Path) != job.Path:
		c.Shared = true
		return r.compose(ctx, c, spansOf(r.history(passes[0].Workspace).Own, job.Path, since))
	case r.run.JobsApart():
		return r.ofJobsBranch(ctx, c, job, passes, since)
	default:
		return r.ofJobsMerges(ctx, c, job, passes, part.Landed, since)
	}
}

// ofJobsMerges is the work of a job that is merged from worktrees of its own, and what the last of them still holds.
func (r *Reader) ofJobsMerges(ctx context.Context, c *Change, job engine.Unit, passes []engine.Pass, onlyLanded bool, since int) error {
	var spans []history.Span
	var unmerged trail
	worktree, landed := "", ""
	for _, p := range passes {
		switch {
		case Merged(p, job.Path):
			if p.Seq > since && p.Result.Before != "" && p.Result.After != "" {
				spans = append(spans, history.Span{From: p.Result.Before, To: p.Result.After})
			}
			landed, unmerged = p.Result.After, trail{}
			c.Tip = r.history(worktree).Last
		case isWorktreeOf(p.Workspace, job.Path):
			if p.Workspace != worktree { // It has begun afresh.
				worktree, unmerged = p.Workspace, trail{}
			}
			unmerged.follow(p)
		}
	}
	if job.Status != protocol.OK && (landed == "" || !onlyLanded) {
		if err := r.seeWorktree(ctx, &unmerged, job); err != nil && landed == "" {
			return err
		}
		if unmerged.From != unmerged.To && passes[len(passes)-1].Seq > since {
			spans, c.Tip = append(spans, unmerged.Span), unmerged.To
			c.Notes = append(c.Notes, "This job's latest work has not been merged.")
		}
	}
	return r.compose(ctx, c, spans)
}

// passesOf lists the passes at or beneath a unit, and the deliveries if each job has a branch. They are sorted into
// units once, since a summary asks about every job.
func (r *Reader) passesOf(unit string) (passes []engine.Pass) {
	all := r.run.Passes()
	if r.within == nil {
		r.within = map[string][]int{}
		for i, p := range all {
			if p.Phase.Delivers() && r.run.JobsApart() {
				r.deliveries = append(r.deliveries, i)
			}
			for end := len(p.Path); end > 0; end = strings.LastIndexAny(p.Path[:end], "/[") {
				r.within[p.Path[:end]] = append(r.within[p.Path[:end]], i)
			}
		}
	}
	for _, i := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.within[unit], r.deliveries)))) {
		passes = append(passes, all[i])
	}
	return passes
}

func isWorktreeOf(workspace, job string) bool {
	return workspace == job || strings.HasPrefix(workspace, job+"#")
}

// seeWorktree brings the trail of a failed job up to what its worktree holds now.
func (r *Reader) seeWorktree(ctx context.Context, t *trail, job engine.Unit) error {
	switch {
	case job.Failure == nil:
	case t.From != "":
		t.see(r.snapshot(ctx, job.Failure.Worktree))
	case job.Step.WritesUnseen():
		return fmt.Errorf("job %s is a plain command, which takes no snapshots, so %w", job.Path, ErrUnknown)
	}
	return nil
}

// ofJobsBranch is the work of a job that keeps a branch of its own.
func (r *Reader) ofJobsBranch(ctx context.Context, c *Change, job engine.Unit, passes []engine.Pass, since int) error {
	var t trail
	var worktrees []string
	for _, p := range passes {
		if p.Phase.Delivers() {
			t.deliver(p, job.Path)
		} else if isWorktreeOf(p.Workspace, job.Path) {
			t.follow(p)
			worktrees = append(worktrees, p.Workspace)
		}
	}
	if since == 0 {
		err := r.seeWorktree(ctx, &t, job)
		c.Tip = t.To
		c.add(t.Span)
		return err
	}
	var spans []history.Span
	for _, worktree := range slices.Compact(worktrees) {
		spans = append(spans, spansOf(r.history(worktree).Own, job.Path, since)...)
	}
	return r.compose(ctx, c, spans)
}

// ofBranches is the work of all the finished jobs, when each keeps a branch of its own.
func (r *Reader) ofBranches(ctx context.Context, c *Change, since int) error {
	jobs, err := record.JobsOf(r.run, record.Blobs(r.about.Dir))
	for _, job := range jobs {
		if job.Status != protocol.OK {
			continue
		}
		var own Change
		if err := r.ofJob(ctx, &own, Part{Job: job.Path}, since); err != nil {
			return err
		}
		c.Spans = append(c.Spans, own.Spans...)
	}
	if len(c.Spans) > 1 {
		c.Notes = append(c.Notes, "Each job has a branch of its own, so their changes are given one after another.")
	}
	return err
}
