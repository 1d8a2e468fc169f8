package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"rein/internal/git"
	"rein/internal/git/provision"
	"rein/internal/sys/paths"
)

// WorktreeState is what removing a worktree would lose.
type WorktreeState struct {
	Branch   string
	Dirty    bool // it has changes that are not committed
	Unmerged bool // it has commits that are on no branch other than rein's own
}

// worktree is a linked worktree, of any repository. Its folder may be gone.
type worktree struct {
	record
	top        string
	repository *Folder
	merged     []string // commits whose work is known to be merged, though no branch has them
}

// findWorktree takes a worktree's top or the Dir that AddWorktree returned. It gives
// nil if nothing is left of one there.
func (f *Folder) findWorktree(ctx context.Context, path string) (*worktree, error) {
	path = paths.Resolve(path)
	for top := path; top != filepath.Dir(top); top = filepath.Dir(top) {
		r, err := f.loadRecord(top)
		if err != nil {
			return nil, err
		}
		if r.Branch != "" && (top == path || filepath.Join(top, r.Prefix) == path) {
			return f.worktreeAt(top, r), nil
		}
	}
	c := checkoutAt(path)
	if c.gitDir != c.commonDir {
		branch, err := c.git().Branch(ctx)
		return f.worktreeAt(path, record{Branch: branch, Repository: c.commonDir}), err
	}
	if paths.Exists(path) {
		return nil, fmt.Errorf("%s is not a linked git worktree", path)
	}
	return nil, nil
}

func (f *Folder) worktreeAt(top string, r record) *worktree {
	repository := *f
	repository.checkout = checkout{gitDir: r.Repository, commonDir: r.Repository}
	return &worktree{record: r, top: top, repository: &repository}
}

func (w *worktree) git() git.Runner {
	return git.Runner{Dir: w.Repository, Env: []string{"GIT_DIR=" + w.Repository}}
}

// InspectWorktree tells what the worktree at path holds. It may be of any repository.
// The given commits count as merged, as those do that a forge has squashed.
func (f *Folder) InspectWorktree(ctx context.Context, path string, merged ...string) (WorktreeState, error) {
	w, err := f.findWorktree(ctx, path)
	if w == nil || err != nil {
		return WorktreeState{}, err
	}
	w.merged = merged
	return w.inspect(ctx)
}

func (w *worktree) inspect(ctx context.Context) (state WorktreeState, err error) {
	state.Branch = w.Branch
	var head string
	if !w.Unfinished && !vacant(w.top) {
		if checkoutAt(w.top).commonDir != w.Repository {
			state.Dirty = true // git can no longer tell what in it is saved
		} else if head, state.Dirty, err = w.inspectFiles(ctx); err != nil {
			return state, err
		}
	}
	if !paths.Exists(w.Repository) {
		return state, nil
	}
	tip := "refs/heads/" + w.Branch
	if head == w.Released { // A person may since have rewritten the branch, which then stands for this commit.
		if now, _ := w.git().Find(ctx, tip); now != "" {
			head = ""
		}
	}
	args := []string{"rev-list", "--max-count=1", "--ignore-missing", tip, cmp.Or(head, tip), "--not"}
	args = append(args, "--exclude="+branchPrefix+"*", "--exclude="+w.Branch, "--branches", "--exclude=*/"+branchPrefix+"*", "--remotes")
	if w.Fetched {
		args = append(args, w.Base)
	}
	only, err := w.git().Line(ctx, append(args, w.merged...)...)
	state.Unmerged = only != ""
	return state, err
}

func (w *worktree) inspectFiles(ctx context.Context) (head string, dirty bool, err error) {
	folder, err := Open(w.top, w.repository.state)
	if err != nil {
		return "", false, err
	}
	e, err := folder.edit(ctx)
	if err != nil {
		return "", false, err
	}
	defer e.close()
	present, err := e.presentTree(ctx, ".")
	if err != nil {
		return "", false, err
	}
	if committed, err := e.g.Find(ctx, "HEAD^{tree}"); err != nil || committed != present {
		return e.head, true, err
	}
	if same, err := e.g.Ask(ctx, "diff-index", "--cached", "--quiet", e.head, "--"); err != nil || !same {
		return e.head, true, err
	}
	items, err := listFiles(ctx, e.g)
	if err != nil {
		return "", false, err
	}
	dirty, err = w.submodulesHoldWork(ctx, items)
	return e.head, dirty, err
}

