package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/journal"
	"rein/internal/step/roster"
)

// Unfinished lists the runs that a plain resume would carry on, newest first.
func (svc *Service) Unfinished() ([]journal.Summary, error) {
	store, err := svc.Journal()
	if err != nil {
		return nil, err
	}
	runs, err := store.List(journal.Filter{Statuses: []engine.RunStatus{
		engine.RunFailed, engine.RunParked, engine.RunOverBudget, engine.RunInterrupted, engine.RunCancelled,
	}})
	return slices.DeleteFunc(runs, func(run journal.Summary) bool { return run.Cause == protocol.CauseRefused }), err
}

// Restart resumes a run of start's flow: the one named, or else the newest that is
// unfinished. start may repeat how the run was started, but only change its cap.
func (svc *Service) Restart(ctx context.Context, start Start, run string) (*Session, error) {
	head, err := svc.runOf(start.Flow, run)
	if err != nil {
		return nil, err
	}
	changed, err := svc.changes(start, head)
	if err != nil {
		return nil, err
	}
	if len(changed) > 0 {
		return nil, fmt.Errorf("run %s keeps what it was started with, which conflicts with %s; leave that out, or start a new run without --resume",
			head.ID, strings.Join(changed, " and "))
	}
	return svc.Resume(ctx, Resume{Run: head.ID, MaxCost: start.MaxCost})
}

func (svc *Service) runOf(flowName, run string) (journal.Summary, error) {
	at, err := svc.Finder().Locate(flowName)
	if err != nil {
		return journal.Summary{}, err
	}
	isOfFlow := func(head journal.Summary) bool {
		o, err := OptionsOf(head)
		return err == nil && o.Flow == at.Path
	}
	if run != "" {
		_, head, err := svc.find(run)
		if err == nil && !isOfFlow(head) {
			err = fmt.Errorf("run %s is of another flow than %s; `rein resume %[1]s` carries it on", head.ID, at.Path)
		}
		return head, err
	}
	runs, err := svc.Unfinished()
	if err != nil {
		return journal.Summary{}, err
	}
	if i := slices.IndexFunc(runs, isOfFlow); i >= 0 {
		return runs[i], nil
	}
	return journal.Summary{}, fmt.Errorf("%s has no unfinished run; leave out --resume to start one", at.Name)
}

// changes names the flags by which start differs from how a run was started.
func (svc *Service) changes(start Start, head journal.Summary) (flags []string, err error) {
	was, optionsErr := OptionsOf(head)
	run, err := svc.store.Read(head)
	if err := errors.Join(optionsErr, err); err != nil {
		return nil, err
	}
	blobs, err := svc.textsOf(head)
	if err != nil {
		return nil, err
	}
	clean := blobs.Secrets.String
	var inputs map[string]string
	task, taskErr := blobs.Read(run.Frame().Task)
	models, modelErr := roster.ParseModelFor(start.ModelFor, run.Flow())
	if err := errors.Join(taskErr, modelErr, blobs.ReadJSON(run.Frame().Inputs, &inputs)); err != nil {
		return nil, err
	}
	otherPath := func(given, kept string) bool {
		return given != "" && filepath.Clean(svc.Abs(given)) != filepath.Clean(kept)
	}
	otherValue := func(given, kept map[string]string) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(given)), func(name string) bool {
			value, found := kept[name]
			return !found || clean(given[name]) != value
		})
	}
	for flag, differs := range map[string]bool{
		"the task":    start.Task != nil && clean(*start.Task) != task,
		"--input":     otherValue(start.Inputs, inputs),
		"--model-for": otherValue(models, was.ModelFor),
		"--workdir":   otherPath(start.Workdir, was.Workdir),
		"--replies":   otherPath(start.Replies, was.RepliesFile),
		"--provider":  start.Provider != "" && start.Provider != was.Provider,
		"--worktree":  start.Worktree && was.Worktree == "",
		"--pr":        start.Propose != nil && run.Delivery() == nil,
		"--follow":    start.Propose != nil && start.Propose.Follow && run.Delivery() != nil && !run.Delivery().Follow,
		"--issue":     start.Issue != "" && !was.Origin.Has(start.Issue),
		"--label":     start.Label != "" && !run.JobsApart(),
		"--review":    start.Review != "" && !was.Origin.Has(start.Review),
		"--demo":      start.Demo && !head.Fake,
	} {
		if differs {
			flags = append(flags, flag)
		}
	}
	slices.Sort(flags)
	return flags, nil
}
