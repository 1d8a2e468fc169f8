package engine

import (
	"fmt"
	"slices"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

// A job is an item of a step with keep_going, unless it is a part of another job. Its failure does not stop the run,
// so the run must account for it.

// Jobs counts jobs. Those that their if skipped are left out.
type Jobs struct {
	Total  int `json:"total"`
	OK     int `json:"ok"`
	Failed int `json:"failed"`
}

// Shortfall says how many jobs are done, or nothing if all are.
func (j Jobs) Shortfall() string {
	if j.OK == j.Total {
		return ""
	}
	text := fmt.Sprintf("%d of %d jobs done", j.OK, j.Total)
	if j.Failed > 0 {
		text += fmt.Sprintf(", %d failed", j.Failed)
	}
	return text
}

func (j Jobs) plus(other Jobs) Jobs {
	return Jobs{Total: j.Total + other.Total, OK: j.OK + other.OK, Failed: j.Failed + other.Failed}
}

func (j Jobs) cameToNothing() bool { return j.Failed > 0 && j.OK == 0 }

// count takes in an item that Total already includes.
func (j *Jobs) count(item *unit) {
	switch item.status {
	case protocol.OK:
		j.OK++
	case protocol.Failed:
		j.Failed++
	case protocol.Skipped:
		j.Total--
	default:
	}
}

// Jobs counts the run's jobs. The journal asks after every event, so it reads no item.
func (r *Run) Jobs() (jobs Jobs) {
	for list := range r.jobLists {
		jobs = jobs.plus(list.tally)
	}
	return jobs
}

func (u *unit) listsJobs() bool {
	for a := range u.ancestry() {
		if a.item != nil && a.step.KeepGoing {
			return false
		}
	}
	return u.listsItems() && u.step.KeepGoing
}

// listsOfJobs returns the units that have listed jobs, in the order of the flow.
func (r *Run) listsOfJobs() (lists []*unit) {
	r.root.walk(func(u *unit) {
		if r.jobLists[u] {
			lists = append(lists, u)
		}
	})
	return lists
}

func noJobDone(list *unit) *protocol.Failure {
	return &protocol.Failure{Cause: protocol.CauseNoJobDone, Message: "every job of step " + list.step.ID + " failed", Path: list.path}
}

// fallsBack reports whether u is a list with no job done, and a later step is there to handle that.
func (r *Run) fallsBack(u *unit) bool {
	return r.rules >= protocol.RulesOfJobs && r.jobLists[u] && u.tally.cameToNothing() && u.hasFallback()
}

// failIfNoJobDone fails a run that has reached its end with no job of some step done. It comes last, so that the steps
// which report on the jobs have run. A step in a sub-flow is judged by all the times that it ran.
func (r *Run) failIfNoJobDone() {
	if r.rules < protocol.RulesOfJobs || r.root.halt != nil {
		return
	}
	lists, byStep := r.listsOfJobs(), map[*flow.Step]Jobs{}
	for _, list := range lists {
		byStep[list.step] = byStep[list.step].plus(list.tally)
	}
	for _, list := range lists {
		if list.status == protocol.OK && list.mayRetry() && byStep[list.step].cameToNothing() {
			r.root.status, r.root.halt = protocol.Running, noJobDone(list)
			return
		}
	}
}

// mayRetry reports whether a list has failed jobs, and is not inside a step that the run has given up and gone past.
func (u *unit) mayRetry() bool {
	for a := range u.ancestry() {
		if a.givenUp() {
			return false
		}
	}
	return u.tally.Failed > 0
}

// HasJobsToRetry reports whether a resume of the failed jobs would find any.
func (r *Run) HasJobsToRetry() bool { return slices.ContainsFunc(r.listsOfJobs(), (*unit).mayRetry) }

// retryJobs puts back the failed jobs and the steps after them. Files stay as they are.
func (r *Run) retryJobs() {
	for _, list := range r.listsOfJobs() {
		if !list.mayRetry() { // An earlier list may have put it back too.
			continue
		}
		for a := range list.ancestry() {
			if a.hasWorktree() && a.status == protocol.OK { // That worktree has been merged, and is gone.
				r.remember(a).worktrees++
			}
		}
		failed := slices.DeleteFunc(slices.Clone(list.items), func(job *unit) bool { return job.status != protocol.Failed })
		r.resetAll(r.reopenAbove(failed[0]))
		for _, job := range failed {
			if job.phase == protocol.PhaseMerge { // Its work is done and paid for, so the merge is tried first.
				job.handled = false
				continue
			}
			r.reset(job)
			job.tries = list.triesOfItems()
		}
	}
}
