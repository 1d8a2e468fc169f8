package eval

import (
	"context"
	"fmt"
	"os"

	"rein/internal/engine"
	"rein/internal/run"
	"rein/internal/run/record"
)

// player drives a trial's run, and answers for the person, until the run can go no further.
type player struct {
	Trial
	runs  *run.Service
	turns map[string]int // how often each step has been answered
}

func (p *player) play(ctx context.Context) error {
	p.turns = map[string]int{}
	open := p.begin
	if p.Run != "" {
		open = p.carryOn
	}
	session, err := open(ctx)
	for err == nil && session != nil {
		var outcome *run.Outcome
		if outcome, err = session.Drive(ctx, p.Observer); err != nil || outcome.Status != engine.RunParked {
			break
		}
		session, err = p.answer(ctx, outcome.Waiting)
	}
	return err
}

func (p *player) begin(ctx context.Context) (*run.Session, error) {
	if err := os.MkdirAll(p.Dir, 0o755); err != nil {
		return nil, err
	}
	given, err := p.Case.SetUp(ctx, p.Dir)
	if err != nil {
		return nil, fmt.Errorf("setting up %s: %w", p.Case.Name(), err)
	}
	start := run.Start{
		Flow: p.Flow, Choices: p.Choices, Task: given.Task, Inputs: given.Inputs, Worktree: given.Worktree, MaxCost: p.MaxCost, Force: true,
	}
	start.Scratch = p.Dir
	session, err := p.runs.Start(ctx, start)
	if err != nil {
		return nil, err
	}
	if p.Run = session.ID; p.Began != nil {
		if err := p.Began(session.ID); err != nil {
			session.Close()
			return nil, err
		}
	}
	return session, nil
}

// carryOn gives no session for a run that has nothing left but to be judged.
func (p *player) carryOn(ctx context.Context) (*run.Session, error) {
	shown, err := p.runs.Show(ctx, p.Run)
	if err != nil || shown.Status != engine.RunParked && !cutShort(shown) {
		return nil, err
	}
	for _, pass := range shown.Passes {
		if pass.Decision != nil {
			p.turns[pass.Path]++
		}
	}
	return p.runs.Resume(ctx, run.Resume{Run: p.Run, MaxCost: p.MaxCost})
}

// answer gives the first answer that the case has for these steps. With none, there is no session.
func (p *player) answer(ctx context.Context, waiting []record.Waiting) (*run.Session, error) {
	for _, w := range waiting {
		if !w.Decide && w.For != engine.CauseEvent {
			continue
		}
		if d, ok := p.Case.Answer(w, p.turns[w.Step]); ok {
			p.turns[w.Step]++
			delivery, err := p.deliver(ctx, w, d)
			return delivery.Session, err
		}
	}
	return nil, nil
}

func (p *player) deliver(ctx context.Context, w record.Waiting, d run.Decision) (run.Delivery, error) {
	if w.For == engine.CauseEvent {
		return p.runs.Signal(ctx, run.Signal{Run: p.Run, Event: w.Event, Data: d.Note})
	}
	d.Run, d.Step, d.Asking = p.Run, w.Step, w.Asking
	return p.runs.Decide(ctx, d)
}
