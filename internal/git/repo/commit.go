package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"rein/internal/git"
	"rein/internal/git/objects"
	"rein/internal/git/provision"
	"rein/internal/sys/paths"
)

// Commit commits the folder's changes on the current branch, and returns "" if there
// are none. With paths, it commits only those and leaves whatever else is staged.
// A worktree of rein's is first put back on its own branch, and has its submodules'
// changes committed in them. It runs no hooks.
func (f *Folder) Commit(ctx context.Context, message string, paths ...string) (commit string, err error) {
	scope, err := f.relative(paths)
	if err != nil {
		return "", err
	}
	e, err := f.edit(ctx)
	if err != nil {
		return "", err
	}
	defer e.close()
	if err := e.reclaim(ctx, message); err != nil {
		return "", err
	}
	for i, name := range scope {
		scope[i] = path.Join(f.prefix(), name)
	}
	switch {
	case len(scope) > 0:
	case e.record.Branch != "":
		scope = []string{"."} // all of a worktree of rein's is the run's work
	default:
		scope = []string{f.prefix()}
	}
	if err := e.commitSubmodules(ctx, message, scope...); err != nil {
		return "", err
	}
	tree, err := e.presentTree(ctx, scope...)
	if err != nil {
		return "", err
	}
	return e.commit(ctx, tree, message, scope...)
}

// editor has the sole use of a checkout until it is closed. Its paths are relative
// to the top of the checkout.
type editor struct {
	*Folder
	g      git.Runner
	head   string // empty before the first commit
	record record // zero unless rein made the checkout
	temp   string
	close  func()
}

// edit waits for the checkout, and finishes a merge into it that was cut off.
func (f *Folder) edit(ctx context.Context) (*editor, error) {
	if !f.InGit() {
		return nil, f.notGit()
	}
	unlock, err := f.lockFiles(ctx)
	if err != nil {
		return nil, err
	}
	scratch := filepath.Join(f.statePath("work", f.top), "temp")
	e := &editor{Folder: f, close: func() {
		os.RemoveAll(scratch)
		unlock()
	}}
	if err := e.start(ctx, scratch); err != nil {
		e.close()
		return nil, err
	}
	return e, nil
}

func (e *editor) start(ctx context.Context, scratch string) (err error) {
	if err := errors.Join(os.MkdirAll(scratch, 0o700), e.store.Create()); err != nil {
		return err
	}
	// A new name each time, since a git that outlived a killed rein may still use the last.
	if e.temp, err = os.MkdirTemp(scratch, ""); err != nil {
		return err
	}
	if e.record, err = e.loadRecord(e.top); err != nil {
		return err
	}
	if e.g, err = e.configured(ctx); err != nil {
		return err
	}
	if e.head, err = e.g.Find(ctx, "HEAD"); err != nil {
		return err
	}
	return e.resumeMerge(ctx)
}

func (f *Folder) notGit() error {
	if f.InGit() {
		return fmt.Errorf("%w, and %s has no commit yet: run `git add -A && git commit -m Start` there", ErrNotGit, f.top)
	}
	return fmt.Errorf("%w, and %s is not in one: run `git init && git add -A && git commit -m Start` there", ErrNotGit, f.Dir)
}

// indexOf returns a git with an index of its own that holds tree. That index knows
// no file's times or flags, so git has to read each file that is added to it.
func (e *editor) indexOf(ctx context.Context, tree string) (git.Runner, error) {
	g := e.g.With("GIT_INDEX_FILE=" + filepath.Join(e.temp, "index"))
	return g, g.Run(ctx, "read-tree", cmp.Or(tree, "--empty"))
}

// presentTree returns HEAD's tree with the files under scope as they are now. Unlike
// a snapshot it is in the user's repository, and follows its rules for line endings.
func (e *editor) presentTree(ctx context.Context, scope ...string) (string, error) {
	g, err := e.indexOf(ctx, e.head)
	if err != nil {
		return "", err
	}
	committed, err := g.Fields(ctx, "ls-files", "-z")
	if err != nil {
		return "", err
	}
	present, kept, err := e.presentFiles(ctx)
	if err != nil {
		return "", err
	}
	gone := slices.DeleteFunc(committed, func(name string) bool { return kept[name] || !under(name, scope...) })
	if err := g.Given(gone).Run(ctx, "update-index", "--force-remove", "-z", "--stdin"); err != nil {
		return "", err
	}
	present = slices.DeleteFunc(present, func(name string) bool { return !under(name, scope...) })
	if err := g.Given(present).Run(ctx, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return "", err
	}
	return g.Line(ctx, "write-tree")
}

