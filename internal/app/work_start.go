package app

import (
	"context"
	"errors"
	"fmt"
	"os"

	"rein/internal/engine"
	"rein/internal/meter"
	"rein/internal/work"
)

// workFlow is the library flow that plans, executes and reviews a work item.
const workFlow = "library:_work"

// StartWork asks for a work item to be taken to completion.
type StartWork struct {
	work.Start
	Choices
	MaxCost meter.Money
}

// StartWork records a run of a new work item, or of one that exists, from wherever
// it stands. Session.Drive then runs it. The error of a complete item is a *work.Finished.
func (a *App) StartWork(ctx context.Context, start StartWork) (*Session, error) {
	if a.Engine == EngineTemporal {
		return nil, errors.New("a work item commits to this checkout, so it runs on the local engine; leave out --engine")
	}
	project, err := a.Project(a.Abs(start.Workdir))
	if err != nil {
		return nil, err
	}
	start.Workdir = project.Dir
	launcher := &workLauncher{app: a, start: start}
	if err := project.Start(ctx, start.Start, launcher); err != nil {
		if launcher.session != nil {
			launcher.session.Close()
		}
		return nil, err
	}
	return launcher.session, nil
}

type workLauncher struct {
	app        *App
	start      StartWork
	superseded []string // runs that could still be resumed
	session    *Session
}

func (l *workLauncher) Ready(ctx context.Context) error {
	s, err := l.app.setUpStart(&Start{Flow: workFlow, Choices: l.start.Choices})
	if err == nil {
		_, err = s.agents(ctx)
	}
	return err
}

func (l *workLauncher) MakeWay(_ context.Context, id string) error {
	run, err := l.app.Find(id)
	switch {
	case err != nil:
		return nil //nolint:nilerr // a run that has been pruned is in nobody's way
	case run.Status == engine.RunRunning:
		return fmt.Errorf("run %s is working in this project; wait for it, or `rein cancel %[1]s`", id)
	case run.Cause == engine.CauseFence:
		return fmt.Errorf("in run %s %w, as `rein show %[1]s` tells. Put them back, and `rein resume %[1]s`", id, work.ErrBreach)
	case run.Status == engine.RunParked, run.Status == engine.RunInterrupted, run.Status == engine.RunOverBudget:
		l.superseded = append(l.superseded, id)
	}
	return nil
}

func (l *workLauncher) Launch(ctx context.Context, item, goal string) (run string, err error) {
	program, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("finding rein's own program, which keeps the records: %w", err)
	}
	l.session, err = l.app.Start(ctx, Start{
		Flow: workFlow, Choices: l.start.Choices, MaxCost: l.start.MaxCost,
		Task: &goal, Inputs: map[string]string{ProgramInput: program, "item": item},
	})
	if err != nil {
		return "", err
	}
	for _, id := range l.superseded {
		if _, err := l.app.Cancel(ctx, id); err != nil {
			return "", fmt.Errorf("cancelling the earlier run %s: %w", id, err)
		}
		l.session.Notice.remark("this run takes the place of %s, which is cancelled", id)
	}
	return l.session.ID, nil
}
