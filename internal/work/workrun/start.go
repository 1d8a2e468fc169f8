package workrun

import (
	"context"
	"errors"
	"fmt"
	"os"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/work"
)

// workFlow is the library flow that plans, executes and reviews a work item.
const workFlow = "library:_work"

// Request asks for a work item to be taken to completion.
type Request struct {
	work.Start
	run.Choices
	MaxCost meter.Money
}

// Start records a run of a new work item, or of an existing one from its current state. Call Session.Drive to run it.
// If the item is already complete, the error is a *work.Finished.
func (svc *Service) Start(ctx context.Context, start Request) (*run.Session, error) {
	if unmet := svc.Runs.Host().Check(run.Needs{Committer: "a work item"}); len(unmet) > 0 {
		return nil, errors.New(unmet[0].Message)
	}
	project, err := svc.Project(svc.Runs.Abs(start.Workdir))
	if err != nil {
		return nil, err
	}
	start.Workdir = project.Dir
	launcher := &workLauncher{runs: svc.Runs, start: start}
	if err := project.Start(ctx, start.Start, launcher); err != nil {
		if launcher.session != nil {
			launcher.session.Close()
		}
		return nil, err
	}
	return launcher.session, nil
}

type workLauncher struct {
	runs       *run.Service
	start      Request
	superseded []string // runs that could still be resumed
	session    *run.Session
}

func (l *workLauncher) Ready(ctx context.Context) error {
	s, err := l.runs.PrepareStart(&run.Start{Flow: workFlow, Choices: l.start.Choices})
	if err == nil {
		_, err = s.Agents(ctx)
	}
	return err
}

func (l *workLauncher) MakeWay(_ context.Context, id string) error {
	head, err := l.runs.Find(id)
	switch {
	case err != nil:
		return nil //nolint:nilerr // a pruned run cannot block a new one
	case head.Status == engine.RunRunning:
		return fmt.Errorf("run %s is working in this project; wait for it, or `rein cancel %[1]s`", id)
	case head.Cause == protocol.CauseFence:
		return fmt.Errorf("in run %s %w, as `rein show %[1]s` tells. Put them back, and `rein resume %[1]s`", id, work.ErrBreach)
	case head.Status == engine.RunParked, head.Status == engine.RunInterrupted, head.Status == engine.RunOverBudget:
		l.superseded = append(l.superseded, id)
	}
	return nil
}

func (l *workLauncher) Launch(ctx context.Context, item, goal string) (id string, err error) {
	program, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("finding rein's own program, which keeps the records: %w", err)
	}
	l.session, err = l.runs.Start(ctx, run.Start{
		Flow: workFlow, Choices: l.start.Choices, MaxCost: l.start.MaxCost,
		Task: &goal, Inputs: map[string]string{flow.ProgramInput: program, "item": item},
	})
	if err != nil {
		return "", err
	}
	for _, id := range l.superseded {
		if _, err := l.runs.Cancel(ctx, id); err != nil {
			return "", fmt.Errorf("cancelling the earlier run %s: %w", id, err)
		}
		l.session.Notice.Remark("this run takes the place of %s, which is cancelled", id)
	}
	return l.session.ID, nil
}
