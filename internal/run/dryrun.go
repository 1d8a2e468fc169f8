package run

import (
	"cmp"
	"fmt"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/journal"
)

// WouldDecide says what Decide would do about the one step that waits, and records nothing.
func (svc *Service) WouldDecide(id string, approve bool) (string, error) {
	store, head, err := svc.find(id)
	if err := cmp.Or(svc.RefuseAgents(), err); err != nil {
		return "", err
	}
	run, err := store.Read(head)
	if err != nil {
		return "", err
	}
	u, err := awaited(head, run, "")
	if err != nil {
		return "", err
	}
	// Only in memory, for the engine's refusals.
	_, err = run.Apply(protocol.Event{At: time.Now(), Decide: &protocol.Decide{Path: u.Path, Asking: u.Wait.Asking, Approve: approve}})
	if approve {
		return "approve " + u.Path, err
	}
	return "reject " + u.Path, err
}

// WouldResume says what Resume would do, and records nothing.
func (svc *Service) WouldResume(id string) (string, error) {
	head, err := svc.Find(id)
	switch err = cmp.Or(err, svc.RefuseAgents()); {
	case err != nil:
		return "", err
	case head.Status == engine.RunRunning:
		return "", fmt.Errorf("run %s %w", head.ID, journal.ErrLive)
	case head.Status == engine.RunOK:
		return "do nothing, since the run has finished", nil
	default:
		return "carry the run on", nil
	}
}
