package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/forge"
	"rein/internal/run/record"
	"rein/internal/step/detail"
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
		revision := &protocol.Revision{By: svc.Getenv("USER")}
		var jobErr, noteErr error
		if revise.Job != "" {
			revision.Job, jobErr = record.FindJob(s.run, s.runner.Blobs, revise.Job)
		}
		revision.Note, noteErr = s.runner.Blobs.Keep(revise.Note)
		if err := cmp.Or(jobErr, noteErr, svc.checkStillOpen(ctx, s, revision.Job)); err != nil {
			return err
		}
		// What a person has committed on the run's branch is theirs, even if it takes some of the run's work out.
		revise.KeepFiles = revise.KeepFiles || s.prepared.Worktree != "" && !revise.RestoreFiles
		event := &protocol.Resume{Decided: true, MaxCost: revise.MaxCost, Revise: revision}
		return s.goOn(ctx, Resumption{Asked: revise.Resume, Event: event})
	})
}

// checkStillOpen refuses to pay for work that could not be pushed. A forge that does not answer is asked again later.
func (svc *Service) checkStillOpen(ctx context.Context, s *Session, job string) error {
	pulls := slices.DeleteFunc(s.pullRequests(), func(p detail.PullRequest) bool { return job != "" && p.Job != "" && p.Job != job })
	if len(pulls) == 0 {
		return nil
	}
	site, err := svc.siteOf(ctx, s.prepared, false)
	for _, known := range pulls {
		var pull forge.PullRequest
		if err == nil {
			pull, err = site.PullRequest(ctx, known.Number)
		}
		if err == nil && pull.State != forge.Opened {
			return fmt.Errorf("%s is %s, so no revision could reach it; start a new run", pull.URL, pull.State)
		}
	}
	return ctx.Err()
}
