package schedulerun

import (
	"context"

	"rein/internal/engine"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/schedule"
)

// Readmit is a run.Readmitter. A job's run that a person sets going again comes under the daily cap, and ends as it
// would have under the scheduler.
func (s *Service) Readmit(ctx context.Context, id string, limit meter.Money, chosen bool, resume func(meter.Money) error) (run.Ending, error) {
	state, err := s.store.Read()
	if err != nil || state.JobOfRun(id) == nil { // A damaged schedule must not stop every resume.
		return nil, resume(limit)
	}
	job := *state.JobOfRun(id)
	runs, err := s.runs.With(s.configOf(job.Launch))
	if err != nil {
		return nil, err
	}
	here, _ := s.runs.Settings() // The resume has checked the settings that it runs on.
	there, _ := runs.Settings()
	terms := schedule.Terms{Wants: limit, DailyCap: lowerDailyCap(here.DailyCap, there.DailyCap)}
	// The resume is recorded under the schedule's lock, so that no slot is given the same money meanwhile.
	err = s.store.Update(ctx, func(state *schedule.State) error {
		granted, err := state.Readmit(&jobRunner{Service: s}, s.clock, id, terms, chosen)
		if err != nil {
			return err
		}
		return resume(granted)
	})
	if err != nil || job.Flow != "" {
		return nil, err
	}
	return func(ctx context.Context, outcome *run.Outcome) []string {
		if outcome.Status == engine.RunOK {
			t, err := turnOf(runs, job)
			if err == nil {
				err = t.moveTickets(context.WithoutCancel(ctx), outcome.Result)
			}
			outcome.Warn(err)
		}
		return addressOf(job)
	}, nil
}
