package run

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"rein/internal/engine"
	"rein/internal/run/record"
)

// Revise asks for a stopped run's work to be done further, with feedback.
type Revise struct {
	Resume // of which only the run, the cap and the fate of missing files count
	Note   string
	Job    string // as a person names one; empty for all of the work
}

// Revise sends a run's work back to its agents, which Session.Drive then runs with their gates and reviews.
func (svc *Service) Revise(ctx context.Context, revise Revise) (*Session, error) {
	if strings.TrimSpace(revise.Note) == "" {
		return nil, errors.New("the note is blank; say what is to change")
	}
	h, err := svc.takeStopped(revise.Run)
	if err != nil {
		return nil, err
	}
	return svc.takeUp(ctx, h, false, func(s *Session) error {
		revision := &engine.Revision{By: svc.Getenv("USER")}
		var jobErr, noteErr error
		if revise.Job != "" {
			revision.Job, jobErr = record.FindJob(s.run, s.runner.Blobs, revise.Job)
		}
		revision.Note, noteErr = s.runner.Blobs.Keep(revise.Note)
		if err := cmp.Or(jobErr, noteErr); err != nil {
			return err
		}
		// What a person has committed on the run's branch is theirs, even if it takes some of the run's work out.
		revise.KeepFiles = revise.KeepFiles || s.prepared.Worktree != "" && !revise.RestoreFiles
		event := &engine.Resume{Decided: true, MaxCost: revise.MaxCost, Revise: revision}
		return s.prepared.host.Resume(ctx, s, Resumption{Asked: revise.Resume, Event: event})
	})
}
