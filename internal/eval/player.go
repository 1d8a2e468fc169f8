package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/run"
	"rein/internal/run/record"
	"rein/internal/text/diag"
)

// player drives a trial's run, and answers for the person, until the run can go no further.
type player struct {
	Trial
	// open gives the service that is to make the run, once its work folder is known.
	open func(workdir string) (*run.Service, error)
	// clock is set in a replay, where waiting takes no time. timesOut then says which waits nobody answers.
	clock    *clock
	timesOut func(w record.Waiting, turn int) bool

	runs  *run.Service
	turns map[string]int // how often each step has been answered
}

// play looks in recorded for a run that has begun.
func (p *player) play(ctx context.Context, recorded *run.Service) (err error) {
	p.turns = map[string]int{}
	var session *run.Session
	if p.Run == "" {
		session, err = p.begin(ctx)
	} else {
		session, err = p.carryOn(ctx, recorded)
	}
	for err == nil && session != nil {
		session, err = p.drive(ctx, session)
	}
	return err
}

func (p *player) begin(ctx context.Context) (*run.Session, error) {
	if err := os.MkdirAll(p.Dir, 0o755); err != nil {
		return nil, err
	}
	given, err := p.Case.SetUp(ctx, p.Dir)
	if errors.As(err, new(diag.Problem)) { // It names its case.
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("setting up %s: %w", p.Case.Name(), err)
	}
	start := run.Start{
		Flow: p.Flow, Choices: p.Choices, Task: given.Task, Inputs: given.Inputs, Worktree: given.Worktree, MaxCost: p.MaxCost, Force: true,
	}
	start.Scratch, start.Hidden = cmp.Or(given.Scratch, p.Dir), given.Hidden
	if p.runs, err = p.open(start.Scratch); err != nil {
		return nil, err
	}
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
func (p *player) carryOn(ctx context.Context, recorded *run.Service) (*run.Session, error) {
	shown, err := recorded.Show(ctx, p.Run)
	if err != nil || shown.Status != engine.RunParked && !cutShort(shown) {
		return nil, err
	}
	for _, pass := range shown.Passes {
		if pass.Decision != nil {
			p.turns[pass.Path]++
		}
	}
	if p.runs, err = p.open(shown.Checkout); err != nil {
		return nil, err
	}
	return p.runs.Resume(ctx, run.Resume{Run: p.Run, MaxCost: p.MaxCost})
}

// drive returns the session in which the run goes on, if it does.
func (p *player) drive(ctx context.Context, session *run.Session) (*run.Session, error) {
	driving, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	w := &watcher{player: p, ctx: driving, stop: stop}
	outcome, err := session.Drive(driving, w)
	late := w.settle()
	switch {
	case err != nil || ctx.Err() != nil:
		return nil, err
	case driving.Err() != nil:
		return nil, context.Cause(driving)
	case outcome.Status != engine.RunParked:
		return nil, nil
	case late:
		return p.runs.Resume(ctx, run.Resume{Run: p.Run})
	}
	if waiting, d, ok := p.next(outcome.Waiting); ok {
		delivery, err := p.deliver(ctx, waiting, d)
		return delivery.Session, cmp.Or(err, delivery.Held)
	}
	if slices.ContainsFunc(outcome.Waiting, p.letLapse) {
		return p.runs.Resume(ctx, run.Resume{Run: p.Run})
	}
	return nil, nil
}

// next is the first answer that the case has for these steps.
func (p *player) next(waiting []record.Waiting) (record.Waiting, run.Decision, bool) {
	for _, w := range waiting {
		if !w.Decide && w.For != protocol.CauseEvent {
			continue
		}
		if d, ok := p.Case.Answer(w, p.turns[w.Step]); ok {
			p.turns[w.Step]++
			return w, d, true
		}
	}
	return record.Waiting{}, run.Decision{}, false
}

// letLapse moves the clock to the end of a wait, if the case says that its time runs out.
func (p *player) letLapse(w record.Waiting) bool {
	if p.clock == nil || !w.LapsedAt(w.Until) || !p.timesOut(w, p.turns[w.Step]) {
		return false
	}
	p.turns[w.Step]++
	p.clock.skipTo(w.Until)
	return true
}

func (p *player) deliver(ctx context.Context, w record.Waiting, d run.Decision) (run.Delivery, error) {
	if w.For == protocol.CauseEvent {
		return p.runs.Signal(ctx, run.Signal{Run: p.Run, Event: w.Event, Data: d.Note, NoResume: d.NoResume})
	}
	d.Run, d.Step, d.Asking = p.Run, w.Step, w.Asking
	return p.runs.Decide(ctx, d)
}

// watcher acts for the player while a run waits without parking, as it does beside a sleep or before a near deadline.
type watcher struct {
	*player
	ctx  context.Context
	stop context.CancelCauseFunc

	answered record.Waiting // the step whose answer is on its way
	arrived  chan bool      // says whether that came after the run had stopped
}

// mostSkips ends a replay that would wait for ever, as when its last reply is a usage limit.
const mostSkips = 10_000

func (w *watcher) Said(path, text string) {
	if w.Observer != nil {
		w.Observer.Said(path, text)
	}
}

func (w *watcher) Changed(update run.Update) {
	if w.Observer != nil {
		w.Observer.Changed(update)
	}
	if !update.Idle {
		return
	}
	waiting := update.Waiting()
	var first record.Waiting
	for _, step := range waiting {
		if w.arrived != nil && step.Asking == w.answered.Asking {
			return
		}
		if !step.Until.IsZero() && (first.Until.IsZero() || step.Until.Before(first.Until)) {
			first = step
		}
	}
	if step, d, ok := w.next(waiting); ok {
		w.send(step, d)
	} else if w.clock != nil && !w.letLapse(first) {
		if w.clock.skipTo(first.Until); w.clock.skips > mostSkips {
			w.stop(errors.New("the run waits again and again, and would never end"))
		}
	}
}

// send answers from another goroutine, since the run takes nothing in until Changed has returned.
func (w *watcher) send(step record.Waiting, d run.Decision) {
	earlier, arrived := w.arrived, make(chan bool, 1)
	w.answered, w.arrived, d.NoResume = step, arrived, true
	go func() {
		if earlier != nil {
			<-earlier
		}
		delivery, err := w.deliver(w.ctx, step, d)
		if err != nil && !errors.Is(err, engine.ErrNotWaiting) {
			w.stop(err)
		}
		arrived <- err == nil && !delivery.Live
	}()
}

func (w *watcher) settle() (late bool) { return w.arrived != nil && <-w.arrived }

// clock is the real time, plus all that has been skipped.
type clock struct {
	ahead atomic.Int64
	skips int
}

func (c *clock) now() time.Time {
	return time.Now().UTC().Round(0).Add(time.Duration(c.ahead.Load()))
}

func (c *clock) skipTo(t time.Time) {
	c.skips++
	c.ahead.Add(int64(max(t.Sub(c.now()), 0)))
}