// PruneWorktree removes the worktree at path and its branch if that loses nothing.
// Otherwise kept says why they stay. Whether a run still uses it is for the caller to know.
func (f *Folder) PruneWorktree(ctx context.Context, path string, merged ...string) (kept string, err error) {
	w, err := f.findWorktree(ctx, path)
	if w == nil || err != nil {
		return "", err
	}
	w.merged = merged
	switch state, err := w.inspect(ctx); {
	case err != nil:
		return "", err
	case state.Dirty:
		return "it has uncommitted changes", nil
	case state.Unmerged:
		return fmt.Sprintf("it has commits that are not merged (on %s)", cmp.Or(w.Branch, "no branch")), nil
	case !w.Unfinished && paths.Exists(w.top) && paths.Exists(filepath.Join(cmp.Or(checkoutAt(w.top).gitDir, w.top), "locked")):
		return "it is locked: `git worktree unlock` frees it", nil
	default:
		return "", w.remove(ctx, deleteIfMerged)
	}
}

// RemoveWorktree removes the worktree at path, whatever it holds. Removing one that
// is gone is no error.
func (f *Folder) RemoveWorktree(ctx context.Context, path string, deleteBranch bool) error {
	w, err := f.findWorktree(ctx, path)
	if w == nil || err != nil {
		return err
	}
	if deleteBranch {
		return w.remove(ctx, deleteAlways)
	}
	return w.remove(ctx, keepBranch)
}

// branchFate is what becomes of the branches of a worktree, and of its submodules, when it is removed.
type branchFate int

const (
	keepBranch branchFate = iota
	deleteIfMerged
	deleteAlways
)

func (w *worktree) remove(ctx context.Context, fate branchFate) error {
	f := w.repository
	unlock, err := f.lockWorktree(ctx, w.top)
	if err != nil {
		return err
	}
	defer unlock()
	// Half a worktree must not be reopened, or kept for the files that it lacks.
	w.Unfinished = true
	if err := f.saveRecord(w.top, w.record); err != nil {
		return err
	}
	if err := w.removeSubmodules(ctx, fate); err != nil {
		return err
	}
	if fate == deleteIfMerged {
		if only, err := w.holdsOnlyCopy(ctx); err != nil {
			return err
		} else if only {
			fate = keepBranch
		}
	} else {
		provision.Spare(w.Spare).Put(w.top)
	}
	if err := f.discard(ctx, w.top); err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(f.statePath("seen", filepath.Join(w.top, w.Prefix))), os.RemoveAll(f.statePath("work", w.top))); err != nil {
		return err
	}
	if fate == keepBranch {
		w.Unfinished = false
		return f.saveRecord(w.top, w.record)
	}
	if err := w.deleteBranch(ctx); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(f.statePath("merged", w.top)), os.Remove(f.statePath("worktrees", w.top)))
}

// deleteBranch leaves a branch that the user has checked out elsewhere.
func (w *worktree) deleteBranch(ctx context.Context) error {
	if w.Branch == "" || !paths.Exists(w.Repository) {
		return nil
	}
	ref := "refs/heads/" + w.Branch
	locks := []string{w.repository.branchLock(w.Branch), filepath.Join(w.Repository, "packed-refs.lock"), filepath.Join(w.Repository, "packed-refs.new")}
	return w.repository.changeRepository(ctx, locks, func() error {
		if user, err := w.git().HolderOf(ctx, w.Repository, w.Branch); err != nil || user.Top != "" {
			return err
		}
		return w.git().Run(ctx, "update-ref", "--no-deref", "-d", ref)
	})
}

// discard removes a worktree's files and what git knows of it.
func (f *Folder) discard(ctx context.Context, top string) error {
	if err := errors.Join(provision.RemoveAll(top), provision.RemoveSide(top)); err != nil {
		return fmt.Errorf("removing a worktree: %w", err)
	}
	if !paths.Exists(f.commonDir) {
		return nil
	}
	return f.changeRepository(ctx, nil, func() error { return f.unregister(top) })
}
