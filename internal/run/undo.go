package run

import (
	"context"
	"errors"
	"fmt"

	"rein/internal/git/objects"
	"rein/internal/git/repo"
	"rein/internal/git/workspace"
	"rein/internal/journal"
	"rein/internal/run/undo"
)

// Undo takes a run's changes out of its work folder, and keeps everybody else's. It reads
// no settings, and runs nothing but git.
func (svc *Service) Undo(ctx context.Context, name string, dryRun bool) (*undo.Undone, error) {
	store, head, err := svc.find(name)
	if err := errors.Join(svc.RefuseAgents(), err); err != nil {
		return nil, err
	}
	options, err := OptionsOf(head)
	if err != nil {
		return nil, err
	}
	u := undo.New(head.ID, options.Workdir, dryRun)
	if options.Worktree != "" || head.Remote {
		u.Note("its work is on the branch %s, and it changed nothing in the work folder", workspace.Branch(head.ID))
		return u, nil
	}
	h, err := take(store, head.ID)
	if errors.Is(err, journal.ErrLive) {
		return nil, fmt.Errorf("%w; `rein cancel %s` stops it first", err, head.ID)
	} else if err != nil {
		return nil, err
	}
	defer h.log.Close()
	release, err := objects.Hold(ctx, svc.Home)
	if err != nil {
		return nil, err
	}
	defer release()
	folder, err := repo.Open(options.Workdir, svc.Home)
	if err != nil {
		return nil, err
	}
	return u, u.Do(ctx, h.run, folder, store.Dir(head.ID))
}