// presentFiles lists what a commit would hold. kept also has what a sparse checkout leaves out.
func (e *editor) presentFiles(ctx context.Context) (present []string, kept map[string]bool, err error) {
	items, err := listFiles(ctx, e.g)
	if err != nil {
		return nil, nil, err
	}
	kept = map[string]bool{}
	var untracked []listed
	eligible := e.eligible(e.top)
	add := func(item listed) {
		info, err := os.Lstat(filepath.Join(e.top, item.name))
		there := err == nil && eligible(item.name) && (objects.ModeOf(info.Mode()) != 0 || item.submodule)
		if there {
			present = append(present, item.name)
		}
		kept[item.name] = there || item.sparse
	}
	copied := provision.SetOf(e.record.Copied)
	for _, item := range items {
		if item.tracked && (!item.submodule || !e.isStray(item.name)) {
			add(item)
		} else if !provision.Covers(copied, item.name) {
			untracked = append(untracked, item)
		}
	}
	names, err := e.expand(ctx, e.top, untracked)
	for _, name := range names {
		add(listed{name: name})
	}
	return present, kept, err
}

// commit moves the branch to a new commit of tree, unless it has that tree already.
func (e *editor) commit(ctx context.Context, tree, message string, scope ...string) (commit string, err error) {
	if err := e.refuseMidMerge(); err != nil {
		return "", err
	}
	if e.record.Merging != nil {
		commit, err = e.conclude(ctx, tree, message)
	} else {
		commit, err = e.commitIfChanged(ctx, tree, message, e.author)
	}
	if err == nil && commit == e.head {
		commit = ""
	} else if err == nil {
		err = e.advance(ctx, commit, scope...)
	}
	if err == nil && e.record.Merging != nil {
		e.record.Merging = nil
		err = e.saveRecord(e.top, e.record)
	}
	return commit, err
}

func (e *editor) refuseMidMerge() error {
	if paths.Exists(filepath.Join(e.gitDir, "MERGE_HEAD")) {
		return fmt.Errorf("a merge is in progress in %s: finish it, or run `git merge --abort` there", e.top)
	}
	return nil
}

// commitIfChanged returns HEAD or a new child of it, whichever has tree.
func (e *editor) commitIfChanged(
	ctx context.Context, tree, message string, create func(context.Context, string, string, ...string) (string, error),
) (string, error) {
	if e.head == "" {
		if names, err := e.g.Line(ctx, "ls-tree", tree); err != nil || names == "" {
			return "", err
		}
		return create(ctx, tree, message)
	}
	if old, err := e.g.Find(ctx, e.head+"^{tree}"); err != nil || old == tree {
		return e.head, err
	}
	return create(ctx, tree, message, e.head)
}

// author makes a commit for a branch. The user's own checkout says whose it is, since an includeIf may match only there.
func (e *editor) author(ctx context.Context, tree, message string, parents ...string) (_ string, err error) {
	g := e.g
	if origin := e.record.Origin; origin != "" && checkoutAt(origin).commonDir == e.commonDir {
		if g, err = checkoutAt(origin).configured(ctx); err != nil {
			return "", err
		}
	}
	commit, unsigned, err := g.Author(ctx, tree, message, parents...)
	if err == nil && unsigned != "" && e.Unsigned != nil {
		e.Unsigned(unsigned)
	}
	return commit, err
}

// newCommit makes a commit for rein's own use.
func (e *editor) newCommit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", message, tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return e.g.Line(ctx, args...)
}

// advance brings the index under scope, and then the branch, to commit.
func (e *editor) advance(ctx context.Context, commit string, scope ...string) error {
	branch, err := e.g.Branch(ctx)
	if err != nil {
		return err
	}
	released := branch == "" && e.record.Released != ""
	err = e.changeRepository(ctx, e.locksOf(cmp.Or(branch, e.record.Branch)), func() error {
		if released {
			if err := e.g.MoveBranch(ctx, e.commonDir, e.record.Branch, commit, e.record.Released); err != nil {
				return err
			}
		}
		if err := e.g.Given(scope).Run(ctx, "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", commit); err != nil {
			return err
		}
		return e.g.Run(ctx, "update-ref", "-m", "commit: by rein", "HEAD", commit, e.head)
	})
	if err != nil {
		return err
	}
	if e.head = commit; released {
		return e.noteReleased(commit)
	}
	return nil
}

// locksOf lists the lock files that git takes to move the index, HEAD and a branch.
func (e *editor) locksOf(branch string) []string {
	return []string{filepath.Join(e.gitDir, "index.lock"), filepath.Join(e.gitDir, "HEAD.lock"), e.branchLock(branch)}
}
