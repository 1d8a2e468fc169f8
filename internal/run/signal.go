package run

import (
	"context"
	"fmt"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/text/diag"
)

// Signal is a named event, raised from outside a run.
type Signal struct {
	Run, Event string
	Data       string // becomes the text of the steps that wait for it
	NoResume   bool
}

// Signal raises an event in a run. One that no step waits for yet is kept for when one does.
func (svc *Service) Signal(ctx context.Context, s Signal) (Delivery, error) {
	store, head, err := svc.find(s.Run)
	if err != nil {
		return Delivery{}, err
	}
	run, err := store.Read(head)
	if err != nil {
		return Delivery{}, err
	}
	if err := checkEvent(run.Flow(), s.Event); err != nil {
		return Delivery{}, err
	}
	texts, err := svc.textsOf(head)
	if err != nil {
		return Delivery{}, err
	}
	signal := &protocol.Signal{Name: texts.Secrets.String(s.Event)} // as a step that waits for it has it
	if signal.Data, err = texts.Keep(s.Data); err != nil {
		return Delivery{}, err
	}
	return svc.deliver(ctx, head, protocol.Event{Signal: signal}, !s.NoResume)
}

// checkEvent refuses an event that no step of the flow could ever wait for.
func checkEvent(root *flow.Flow, event string) error {
	var awaited []string
	for _, f := range root.WithSubflows() {
		for _, step := range f.Steps {
			if step.Kind != flow.KindWait {
				continue
			}
			if len(step.Text.Refs()) > 0 || strings.TrimSpace(step.Text.String()) == event {
				return nil
			}
			awaited = append(awaited, step.Text.String())
		}
	}
	if len(awaited) == 0 {
		return fmt.Errorf("no step of %s waits for an event", root.Name)
	}
	return fmt.Errorf("no step of %s waits for the event %q; %s", root.Name, event, diag.Choose(event, awaited))
}
