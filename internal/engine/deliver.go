package engine

import (
	"errors"
	"slices"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

// courier is the state of a run's delivery.
type courier struct {
	asked  *protocol.Delivery
	due    protocol.Phase // empty when nothing is
	rounds int            // that following has used
	bases  map[string]string
	after  protocol.Phase // the phase in which the flow ended
}

// Delivery is what has been asked for, or nil.
func (r *Run) Delivery() *protocol.Delivery { return r.courier.asked }

// JobsApart reports whether each job keeps a branch of its own.
func (r *Run) JobsApart() bool { return r.jobsApart }

// keepsBranch reports whether u is such a job, whose worktree is never merged.
func (r *Run) keepsBranch(u *unit) bool { return r.jobsApart && u.hasWorktree() && r.isJob(u) }

// deliverNow publishes the work of a stopped run as it stands, and carries nothing else on.
func (r *Run) deliverNow(d *protocol.Delivery) error {
	switch {
	case r.status == RunRunning:
		return errors.New("the run is still running")
	case d.Follow && !r.root.settled():
		return errors.New("only finished work can be followed, and this run has stopped short; resume it first")
	}
	r.status, r.crashed = RunRunning, false
	r.courier.asked, r.courier.rounds = d, 0
	r.deliverAgain()
	r.launchDelivery()
	return nil
}

// deliverAgain has a delivery that was asked for begin anew when the flow has ended. Publishing can be repeated.
func (r *Run) deliverAgain() {
	c := &r.courier
	if c.asked == nil {
		return
	}
	c.due = protocol.PhasePublish
	if !r.root.settled() {
		return
	}
	if r.root.halt != nil && r.root.halt.Cause == protocol.CauseNotGreen {
		c.rounds = 0
	}
	r.root.halt = nil // It can only have been the delivery that stopped.
}

// deliveryDue reports whether the flow, which has ended, leaves work to deliver. Work that failed is still worth
// a draft, unless somebody has said no to it, or has yet to say yes.
func (r *Run) deliveryDue() bool {
	why := r.root.halt
	if r.courier.due == "" || why == nil {
		return r.courier.due != ""
	}
	withheld := []protocol.Cause{
		protocol.CauseRejected, protocol.CauseFence, protocol.CausePreflight, protocol.CauseCancelled, protocol.CauseInterrupted,
	}
	return !slices.Contains(withheld, why.Cause) && !r.flow.AnyStep(func(step *flow.Step) bool {
		return step.Kind == flow.KindApprove || step.Pause != ""
	})
}

func (r *Run) launchDelivery() {
	status := r.root.status
	r.courier.after, r.root.phase = r.root.phase, r.courier.due
	r.launch(r.root)
	r.root.status = status
	r.commands[len(r.commands)-1].Launch.Errand = r.errand()
}

func (r *Run) errand() *protocol.Errand {
	c := r.courier
	e := &protocol.Errand{Delivery: *c.asked, RoundsLeft: c.asked.Rounds - c.rounds, Revisions: len(r.revisions)}
	e.Result = r.root.output.Text
	if !r.root.settled() {
		e.Why = r.stoppedShort()
	}
	if e.Why != nil && e.Why.Cause == protocol.CauseRefused && e.Result.Len() == 0 {
		e.Result = r.units[e.Why.Path].output.Text
	}
	if !r.jobsApart {
		e.Branches = []protocol.Branch{{Evidence: r.root.latestEvidence(), Why: e.Why}}
	}
	var jobs []*unit
	for _, list := range r.listsOfJobs() {
		jobs = append(jobs, list.items...)
	}
	slices.SortStableFunc(jobs, func(a, b *unit) int { return a.endedAt - b.endedAt })
	for _, job := range jobs {
		b := protocol.Branch{Job: job.path, Item: job.item.Value, Evidence: job.evidencePassedOn(), Why: job.failure}
		switch {
		case r.keepsBranch(job) && (job.status == protocol.OK || job.status == protocol.Failed):
			b.Chain = []string{r.worktreeOf(job)}
			e.Branches = append(e.Branches, b)
		case job.status == protocol.OK:
			e.Jobs = append(e.Jobs, b)
		}
	}
	return e
}

func (r *Run) stoppedShort() *protocol.Failure {
	if r.root.halt != nil {
		return r.root.halt
	}
	return r.whyParked()
}

// delivered acts on the end of a delivery's launch.
func (r *Run) delivered(result *protocol.Result) {
	c, phase := &r.courier, r.root.phase
	r.root.phase = c.after
	var outcome protocol.Delivered
	if result.Delivered != nil {
		outcome = *result.Delivered
	}
	for job, tree := range outcome.Bases {
		if c.bases == nil {
			c.bases = map[string]string{}
		}
		c.bases[job] = tree
	}
	stopped := c.due == ""
	if c.due = ""; result.Ending == protocol.EndCutOff && !stopped { // Its worker has gone, and another must begin again.
		c.due = protocol.PhasePublish
	}
	if !r.root.settled() { // It was a draft of work that stopped short, and the run stays as it stood.
		return
	}
	// Revisions count however the launch has ended, since it has marked their comments as read.
	if len(outcome.Revisions) > 0 {
		if c.due = ""; r.reviseForForge(outcome.Revisions) && !stopped {
			c.due = protocol.PhasePublish
			r.reopen(r.root)
		}
		return
	}
	if result.Ending == protocol.EndFailed {
		r.haltOnly(r.root, result.Failure)
	}
	if result.Ending != protocol.EndDone || stopped {
		return
	}
	if outcome.Again {
		c.due = protocol.PhasePublish
	} else if phase == protocol.PhasePublish && c.asked.Follow {
		c.due = protocol.PhaseFollow
	}
}

func (r *Run) reviseForForge(revisions []protocol.Revision) (revised bool) {
	for _, revision := range revisions {
		if err := r.mayRevise(revision); err != nil {
			r.haltOnly(r.root, &protocol.Failure{Cause: protocol.CauseNotGreen, Message: "the pull request needs more work, and " + err.Error()})
			return false
		}
	}
	for _, revision := range revisions {
		r.revise(revision)
	}
	r.courier.rounds++
	return true
}

// baseOf is the tree that u's work is compared with, if the base of its branch has moved since the run began.
func (r *Run) baseOf(u *unit) string {
	for a := range u.ancestry() {
		if a.hasWorktree() {
			return r.courier.bases[a.path]
		}
	}
	return r.courier.bases[""]
}
