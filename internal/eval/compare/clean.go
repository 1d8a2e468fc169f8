package compare

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"rein/internal/engine"
	"rein/internal/eval"
	"rein/internal/eval/history"
	"rein/internal/git/provision"
	"rein/internal/git/workspace"
	"rein/internal/journal"
	"rein/internal/run"
	"rein/internal/sys/paths"
)

// Clean removes the comparisons that were last heard of more than olderThan ago, with their scratch projects, and
// returns their ids. Their runs are left for the clean-up of runs, which should follow.
func (s *Service) Clean(ctx context.Context, olderThan time.Duration, dryRun bool) (removed []string, err error) {
	removed, before := []string{}, time.Now().Add(-olderThan)
	for _, dir := range paths.Entries(s.path()) {
		id := filepath.Base(dir)
		info, missing := os.Stat(filepath.Join(dir, recordFile))
		if missing != nil || !info.ModTime().Before(before) || s.running(id) {
			continue
		}
		// One that cannot be read may be a later rein's, and is left untouched.
		c, unreadable := s.load(id)
		if unreadable != nil {
			continue
		}
		if !dryRun {
			if err := s.remove(ctx, c); err != nil {
				return removed, err
			}
		}
		removed = append(removed, id)
	}
	if dryRun {
		return removed, nil
	}
	return removed, history.Clean(s.Runs.Home, before)
}

func (s *Service) remove(ctx context.Context, c *stored) error {
	unlock, err := s.lock(ctx, c.ID)
	if err != nil {
		return err
	}
	defer unlock()
	for i := range c.Trials {
		if err := s.discard(ctx, c, i); err != nil {
			return err
		}
	}
	return provision.RemoveAll(s.path(c.ID))
}

// discard removes a trial's scratch project. What its run changed is among the snapshots, and can still be shown.
func (s *Service) discard(ctx context.Context, c *stored, i int) error {
	dir, id, home := s.trialDir(c.ID, i), c.Trials[i].Run, s.Runs.Home
	if !paths.Exists(dir) {
		return nil
	}
	head, err := s.Runs.Find(id)
	if id == "" || errors.Is(err, journal.ErrNoRun) {
		return provision.RemoveAll(dir)
	}
	if err == nil && (head.Status == engine.RunParked || head.Status == engine.RunRunning) {
		_, err = s.Runs.Cancel(ctx, id) // Nobody could carry it on.
	}
	if err != nil {
		return err
	}
	options, err := run.OptionsOf(head)
	return errors.Join(err, provision.RemoveAll(workspace.Dir(home, id)), eval.RemoveScratch(ctx, home, dir, options.Workdir))
}
