package run

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"rein/internal/forge"
	"rein/internal/run/delivery"
	"rein/internal/run/record"
	"rein/internal/run/summary"
	"rein/internal/step/detail"
)

// Propose asks for a run's work to become a pull request.
type Propose = delivery.Request

// Publish takes up a stopped run to deliver its work as it stands, which Session.Drive then does.
func (svc *Service) Publish(ctx context.Context, run string, propose Propose) (*Session, error) {
	h, err := svc.takeStopped(run)
	if err != nil {
		return nil, err
	}
	return svc.takeUp(ctx, h, false, func(s *Session) error {
		prepared, earlier := s.prepared, s.run.Delivery()
		switch {
		case prepared.StandsFor != "":
			return fmt.Errorf("run %s is a trial in a scratch project, and has no work to propose", s.ID)
		case prepared.Worktree == "" && !s.Remote():
			return fmt.Errorf("run %s worked in your checkout, so it has no branch to push; start it with --pr or --worktree", s.ID)
		case prepared.Origin.Review != nil:
			return fmt.Errorf("run %s is a review of %s, and has no work of its own to propose", s.ID, prepared.Origin.Review.URL)
		case len(s.pullRequests()) > 0 && propose.Base != "" && propose.Base != earlier.Base:
			return fmt.Errorf("run %s has a pull request already; change its base on the forge, and rein will go by that", s.ID)
		case len(s.pullRequests()) > 0:
			propose.Base, propose.Remote = earlier.Base, earlier.Remote
			return prepared.host.Resume(ctx, s, Resumption{Delivery: propose.Delivery()})
		case earlier != nil:
			propose.Base = cmp.Or(propose.Base, earlier.Base)
		}
		reader, err := svc.readerOf(ctx, prepared, &s.Notice)
		if err == nil {
			propose.Base, _, err = reader.Base(ctx, propose.Base)
		}
		if err != nil {
			return err
		}
		propose.Remote = reader.Site.RemoteURL
		return prepared.host.Resume(ctx, s, Resumption{Delivery: propose.Delivery()})
	})
}

func (s *Session) pullRequests() []detail.PullRequest {
	return record.NewReport(s.Notice.About, s.run, s.runner.Blobs).PullRequests
}

// equipCourier lets a run on this machine deliver its work.
func (svc *Service) equipCourier(s *Session) {
	sleep := svc.ForgeSleep
	if sleep == nil {
		sleep = forge.Sleep
	}
	courier := &delivery.Courier{
		RunID: s.ID, Origin: s.prepared.Origin, Folders: s.folders, Project: s.folders.Base, Blobs: s.runner.Blobs,
		Site:  func(ctx context.Context) (*forge.Site, error) { return svc.siteOf(ctx, s.prepared, true) },
		Sleep: func(ctx context.Context, d time.Duration) error { return sleep(ctx, d, nil) },
		Source: func() (summary.Source, error) {
			// The host has the session's own state, and all that has happened is in the journal.
			head, err := s.store.Find(s.ID)
			if err != nil {
				return summary.Source{}, err
			}
			run, err := s.store.Read(head)
			return summary.Source{Run: run, About: s.Notice.About, Blobs: s.runner.Blobs, Trees: s.runner.Trees}, err
		},
	}
	s.runner.Courier = courier.Do
}
