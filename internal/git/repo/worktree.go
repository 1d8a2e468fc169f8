package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"rein/internal/git"
	"rein/internal/git/objects"
	"rein/internal/git/provision"
	"rein/internal/sys/paths"
)

// WorktreeOptions describes a worktree to add.
type WorktreeOptions struct {
	Path    string   // the top of the worktree: a folder that is new or empty
	Branch  string   // see BranchName
	Fetched bool     // From is a forge's commit
	Current bool     // start from the checkout's present files instead of HEAD
	From    string   // the hash of the commit that a new branch starts from, in place of HEAD
	Copy    []string // globs, relative to the folder, of ignored files and folders to copy in
	Watched []string // files and folders that it gets even if git ignores them
	Spare   string   // a folder that passes dependencies from a removed worktree to the next; may be empty
	// Note, if it is set, is told what the worktree goes without.
	Note func(string)

	gitlink string // for a submodule, the commit that the outer repository has for it
}

func (o WorktreeOptions) note(format string, args ...any) {
	if o.Note != nil {
		o.Note(fmt.Sprintf(format, args...))
	}
}

// record is what rein knows about a worktree that it made.
type record struct {
	Branch     string
	Base       string   // the commit that it started from
	Fetched    bool     // Base is not the checkout's own commit, so to lose it loses nothing
	Repository string   // the common git folder
	Prefix     string   // the subfolder that AddWorktree returned
	Unfinished bool     // it was never handed out, so its files are nobody's work
	Copied     []string // the files and folders that it was given, which stay out of commits
	Submodules []string // those that are worktrees of the checkout's
	Spare      string
	Watched    []objects.Entry // the watched files of the folder that it was made from, as they were then

	Origin   string     // the top of the user's checkout, whose settings say who commits
	Released string     // the tip of its branch when it last had that, while it is detached
	Shared   bool       // somebody else has committed to its branch
	Merging  *openMerge // the merge that its next commit concludes
}

func (f *Folder) loadRecord(top string) (r record, err error) {
	err = provision.Load(f.statePath("worktrees", top), &r)
	return r, err
}

func (f *Folder) saveRecord(top string, r record) error {
	return provision.Save(f.statePath("worktrees", top), r)
}

// AddWorktree makes a worktree on a new branch, and returns its counterpart of this
// folder. Called again, it finishes or reopens the worktree, or checks the branch
// out anew if the folder is gone.
func (f *Folder) AddWorktree(ctx context.Context, o WorktreeOptions) (*Folder, error) {
	top, err := f.checkOptions(ctx, o)
	if err != nil {
		return nil, err
	}
	unlock, err := f.lockWorktree(ctx, top)
	if err != nil {
		return nil, err
	}
	defer unlock()
	r, err := f.loadRecord(top)
	if err != nil {
		return nil, err
	}
	if r.Unfinished {
		if err := f.discard(ctx, top); err != nil {
			return nil, err
		}
	}
	if r.Branch != o.Branch || r.Repository != f.commonDir {
		r = record{Branch: o.Branch, Repository: f.commonDir}
	}
	outer, err := f.loadRecord(f.top)
	if err != nil {
		return nil, err
	}
	r.Prefix, r.Origin = f.prefix(), cmp.Or(outer.Origin, f.top)
	if vacant(top) {
		err = f.makeWorktree(ctx, top, r, o)
	} else {
		err = f.adopt(ctx, top, r)
	}
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(top, r.Prefix)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	folder, err := Open(dir, f.state)
	if err != nil {
		return nil, err
	}
	return folder, folder.takeUp(ctx)
}

func (f *Folder) checkOptions(ctx context.Context, o WorktreeOptions) (top string, err error) {
	if !f.InGit() {
		return "", f.notGit()
	}
	if o.Path == "" {
		return "", errors.New("a worktree needs a path")
	}
	if valid, err := f.git().Ask(ctx, "check-ref-format", "refs/heads/"+o.Branch); err != nil {
		return "", err
	} else if !valid || strings.HasPrefix(o.Branch, "-") {
		return "", fmt.Errorf("%q is not a valid name for a branch", o.Branch)
	}
	if err := checkGlobs(o.Copy); err != nil {
		return "", err
	}
	return paths.Resolve(o.Path), nil
}

// adopt accepts what is at top if it is the worktree that r describes.
func (f *Folder) adopt(ctx context.Context, top string, r record) error {
	inUse := fmt.Errorf("%s is in use, and is not a worktree of the branch %s: move it away, or name another folder", top, r.Branch)
	c := checkoutAt(top)
	if c.commonDir != f.commonDir || c.gitDir == c.commonDir {
		return inUse
	}
	if r.Base != "" {
		return nil
	}
	branch, err := c.git().Branch(ctx)
	if err != nil {
		return err
	}
	if branch != r.Branch {
		return inUse
	}
	if r.Base, err = f.forkPoint(ctx, r.Branch); err != nil {
		return err
	}
	return f.saveRecord(top, r)
}

