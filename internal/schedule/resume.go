package schedule

import (
	"fmt"
	"slices"

	"rein/internal/engine"
	"rein/internal/meter"
)

func (l *ledger) shareOf(run string) *share {
	if i := slices.IndexFunc(l.Open, func(s *share) bool { return s.Run == run }); i >= 0 {
		return l.Open[i]
	}
	return nil
}

// JobOfRun returns the job of a scheduled run that may yet go on, or nil.
func (s *State) JobOfRun(run string) *Job {
	if open := s.Ledger.shareOf(run); open != nil {
		return s.Job(open.Job)
	}
	return nil
}

// Readmit gives a run that is about to go on its share of the daily cap again, and returns its cap, which may be lower
// than terms.Wants. If a person has chosen that sum, it stands.
func (s *State) Readmit(runner Runner, clock Clock, run string, terms Terms, chosen bool) (meter.Money, error) {
	_, err := s.Ledger.settle(runner.Standing, clock)
	open, limit := s.Ledger.shareOf(run), terms.Wants
	if err != nil || open == nil {
		return limit, err
	}
	// A flow that costs nothing has no share, and needs none.
	if !chosen && open.Cap == 0 {
		open.Status = engine.RunRunning
		return limit, nil
	}
	if terms.Wants -= open.Spent; !chosen && !open.inFlight() && terms.Wants > 0 {
		more, err := s.Ledger.grant(terms)
		if err != nil {
			return 0, fmt.Errorf("run %s is a scheduled one, and %w; resume it tomorrow, or pass the daily cap with --max-cost", run, err)
		}
		limit = open.Spent + more
	}
	open.Cap, open.Status = limit, engine.RunRunning
	return limit, nil
}
