package schedule

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"rein/internal/engine"
)

// claim is a slot that this process has taken, so that no other scheduler will. If the slot is to run, the claim holds
// its job's lock.
type claim struct {
	job  *Job
	slot Slot
	lock *flock.Flock
}

// claimDue claims the due slot of each enabled job, and either admits it or skips it.
func (s *Scheduler) claimDue(state *State) (claims []claim, err error) {
	now, err := state.Ledger.settle(s.Runner.Standing, s.Clock)
	if err != nil {
		return nil, err
	}
	for _, job := range longestIdleFirst(state.Jobs) {
		if err := s.dropAbandoned(state, job); err != nil {
			return claims, err
		}
		if !job.Enabled {
			continue
		}
		job.Retime(s.Runner.Times(*job), now.Add(-longestSleep))
		at, err := job.due(now)
		if err != nil { // the line was valid when stored, so this machine must lack its time zone
			at, job.Enabled = now, false
		} else if at.IsZero() {
			continue
		}
		job.Cursor = now
		c := claim{job: job, slot: Slot{Job: job.ID, At: at}}
		if err == nil {
			err = s.admit(&state.Ledger, &c, now)
		}
		if err != nil {
			c.slot = job.skip(c.slot, err)
		}
		claims = append(claims, c)
	}
	return claims, nil
}

// longestIdleFirst keeps one job from always getting the last of the daily cap.
func longestIdleFirst(jobs []*Job) []*Job {
	return slices.SortedStableFunc(slices.Values(jobs), func(a, b *Job) int {
		return cmp.Or(a.LastRun, &Slot{}).At.Compare(cmp.Or(b.LastRun, &Slot{}).At)
	})
}

// admit takes the job's lock and reserves a share of the daily cap for a claim. Its error says why the slot is skipped.
func (s *Scheduler) admit(account *ledger, c *claim, now time.Time) error {
	if now.Sub(c.slot.At) > grace {
		return Skipf(Missed, "no scheduler was running within an hour of it")
	}
	if err := account.busy(c.job.ID); err != nil {
		return err
	}
	terms, err := s.Runner.Terms(*c.job, c.slot.At)
	if err != nil {
		return err
	}
	if c.slot.Cap, err = account.grant(terms); err != nil {
		return err
	}
	if c.lock, err = s.Store.hold(c.job.ID); c.lock == nil {
		return cmp.Or[error](err, Skipf(Overlap, "its last run is still ending"))
	}
	account.Open = append(account.Open, &share{Job: c.job.ID, At: c.slot.At, Cap: c.slot.Cap, Status: engine.RunRunning})
	return nil
}

// dropAbandoned releases the share of a scheduler that died after claiming a slot but before starting its run.
func (s *Scheduler) dropAbandoned(state *State, job *Job) error {
	starting := state.Ledger.starting(job.ID)
	if starting == nil {
		return nil
	}
	lock, err := s.Store.hold(job.ID)
	if lock == nil {
		return err
	}
	state.Ledger.release(starting)
	job.skip(Slot{Job: job.ID, At: starting.At}, errors.New("the scheduler stopped before the run began"))
	return lock.Close()
}

func (j *Job) skip(slot Slot, why error) Slot {
	slot.Skipped, slot.Detail, slot.Cap = NotStarted, why.Error(), 0
	if skip, ok := errors.AsType[*Skip](why); ok {
		slot.Skipped = skip.Reason
	}
	if slot.Skipped == Gone {
		j.Enabled = false
	}
	j.LastSkip = &slot
	return slot
}

// record stores the run that a claim led to, or why there is none.
func (c *claim) record(state *State, failure error) error {
	job, starting := state.Job(c.job.ID), state.Ledger.starting(c.job.ID)
	switch {
	case job == nil || starting == nil:
		return errors.New("the schedule was replaced while a run was starting")
	case failure != nil:
		state.Ledger.release(starting)
		c.slot = job.skip(c.slot, failure)
	default:
		starting.Run, job.LastRun = c.slot.Run, new(c.slot)
	}
	return nil
}
