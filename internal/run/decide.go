package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/journal"
	"rein/internal/sys/environ"
)

// Decision is a person's answer to a waiting step.
type Decision struct {
	Run      string
	Step     string // may be left out when only one step waits
	Asking   int    // the record.Waiting.Asking that the person saw, if known
	Approve  bool
	Choice   string
	Note     string
	NoResume bool // record it, and leave the run parked
}

// ErrAgent is the error of an agent that tries to do what only a person may.
var ErrAgent = errors.New("only a person may do this, and this process was started by an agent step or a gate")

// RefuseAgents returns ErrAgent in a process that an agent step or a gate started.
func (svc *Service) RefuseAgents() error {
	if svc.Getenv(environ.AgentVariable) != "" && svc.Stage.Home == "" {
		return ErrAgent
	}
	return nil
}

// Decide approves or rejects a waiting step.
func (svc *Service) Decide(ctx context.Context, d Decision) (Delivery, error) {
	store, head, err := svc.find(d.Run)
	if err := cmp.Or(svc.RefuseAgents(), err); err != nil {
		return Delivery{}, err
	}
	run, err := store.Read(head)
	if err != nil {
		return Delivery{}, err
	}
	u, err := awaited(head, run, d.Step)
	if err != nil {
		return Delivery{}, err
	}
	decide := &protocol.Decide{
		Path: u.Path, Asking: cmp.Or(d.Asking, u.Wait.Asking), Approve: d.Approve, Choice: d.Choice, By: svc.Getenv("USER"),
	}
	if i := slices.IndexFunc(u.Choices, func(c string) bool { return strings.EqualFold(c, d.Choice) }); i >= 0 && !slices.Contains(u.Choices, d.Choice) {
		decide.Choice = u.Choices[i]
	}
	if d.Approve && len(u.Choices) > 0 && d.Choice == "" {
		return Delivery{}, fmt.Errorf("step %s needs a choice; add --choice with one of: %s", u.Path, strings.Join(u.Choices, ", "))
	}
	if err := decide.CheckChoice(u.Choices); err != nil {
		return Delivery{}, err
	}
	texts, err := svc.textsOf(head)
	if err != nil {
		return Delivery{}, err
	}
	if decide.Note, err = texts.Keep(d.Note); err != nil {
		return Delivery{}, err
	}
	delivery, err := svc.deliver(ctx, head, protocol.Event{Decide: decide}, !d.NoResume)
	// A no is always recorded, whatever the rejected work has done to the project's settings.
	if err != nil && !d.Approve && !d.NoResume {
		if recorded, refused := svc.deliver(ctx, head, protocol.Event{Decide: decide}, false); refused == nil {
			recorded.Held = err
			return recorded, nil
		}
	}
	return delivery, err
}

// awaited finds the step that a decision is for.
func awaited(head journal.Summary, run *engine.Run, path string) (engine.Unit, error) {
	waiting := slices.DeleteFunc(run.Waiting(), func(u engine.Unit) bool { return !u.Wait.NeedsPerson() })
	var paths []string
	for _, u := range waiting {
		if u.Path == path || path == "" && len(waiting) == 1 {
			return u, nil
		}
		paths = append(paths, u.Path)
	}
	switch {
	case len(waiting) == 0:
		return engine.Unit{}, fmt.Errorf("run %s %w: it is %s", head.ID, engine.ErrNotWaiting, head.Status)
	case path == "":
		return engine.Unit{}, fmt.Errorf("%d steps are waiting; name one of them after the run: %s", len(paths), strings.Join(paths, ", "))
	default:
		return engine.Unit{}, fmt.Errorf("step %s %w; these are: %s", path, engine.ErrNotWaiting, strings.Join(paths, ", "))
	}
}
