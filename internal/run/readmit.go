package run

import (
	"cmp"
	"context"

	"rein/internal/meter"
)

// Readmitter has a say when a stopped run goes on. It calls resume with the run's cap, which it may lower from limit
// unless a person has just chosen that. The Ending may be nil.
type Readmitter func(ctx context.Context, run string, limit meter.Money, chosen bool, resume func(meter.Money) error) (Ending, error)

// Ending acts on a run that has stopped, and returns variables for its notification.
type Ending func(context.Context, *Outcome) (variables []string)

// goOn has the host resume the run.
func (s *Session) goOn(ctx context.Context, r Resumption) (err error) {
	if s.readmit == nil {
		return s.prepared.host.Resume(ctx, s, r)
	}
	limit := cmp.Or(r.Event.MaxCost, s.run.Cap().USD)
	s.ending, err = s.readmit(ctx, s.ID, limit, r.Event.MaxCost > 0, func(granted meter.Money) error {
		if granted < limit {
			r.Event.MaxCost = granted
			s.Notice.Remark("its cap is now %s, since no more is left of the daily cap", granted)
		}
		return s.prepared.host.Resume(ctx, s, r)
	})
	return err
}
