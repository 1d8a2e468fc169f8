package schedule

import "context"

// StartNow gives a job a slot of its own at this moment, whether or not it is enabled. The slot comes under the daily
// cap and cannot overlap another, and the job's times stay as they were. choose gives a job that is in the state, or a
// copy of one with other options.
func (s *Scheduler) StartNow(ctx context.Context, choose func(*State) (*Job, error)) (Run, error) {
	var c claim
	err := s.Store.Update(ctx, func(state *State) error {
		now, err := state.Ledger.settle(s.Runner.Standing, s.Clock)
		if err != nil {
			return err
		}
		job, err := choose(state)
		if err != nil {
			return err
		}
		if err := s.dropAbandoned(state, state.Job(job.ID)); err != nil {
			return err
		}
		c = claim{job: job, slot: Slot{Job: job.ID, At: now}}
		return s.admit(&state.Ledger, &c, now)
	})
	if err != nil {
		if c.lock != nil { // the claim was not stored
			c.lock.Close()
		}
		return Run{}, err
	}
	return s.begin(ctx, c)
}
