package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"rein/internal/git/objects"
	"rein/internal/git/private"
	"rein/internal/git/repo"
	"rein/internal/sys/paths"
	"rein/internal/text/plain"
)

// Landing says how a worktree's work is merged back.
type Landing struct {
	Message string
	Watched []string
	// Landed, if it is set, is given the commit that has put the work on a branch.
	Landed func(commit string)
	// Planned, if it is set, is told of the files that are about to change, which are named from the folder.
	Planned func(objects.Change) error
	// Receipts, if it is set, records the ignored files that come back.
	Receipts *private.Receipts
	// Prove, if it is set, lets lines that both sides added at one place be kept. An error of its stops the merge.
	Prove func(context.Context, Joined) error
	// Revised is set for work that was sent back, which may have been asked to rewrite a changelog's entries.
	Revised bool
}

// Joined is a merge that would keep both sides' added lines.
type Joined struct {
	Files         []string
	Before, After string // These are snapshots of the folder that it goes into.
	// Try calls use while a new worktree, with the given chain, has the files of After. A fleet has none.
	Try func(ctx context.Context, chain []string, use func() error) error
}

// Unmerged is the error of a MergeBack that has left the work where it was.
type Unmerged struct {
	Err          error
	Branch, Path string
	Patch        string // This is the start of the work, if it conflicts.
}

func (u *Unmerged) Error() string {
	return fmt.Sprintf("%v; its work is on branch %s, in %s", u.Err, u.Branch, u.Path)
}

func (u *Unmerged) Unwrap() error { return u.Err }

// MergeBack brings a worktree's changes into the folder that it was made from,
// with its ignored output, and removes it. After a conflict, which is a *repo.ConflictError, both are as they were.
func (s *Set) MergeBack(ctx context.Context, chain []string, l Landing) error {
	outer := chain[:len(chain)-1]
	into, err := s.Open(ctx, outer, l.Watched...)
	if err != nil {
		return err
	}
	from, err := s.Open(ctx, chain, l.Watched...)
	if err != nil {
		return err
	}
	o := repo.MergeOptions{Commit: s.Commits(outer), Message: l.Message, Watched: l.Watched, Landed: l.Landed, Join: l.Prove != nil}
	o.KeepEntries, o.Planned = !l.Revised, l.plannedIn(into.Dir)
	if err := s.merge(ctx, into, from, o, l); err != nil {
		const longestPatch = 30_000
		patch, _ := from.Git().Line(ctx, "show", "--format=", "--no-ext-diff", "--no-textconv", "--no-color", "--no-show-signature",
			"HEAD", "--") // The conflict is reported with or without it.
		return &Unmerged{Err: err, Branch: s.BranchOf(chain), Path: s.pathOf(chain), Patch: plain.Clip(patch, longestPatch)}
	}
	if err := s.rescue(ctx, chain, from, into, l); err != nil {
		return err
	}
	return s.remove(ctx, chain)
}

// plannedIn gathers the plans of a checkout and its submodules, as far as they lie in dir.
func (l Landing) plannedIn(dir string) func(top string, c objects.Change) error {
	if l.Planned == nil {
		return nil
	}
	plans := map[string]objects.Change{}
	return func(top string, c objects.Change) error {
		var within, all objects.Change
		for i, old := range c.Old {
			if name, ok := paths.Inside(dir, filepath.Join(top, old.Name)); ok {
				now := c.New[i]
				old.Name, now.Name = name, name
				within.Old, within.New = append(within.Old, old), append(within.New, now)
			}
		}
		plans[top] = within
		for _, plan := range plans {
			all = all.Then(plan)
		}
		return l.Planned(all)
	}
}

func (s *Set) remove(ctx context.Context, chain []string) error {
	s.mu.Lock()
	delete(s.folders, s.BranchOf(chain))
	s.mu.Unlock()
	os.Remove(s.pathOf(chain) + readySuffix)
	return s.Base.RemoveWorktree(ctx, s.pathOf(chain), true)
}

// merge proves joined lines afresh if the files change meanwhile, but not for ever.
func (s *Set) merge(ctx context.Context, into, from *repo.Folder, o repo.MergeOptions, l Landing) error {
	const mostProofs = 3
	for proofs := 0; ; proofs++ {
		err := into.Merge(ctx, from, o)
		unproven, ok := errors.AsType[*repo.JoinError](err)
		if !ok {
			return err
		} else if proofs == mostProofs {
			return &unproven.ConflictError
		}
		joined := Joined{Files: unproven.Paths, Try: func(ctx context.Context, chain []string, use func() error) error {
			return s.try(ctx, chain, unproven.Edits, l.Watched, use)
		}}
		if joined.Before, err = into.Snapshot(ctx, l.Watched...); err != nil {
			return err
		}
		if joined.After, err = into.Patch(ctx, joined.Before, unproven.Edits); err != nil {
			return err
		}
		if err := l.Prove(ctx, joined); err != nil {
			return err
		}
		o.Proven = unproven.Key
	}
}

func (s *Set) try(ctx context.Context, chain []string, edits objects.Edits, watched []string, use func() error) (err error) {
	if err := s.remove(ctx, chain); err != nil { // A kill may have left one.
		return err
	}
	defer func() { err = errors.Join(err, s.remove(context.WithoutCancel(ctx), chain)) }()
	folder, err := s.Open(ctx, chain, watched...)
	if err != nil {
		return err
	}
	if err := folder.Write(ctx, folder.Dir, edits); err != nil {
		return err
	}
	return use()
}
