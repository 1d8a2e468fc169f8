package cli

import (
	"context"
	"errors"
	"fmt"

	"rein/internal/cli/view"
	"rein/internal/engine"
	"rein/internal/run"
	"rein/internal/run/record"
)

// drive runs a session to its end in view, prints its outcome and result, and
// returns what a command should: the error from which the exit code is picked.
func (c *CLI) drive(ctx context.Context, session *run.Session) error {
	if c.copy != nil && ctx.Err() == nil {
		return c.driveDetached(ctx, session)
	}
	outcome, err := c.follow(ctx, session)
	if err != nil {
		return err
	}
	return c.conclude(outcome.Report)
}

// follow is drive for a command that has an answer of its own: it leaves stdout alone.
func (c *CLI) follow(ctx context.Context, session *run.Session) (*run.Outcome, error) {
	c.log.Notice(session.Notice)
	a := &attendant{app: c.app, id: session.ID, session: session, asked: map[int]bool{}, decide: c.app.Runs.Decide}
	outcome, err := c.watch(ctx, a)
	if err != nil {
		return nil, brokenOff{err}
	}
	c.log.Outcome(outcome, a.session.Passes(), a.asked)
	return outcome, nil
}

func (c *CLI) watch(ctx context.Context, a *attendant) (*run.Outcome, error) {
	if !c.log.CanRedraw() {
		progress := view.NewProgress(c.log)
		defer context.AfterFunc(ctx, progress.Interrupting)()
		return a.session.Drive(ctx, progress)
	}
	a.live, a.keyboard = view.NewLive(c.log, a.session.Notice, a.session.Steps()), view.NewKeyboard(c.Stdin)
	defer a.live.Close()
	defer context.AfterFunc(ctx, a.live.Interrupting)()
	return a.attend(ctx, a.session)
}

// conclude prints a run's result, or its report under --json.
func (c *CLI) conclude(report *record.Report) (err error) {
	if c.json {
		err = c.print(report, nil)
	} else if report.Result != nil {
		err = c.out.Stream(report.Result.Print)
	}
	if err == nil && report.Status != engine.RunOK {
		return stopped{report}
	}
	return err
}

// driveIfDue is drive for what run.Service's Start, Resume and Restart return. Having
// nothing to do is no failure.
func (c *CLI) driveIfDue(ctx context.Context, session *run.Session, err error) error {
	if notDue, ok := errors.AsType[*run.NotDue](err); ok {
		c.log.Line("%s", notDue)
		return c.print(map[string]any{"id": nil, "flow": notDue.Flow, "status": "not_due", "message": notDue.Error()}, func() {})
	}
	if finished, ok := errors.AsType[*run.Finished](err); ok {
		shown, err := c.app.Runs.Show(ctx, finished.ID)
		if err != nil {
			return err
		}
		c.log.Line("%s", finished)
		if shown.Jobs.Failed > 0 {
			c.log.Line("%s; `rein resume %s --failed` tries those again", shown.Jobs.Shortfall(), shown.ID)
		}
		if c.copy != nil {
			return c.printStanding(shown.Report)
		}
		return c.conclude(shown.Report)
	}
	if err != nil {
		return err
	}
	return c.drive(ctx, session)
}

// delivered carries a run on after a decision or a signal, or else says how it stands.
func (c *CLI) delivered(ctx context.Context, delivery run.Delivery, what string) error {
	if delivery.Session != nil {
		return c.drive(ctx, delivery.Session)
	}
	shown, err := c.app.Runs.Show(ctx, delivery.ID)
	if err != nil {
		return err
	}
	c.log.Standing(what, shown.Report)
	if delivery.Held != nil {
		c.log.Error(fmt.Errorf("nothing more was run here: %w", delivery.Held))
		if !delivery.Live {
			return c.conclude(shown.Report)
		}
	}
	if delivery.Queued {
		c.log.Line("No worker is up. The server keeps this, and the run takes it when one is.")
	}
	return c.printStanding(shown.Report)
}
