package engine

import (
	"errors"
	"slices"

	"rein/internal/flow"
)

// Delivery asks for a run's work to go to a forge when its flow has ended. It takes two more phases of the run itself:
// PhasePublish, and then PhaseFollow, which may ask for revisions.
type Delivery struct {
	Base   string `json:"base,omitempty"`   // the branch that the work is proposed for
	Remote string `json:"remote,omitempty"` // the repository's address, with no credential, for a host that has no checkout
	Follow bool   `json:"follow,omitempty"` // wait for checks and reviews, and answer them
	Rounds int    `json:"rounds,omitempty"` // how often following may send the work back
}

// Errand is what a launch of PhasePublish or PhaseFollow is to do.
type Errand struct {
	Delivery
	RoundsLeft int      `json:"rounds_left"`
	Revisions  int      `json:"revisions,omitempty"` // so far
	Branches   []Branch `json:"branches"`
	Result     Ref      `json:"result,omitzero"`
	// Jobs are those whose work is on the run's own branch, in the order in which it came there.
	Jobs []Branch `json:"jobs,omitempty"`
	Why  *Failure `json:"why,omitempty"` // the flow did not end well
}

// Branch is the work of the run, or of one job.
type Branch struct {
	Job      string   `json:"job,omitempty"`
	Item     Ref      `json:"item,omitzero"`
	Chain    []string `json:"chain,omitempty"` // of its worktree, as in Launch.Workspace
	Evidence Ref      `json:"evidence,omitzero"`
	Why      *Failure `json:"why,omitempty"` // it is not done
}

// Delivered is what came of such a launch, besides its ending.
type Delivered struct {
	// Bases has the tree of each base that has moved, by Branch.Job. Tests compare later work with that.
	Bases     map[string]string `json:"bases,omitempty"`
	Revisions []Revision        `json:"revisions,omitempty"`
	Again     bool              `json:"again,omitempty"` // a branch has moved, and must be published again
}

// courier is the state of a run's delivery.
type courier struct {
	asked  *Delivery
	due    Phase // empty when nothing is
	rounds int   // that following has used
	bases  map[string]string
	after  Phase // the phase in which the flow ended
}

// Delivers reports whether the phase is one of a delivery.
func (p Phase) Delivers() bool { return p == PhasePublish || p == PhaseFollow }

// Delivery is what has been asked for, or nil.
func (r *Run) Delivery() *Delivery { return r.courier.asked }

// JobsApart reports whether each job keeps a branch of its own.
func (r *Run) JobsApart() bool { return r.jobsApart }

// keepsBranch reports whether u is such a job, whose worktree is never merged.
func (r *Run) keepsBranch(u *unit) bool { return r.jobsApart && u.hasWorktree() && r.isJob(u) }

// deliverNow publishes the work of a stopped run as it stands, and carries nothing else on.
func (r *Run) deliverNow(d *Delivery) error {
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
	c.due = PhasePublish
	if !r.root.settled() {
		return
	}
	if r.root.halt != nil && r.root.halt.Cause == CauseNotGreen {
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
	withheld := []Cause{CauseRejected, CauseFence, CausePreflight, CauseCancelled, CauseInterrupted}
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

func (r *Run) errand() *Errand {
	c := r.courier
	e := &Errand{Delivery: *c.asked, RoundsLeft: c.asked.Rounds - c.rounds, Revisions: len(r.revisions)}
	e.Result = r.root.output.Text
	if !r.root.settled() {
		e.Why = r.stoppedShort()
	}
	if e.Why != nil && e.Why.Cause == CauseRefused && e.Result.Len() == 0 {
		e.Result = r.units[e.Why.Path].output.Text
	}
	if !r.jobsApart {
		e.Branches = []Branch{{Evidence: r.root.latestEvidence(), Why: e.Why}}
	}
	var jobs []*unit
	for _, list := range r.listsOfJobs() {
		jobs = append(jobs, list.items...)
	}
	slices.SortStableFunc(jobs, func(a, b *unit) int { return a.endedAt - b.endedAt })
	for _, job := range jobs {
		b := Branch{Job: job.path, Item: job.item.Value, Evidence: job.evidencePassedOn(), Why: job.failure}
		switch {
		case r.keepsBranch(job) && (job.status == OK || job.status == Failed):
			b.Chain = []string{r.worktreeOf(job)}
			e.Branches = append(e.Branches, b)
		case job.status == OK:
			e.Jobs = append(e.Jobs, b)
		}
	}
	return e
}

func (r *Run) stoppedShort() *Failure {
	if r.root.halt != nil {
		return r.root.halt
	}
	return r.whyParked()
}

// delivered acts on the end of a delivery's launch.
func (r *Run) delivered(result *Result) {
	c, phase := &r.courier, r.root.phase
	r.root.phase = c.after
	var outcome Delivered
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
	if c.due = ""; result.Ending == EndCutOff && !stopped { // Its worker has gone, and another must begin again.
		c.due = PhasePublish
	}
	if !r.root.settled() { // It was a draft of work that stopped short, and the run stays as it stood.
		return
	}
	// Revisions count however the launch has ended, since it has marked their comments as read.
	if len(outcome.Revisions) > 0 {
		if c.due = ""; r.reviseForForge(outcome.Revisions) && !stopped {
			c.due = PhasePublish
			r.reopen(r.root)
		}
		return
	}
	if result.Ending == EndFailed {
		r.haltOnly(r.root, result.Failure)
	}
	if result.Ending != EndDone || stopped {
		return
	}
	if outcome.Again {
		c.due = PhasePublish
	} else if phase == PhasePublish && c.asked.Follow {
		c.due = PhaseFollow
	}
}

func (r *Run) reviseForForge(revisions []Revision) (revised bool) {
	for _, revision := range revisions {
		if err := r.mayRevise(revision); err != nil {
			r.haltOnly(r.root, &Failure{Cause: CauseNotGreen, Message: "the pull request needs more work, and " + err.Error()})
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
