package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"rein/internal/engine"
	"rein/internal/engine/history"
	"rein/internal/git/objects"
	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/text/plain"
)

// checkWork makes sure that the work of the finished steps is still in the run's folders. A worktree that
// had been deleted gets it all back. From any other folder a person may have removed it on purpose, so it asks first.
func (s *Session) checkWork(ctx context.Context, resume Resume, from string) error {
	for _, chain := range append([][]string{nil}, s.run.Worktrees()...) {
		name := ""
		if len(chain) > 0 {
			name = chain[len(chain)-1]
		}
		past := s.run.History(name)
		past.Own = beforeStep(s.run, past.Own, from)
		if len(past.Own) == 0 {
			continue
		}
		folder, err := s.folders.Open(ctx, chain, s.prepared.Model.Watched()...)
		if err != nil {
			return err
		}
		asks := !s.folders.IsNew(chain)
		if asks && resume.KeepFiles {
			continue
		}
		gone, err := s.goneFrom(ctx, folder, past, asks)
		switch {
		case err != nil:
			return fmt.Errorf("looking for the run's work in %s: %w", folder.Dir, err)
		case len(gone.New) == 0:
			continue
		case asks && !resume.RestoreFiles:
			return fmt.Errorf("what this run did to %s is no longer in %s. If that is a matter of another branch or a stash, "+
				"go back first. Otherwise `rein resume %s --restore-files` puts it back, and `--keep-files` goes on without it",
				some(gone.New.Names()), folder.Dir, s.ID)
		}
		if _, err := folder.Carry(ctx, gone, repo.CarryOptions{}); err != nil {
			return err
		}
		s.Notice.Remark("put back the run's work on %s, which was gone from %s", some(gone.New.Names()), folder.Dir)
	}
	return nil
}

// beforeStep leaves out the changes from a step's first pass on, which going back to it undoes anyway.
func beforeStep(run *engine.Run, changes []history.Change, path string) []history.Change {
	passes := run.Passes()
	first := slices.IndexFunc(passes, func(p engine.Pass) bool { return path != "" && p.Path == path })
	if first < 0 {
		return changes
	}
	return slices.DeleteFunc(changes, func(c history.Change) bool { return c.Pass >= passes[first].Seq })
}

// goneFrom returns the part of a run's work that was in a folder when rein last looked, and is not now.
// A file in which a person has rewritten the same lines is theirs, and does not count.
func (s *Session) goneFrom(ctx context.Context, folder *repo.Folder, past history.Folder, finishedOnly bool) (gone objects.Change, err error) {
	now, err := folder.Snapshot(ctx, s.prepared.Model.Watched()...)
	if errors.Is(err, repo.ErrNoSnapshots) || now == past.Last {
		return gone, nil
	} else if err != nil {
		return gone, err
	}
	if !folder.HasTree(past.Last) { // The snapshots have been deleted.
		return gone, nil
	}
	moved, err := folder.Changed(ctx, past.Last, now)
	if err != nil {
		return gone, err
	}
	suspect := provision.SetOf(moved)
	work, err := netChange(ctx, folder, past.Own, func(c history.Change, name string) bool {
		return suspect[name] && (c.Finished || !finishedOnly)
	})
	if err != nil {
		return gone, err
	}
	missing, err := folder.Carry(ctx, work, repo.CarryOptions{DryRun: true})
	return missing.Change, err
}

// netChange joins changes into one, for the files of which counts says so when they were last changed.
func netChange(
	ctx context.Context, trees *repo.Folder, changes []history.Change, counts func(history.Change, string) bool,
) (net objects.Change, err error) {
	counted := map[string]bool{}
	for _, c := range changes {
		next, err := trees.Compare(ctx, c.From, c.To)
		if err != nil {
			return net, err
		}
		for _, name := range next.New.Names() {
			counted[name] = counts(c, name)
		}
		net = net.Then(next)
	}
	return net.Where(func(name string) bool { return counted[name] }), nil
}

func some(names []string) string { return plain.Some(names, 10) }
