package cli

import (
	"context"
	"slices"
	"time"

	"rein/internal/app"
	"rein/internal/cli/view"
	"rein/internal/engine"
	"rein/internal/run"
	"rein/internal/run/record"
)

// attendant drives a run for a person at a terminal. It asks them each question
// as it comes, and carries the run on when their answer finds it parked.
type attendant struct {
	app      *app.App
	id       string
	decide   func(context.Context, run.Decision) (run.Delivery, error)
	live     *view.Live
	keyboard *view.Keyboard // nil when nobody can be asked
	session  *run.Session
	running  chan struct{} // closed when session has been driven; nil once that is known
	outcome  *run.Outcome
	err      error
	asked    map[int]bool // by record.Waiting.Asking
}

func (a *attendant) start(ctx context.Context, session *run.Session) {
	a.await()
	done := make(chan struct{})
	a.session, a.running = session, done
	go func() {
		defer close(done)
		a.outcome, a.err = session.Drive(ctx, a.live)
	}()
}

func (a *attendant) await() {
	if a.running != nil {
		<-a.running
		a.running = nil
	}
}

func (a *attendant) attend(ctx context.Context, session *run.Session) (*run.Outcome, error) {
	for a.start(ctx, session); a.running != nil; {
		select {
		case <-a.live.Questions():
		case <-a.running:
			if a.await(); a.err != nil || a.outcome.Status != engine.RunParked {
				return a.outcome, a.err
			}
		}
		a.askAll(ctx)
	}
	// While the person thought, the run may have been decided elsewhere.
	if shown, err := a.app.Runs.Show(context.WithoutCancel(ctx), session.ID); err == nil {
		a.outcome.Report = shown.Report
	}
	return a.outcome, nil
}

// askAll asks until no question is left, or an answer has set the run going again.
func (a *attendant) askAll(ctx context.Context) {
	for ctx.Err() == nil && a.keyboard.Attended() {
		report, open := a.openQuestions(ctx)
		i := slices.IndexFunc(open, func(w record.Waiting) bool { return !a.asked[w.Asking] })
		if i < 0 {
			return
		}
		a.asked[open[i].Asking] = true
		decision, answered := a.live.Ask(a.keyboard, report, open[i], a.whileOpen(ctx, open[i]))
		if !answered {
			continue
		}
		if delivery, err := a.decide(ctx, decision); err != nil {
			a.live.Error(err)
		} else if delivery.Session != nil {
			a.live.Decided(decision)
			a.start(ctx, delivery.Session)
			return
		}
	}
}

func (a *attendant) openQuestions(ctx context.Context) (*record.Report, []record.Waiting) {
	shown, err := a.app.Runs.Show(ctx, a.id)
	if err != nil || shown.Status != engine.RunRunning && shown.Status != engine.RunParked {
		return nil, nil // the outcome says what is left
	}
	return shown.Report, slices.DeleteFunc(slices.Clone(shown.Waiting), func(w record.Waiting) bool { return !w.Decide })
}

// whileOpen returns a test of whether a question is still worth an answer. It
// reads the whole run again only when that has changed.
func (a *attendant) whileOpen(ctx context.Context, question record.Waiting) func() bool {
	var looked, updated time.Time
	return func() bool {
		if ctx.Err() != nil || time.Since(looked) < time.Second {
			return ctx.Err() == nil
		}
		looked = time.Now()
		head, err := a.app.Runs.Find(a.id)
		if err != nil || head.Updated.Equal(updated) {
			return err == nil
		}
		updated = head.Updated
		_, open := a.openQuestions(ctx)
		return slices.ContainsFunc(open, func(w record.Waiting) bool { return w.Asking == question.Asking })
	}
}
