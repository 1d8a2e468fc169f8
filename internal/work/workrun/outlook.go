package workrun

import (
	"context"

	"rein/internal/engine"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/work"
)

// Outlook is what a person should know before they start work, or carry it on.
type Outlook struct {
	*work.Outlook
	MaxCost meter.Money `json:"max_cost"`          // the cap, unless they give another
	Stopped string      `json:"stopped,omitempty"` // why the item's latest run did not finish
}

// Outlook looks ahead for a work item of the current folder, or for a new one if item is empty.
func (svc *Service) Outlook(ctx context.Context, item string) (*Outlook, error) {
	project, err := svc.Project("")
	if err != nil {
		return nil, err
	}
	finder := svc.Runs.Finder()
	at, err := finder.Locate(workFlow)
	if err != nil {
		return nil, err
	}
	model, _ := finder.Load(at) // the library's flows have no problems
	outlook := &Outlook{MaxCost: run.CapOf(model, 0)}
	if outlook.Outlook, err = project.Outlook(ctx, item, &workLauncher{runs: svc.Runs}); err != nil {
		return nil, err
	}
	head, err := svc.Runs.Find(outlook.Run)
	if outlook.Run == "" || err != nil || head.Status == engine.RunRunning || head.Waiting > 0 {
		return outlook, nil //nolint:nilerr // `rein clean` may have pruned the run
	}
	shown, err := svc.Runs.Show(ctx, head.ID)
	if err != nil {
		return nil, err
	}
	outlook.Stopped = shown.Message
	return outlook, nil
}
