package schedule

import (
	"slices"
	"time"

	"rein/internal/engine"
	"rein/internal/meter"
)

// resumable is how long the ledger keeps tracking a run that stopped without succeeding, in case a person resumes it.
const resumable = 7 * 24 * time.Hour

// Standing is a run's status and spending. It is zero for a run that was removed.
type Standing struct {
	Status engine.RunStatus
	Spent  meter.Money
}

// ledger tracks spending against the daily cap. Spending counts on the day when it is first observed, so what a run
// spends after midnight is never charged to the day before.
type ledger struct {
	Day   string      `json:"day,omitempty"`
	Spent meter.Money `json:"spent"`
	Open  []*share    `json:"open"`
}

// share is the part of the daily cap that one slot was given.
type share struct {
	Job    string           `json:"job"`
	At     time.Time        `json:"at"`
	Run    string           `json:"run,omitempty"` // empty until the run is recorded
	Cap    meter.Money      `json:"cap"`
	Spent  meter.Money      `json:"spent"` // in total, over all days
	Status engine.RunStatus `json:"status"`
}

// inFlight reports whether the run can still spend. That includes a parked run, which an approval or a signal can
// continue.
func (s *share) inFlight() bool {
	return s.Status == engine.RunRunning || s.Status == engine.RunParked
}

// settle updates the ledger with the current spending of its runs. It reads the clock after the runs, so that nothing
// is charged to a day earlier than the one on which it was spent.
func (l *ledger) settle(standing func(run string) (Standing, error), clock Clock) (now time.Time, err error) {
	var seen meter.Money
	for _, s := range l.Open {
		if s.Run == "" {
			continue
		}
		run, err := standing(s.Run)
		if err != nil {
			return now, err
		}
		seen += max(run.Spent-s.Spent, 0)
		s.Status, s.Spent = run.Status, max(run.Spent, s.Spent)
	}
	now = clock.Now()
	// The stored day may be tomorrow if another scheduler's time zone is ahead. That must not reset the total.
	if today := now.Format(time.DateOnly); l.Day != today && l.Day != now.AddDate(0, 0, 1).Format(time.DateOnly) {
		l.Day, l.Spent = today, 0
	}
	l.Spent += seen
	l.Open = slices.DeleteFunc(l.Open, func(s *share) bool {
		return s.Status == "" || s.Status == engine.RunOK || !s.inFlight() && now.Sub(s.At) > resumable
	})
	return now, nil
}

// Today is what scheduled runs have spent today, and what those in flight may still spend.
func (s *State) Today(runner Runner, clock Clock) (spent, held meter.Money, err error) {
	_, err = s.Ledger.settle(runner.Standing, clock)
	return s.Ledger.Spent, s.Ledger.held(), err
}

// held is what the runs in flight may still spend.
func (l *ledger) held() (sum meter.Money) {
	for _, s := range l.Open {
		if s.inFlight() {
			sum += max(s.Cap-s.Spent, 0)
		}
	}
	return sum
}

// grant returns the cap for a new run. It skips the slot if less than a tenth of the request is left, because the run
// would probably spend that without finishing.
func (l *ledger) grant(terms Terms) (meter.Money, error) {
	left := max(terms.DailyCap-l.Spent-l.held(), 0)
	if terms.Wants > 0 && left < max(min(terms.Wants, terms.DailyCap)/10, 1) {
		return 0, Skipf(OverCap, "%s is left of the daily cap of %s: %s is spent, and runs in flight hold %s", left, terms.DailyCap, l.Spent, l.held())
	}
	return min(terms.Wants, left), nil
}

// busy returns a Skip if the job has a run in flight in any process.
func (l *ledger) busy(job string) error {
	for _, s := range l.Open {
		switch {
		case s.Job != job || !s.inFlight():
		case s.Run == "":
			return Skipf(Overlap, "its last run is still starting")
		case s.Status == engine.RunParked:
			return Skipf(Parked, "run %s is parked; approve, reject, resume or cancel it", s.Run)
		default:
			return Skipf(Overlap, "run %s is still going", s.Run)
		}
	}
	return nil
}

// starting is a job's share that has no run yet, or nil.
func (l *ledger) starting(job string) *share {
	if i := slices.IndexFunc(l.Open, func(s *share) bool { return s.Job == job && s.Run == "" }); i >= 0 {
		return l.Open[i]
	}
	return nil
}

func (l *ledger) release(gone *share) {
	l.Open = slices.DeleteFunc(l.Open, func(s *share) bool { return s == gone })
}