func (f *Folder) forkPoint(ctx context.Context, branch string) (string, error) {
	return f.git().Line(ctx, "merge-base", "HEAD", "refs/heads/"+branch)
}

func (f *Folder) makeWorktree(ctx context.Context, top string, r record, o WorktreeOptions) error {
	if f.ignoresFolder(ctx, f.Dir) {
		return fmt.Errorf("git ignores the work folder %s, so a worktree would start without its files and bring none back: "+
			"work in a folder that is not ignored, or without a worktree", f.Dir)
	}
	tip, err := f.git().Find(ctx, "refs/heads/"+o.Branch)
	switch {
	case err != nil:
	case tip == "":
		r.Base, err = f.startingPoint(ctx, o)
		r.Fetched = o.Fetched
		err = errors.Join(err, os.RemoveAll(f.statePath("merged", top)))
	case r.Base == "":
		r.Base, err = f.forkPoint(ctx, o.Branch)
	}
	if err != nil {
		return err
	}
	r.Unfinished, r.Copied, r.Spare, r.Released, r.Merging = true, nil, o.Spare, tip, nil
	if err := f.saveRecord(top, r); err != nil {
		return err
	}
	if err := f.register(ctx, top, r, tip == ""); err != nil {
		return err
	}
	if err := f.fill(ctx, top, &r, o); err != nil {
		return err
	}
	r.Unfinished = false
	return f.saveRecord(top, r)
}

// fill gives an empty worktree its files.
func (f *Folder) fill(ctx context.Context, top string, r *record, o WorktreeOptions) error {
	g, err := checkoutAt(top).configured(ctx)
	if err != nil {
		return err
	}
	if err := g.Run(ctx, "read-tree", "--reset", "-u", "HEAD"); err != nil {
		return err
	}
	// A submodule's ignored files come with those of the outermost worktree.
	if err := f.addSubmodules(ctx, top, r, o); err != nil || o.gitlink != "" {
		return err
	}
	if err := f.lendWatched(ctx, top, r, o.Watched); err != nil {
		return err
	}
	if err := f.makeReady(ctx, top, r, o); err != nil {
		return err
	}
	return f.noteGiven(ctx, top, *r)
}

func (f *Folder) startingPoint(ctx context.Context, o WorktreeOptions) (string, error) {
	if o.gitlink != "" && !o.Current {
		return o.gitlink, nil
	}
	head, err := f.git().Find(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	if head == "" {
		return "", f.notGit()
	}
	if !o.Current {
		return cmp.Or(o.From, head), f.noteUncommitted(ctx, o)
	}
	e, err := f.edit(ctx)
	if err != nil {
		return "", err
	}
	defer e.close()
	tree, err := e.presentTree(ctx, ".")
	if err != nil {
		return "", err
	}
	return e.commitIfChanged(ctx, tree, "Start from the uncommitted changes", e.newCommit)
}

// register makes the branch and an empty worktree, and leaves the slow checkout until
// the repository is free for others.
func (f *Folder) register(ctx context.Context, top string, r record, newBranch bool) error {
	g := git.Runner{Dir: f.top}
	return f.changeRepository(ctx, []string{f.branchLock(r.Branch)}, func() error {
		if err := f.unregister(top); err != nil {
			return err
		}
		if !newBranch { // Somebody may have the branch checked out.
			return g.Run(ctx, "worktree", "add", "--quiet", "--no-checkout", "--detach", top, r.Released)
		}
		if err := g.Run(ctx, "update-ref", "-m", "branch: by rein", "refs/heads/"+r.Branch, r.Base, ""); err != nil {
			return err
		}
		return g.Run(ctx, "worktree", "add", "--quiet", "--no-checkout", top, r.Branch)
	})
}

// unregister makes git forget the worktree at top, and any that was cut off at the
// point where it breaks all later commands. `git worktree prune` would also forget
// the user's worktrees on disks that are not mounted.
func (c checkout) unregister(top string) error {
	parent := filepath.Join(c.commonDir, "worktrees")
	entries, err := os.ReadDir(parent)
	if absent(err) {
		return nil
	}
	for _, e := range entries {
		dir := filepath.Join(parent, e.Name())
		common, statErr := os.Stat(filepath.Join(dir, "commondir"))
		torn := statErr == nil && common.Size() == 0
		if torn || pointer(filepath.Join(dir, "gitdir"), "") == filepath.Join(top, ".git") {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}
	return err
}
