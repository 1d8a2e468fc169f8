package private

import (
	"context"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"rein/internal/git/objects"
	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/sys/paths"
)

// Work is what commands have done in a workspace. Its names are relative to Dir.
type Work struct {
	objects.Change // of the visible files
	Output         Output
	// Commits has the commits that were made, by the top of the checkout's repository that has taken them.
	Commits map[string][]repo.Commit
	// Repositories are the folders, relative to the top, in which a command has made or cloned a repository.
	Repositories []string
}

// Collect finds what has changed in the copy since the last Sync or Collect.
func (w *Workspace) Collect(ctx context.Context) (work Work, err error) {
	c := w.copy
	wasUnsure := w.unsure
	w.unsure = true // It stays so after any error.
	if work.Commits, err = w.takeCommits(ctx); err != nil {
		return work, err
	}
	d, err := provision.Compare(ctx, c.about.Top, w.want)
	if err != nil {
		return work, err
	}
	extra := slices.DeleteFunc(slices.Clone(d.Extra), func(name string) bool { return path.Base(name) == ".git" })
	var visible, ignored []string
	reshaped := false
	for _, name := range d.Missing {
		mode, _, gone := provision.Lstat(filepath.Join(c.about.Top, name))
		e := w.want[name]
		if gone == nil && mode.IsDir() != e.Mode.IsDir() {
			extra = append(extra, name)
		}
		switch {
		case e.Mode.IsDir():
			reshaped = true
		case e.Blob != "":
			visible = append(visible, name)
		default:
			ignored = append(ignored, name)
		}
	}
	added, err := w.visibleAmong(ctx, extra)
	if err != nil {
		return work, err
	}
	if work.Output, err = w.output(slices.Concat(extra, ignored), provision.SetOf(added)); err != nil {
		return work, err
	}
	if work.Change, err = w.storeVisible(ctx, slices.Concat(visible, added)); err != nil {
		return work, err
	}
	work.Repositories = w.newRepositories(d.Extra, work.Output.Builds)
	w.unsure = wasUnsure || reshaped || len(ignored)+len(work.Output.Made)+len(work.Repositories) > 0
	return work, provision.Settle(string(c.slot))
}

// Revert takes back in the copy a change to visible files that the folder does not get.
func (w *Workspace) Revert(ctx context.Context, change objects.Change) error {
	if len(change.Old) == 0 {
		return nil
	}
	w.unsure = true
	if err := w.from.Write(ctx, w.Dir(), change.Old); err != nil {
		return err
	}
	names := change.Old.Names()
	for i, name := range names {
		names[i] = path.Join(w.copy.about.Prefix, name)
	}
	_, err := w.storeVisible(ctx, names)
	return err
}

// visibleAmong lists the new files that belong in a snapshot.
func (w *Workspace) visibleAmong(ctx context.Context, extra []string) ([]string, error) {
	c := w.copy
	if len(extra) == 0 {
		return nil, nil
	}
	watched := make([]string, len(w.pool.Watched))
	for i, name := range w.pool.Watched {
		watched[i] = path.Join(c.about.Prefix, filepath.ToSlash(name))
	}
	visible, err := w.from.VisibleInCopy(ctx, c.about.Top, extra)
	return slices.Compact(slices.Sorted(slices.Values(append(visible, repo.WatchedAmong(c.about.Top, watched, extra)...)))), err
}

func (w *Workspace) storeVisible(ctx context.Context, names []string) (objects.Change, error) {
	now, err := w.copy.trees.Store(ctx, w.copy.about.Top, slices.Compact(slices.Sorted(slices.Values(names))))
	if err != nil {
		return objects.Change{}, err
	}
	maps.DeleteFunc(now, func(name string, e *provision.Entry) bool {
		old := w.want[name]
		if e == nil {
			return old == nil || old.Blob == ""
		}
		e.Source = provision.Stamp{} // The checkout's file has yet to be looked at.
		same := old != nil && old.Blob == e.Blob && old.Mode == e.Mode
		if same {
			old.Made = e.Made
		}
		return same
	})
	return w.record(ctx, now)
}

func (w *Workspace) takeCommits(ctx context.Context) (commits map[string][]repo.Commit, err error) {
	about := w.copy.about
	commits = map[string][]repo.Commit{}
	for _, name := range about.Repositories {
		top, lent := filepath.Join(about.From, name), filepath.Join(about.Top, name, ".git")
		if paths.Resolve(lent) != lent {
			continue
		}
		tips, takeErr := repo.TakeCommits(ctx, top, lent)
		if err = errors.Join(err, takeErr); len(tips) > 0 {
			commits[top] = tips
		}
	}
	return commits, err
}
