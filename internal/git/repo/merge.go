package repo

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/git/join"
	"rein/internal/git/objects"
	"rein/internal/git/provision"
)

// MergeOptions says how a worktree's changes arrive.
type MergeOptions struct {
	// Commit is for a folder that is itself a worktree of rein's. What is pending on
	// both sides is committed, and the worktree's work becomes one commit on this branch.
	// Without it only files change.
	Commit  bool
	Message string
	Watched []string // files and folders whose changes arrive even if git ignores them
	// Landed, if it is set, is given the commit that has put the work on the branch.
	Landed func(commit string)
	// Planned, if it is set, is told what is about to be done to the files under top, as by Carry.
	Planned func(top string, c objects.Change) error
	// Join keeps the lines that both sides added at one place. Nobody has seen the result, so the merge first fails
	// with a *JoinError, and goes through when Proven is that error's Key.
	Join   bool
	Proven string
	// KeepEntries keeps the entries that this branch has gained in a changelog, even if the worktree wrote over them.
	KeepEntries bool

	trial bool // only look for conflicts
}

// ConflictError is the error of a Merge that changed nothing because both sides changed the same files.
type ConflictError struct {
	Paths []string // relative to the folder
}

func (e *ConflictError) Error() string {
	return "the changes conflict in " + strings.Join(e.Paths, ", ")
}

// JoinError is the error of a Merge that changed nothing because its result has yet to be proven.
type JoinError struct {
	ConflictError               // names the files in which lines would be joined
	Edits         objects.Edits // all that the merge would do to the folder
	Key           string
}

// Merge brings into this folder what the worktree from changed since its base, or
// since it was last merged here. It needs git 2.38 or later.
func (f *Folder) Merge(ctx context.Context, from *Folder, o MergeOptions) error {
	if !f.InGit() {
		return f.notGit()
	}
	if from.commonDir != f.commonDir || from.top == f.top {
		return fmt.Errorf("cannot merge %s: it is not another worktree of %s", from.Dir, f.top)
	}
	// Always locking in the same order keeps two opposite merges from waiting for each other.
	editors := map[*Folder]*editor{}
	for _, folder := range slices.SortedFunc(slices.Values([]*Folder{f, from}), func(a, b *Folder) int { return cmp.Compare(a.top, b.top) }) {
		e, err := folder.edit(ctx)
		if err != nil {
			return err
		}
		defer e.close()
		editors[folder] = e
	}
	return editors[f].merge(ctx, editors[from], o)
}

const pendingMessage = "Save the changes made before a merge"

func (e *editor) merge(ctx context.Context, from *editor, o MergeOptions) error {
	if err := from.reclaim(ctx, o.Message); err != nil {
		return err
	}
	if o.Commit {
		if err := e.reclaim(ctx, pendingMessage); err != nil {
			return err
		}
	}
	base, err := e.mergeBase(ctx, from)
	if err != nil {
		return err
	}
	submodules, err := e.sharedSubmodules(ctx, from, base)
	if err != nil {
		return err
	}
	// No submodule changes until it is known that nothing conflicts, in any of them or outside them.
	if len(submodules) > 0 || o.trial {
		trial := o
		trial.trial = true
		if _, err := e.prepare(ctx, from, base, submodules, trial); err != nil || o.trial {
			return err
		}
	}
	m, err := e.prepare(ctx, from, base, submodules, o)
	if err != nil {
		return err
	}
	return e.finish(ctx, from, m, o)
}

// preparedMerge is a merge that has changed none of the checkout's own files yet.
type preparedMerge struct {
	ours, theirs, merged string
	joined               []string
	plan                 mergePlan
}

// prepare merges the submodules, and works out the rest.
func (e *editor) prepare(
	ctx context.Context, from *editor, base string, submodules []string, o MergeOptions,
) (m preparedMerge, err error) {
	if err := e.mergeSubmodules(ctx, from, submodules, o); err != nil {
		return m, err
	}
	if m.ours, err = e.presentTree(ctx, "."); err != nil {
		return m, err
	}
	if m.theirs, err = from.presentTree(ctx, "."); err != nil {
		return m, err
	}
	arriving, err := e.withGitlinksOf(ctx, m.theirs, base, submodules)
	if err != nil {
		return m, err
	}
	if o.Join && o.KeepEntries && e.record.Base != "" {
		if base, err = join.TrueBase(ctx, e.g, e.record.Base, base, arriving); err != nil {
			return m, err
		}
	}
	if m.merged, m.joined, err = e.mergeTrees(ctx, base, m.ours, arriving, o.Join); err != nil {
		return m, err
	}
	if m.plan, err = e.stage(ctx, m.ours, m.merged); err != nil {
		return m, err
	}
	if err := e.stageWatched(ctx, from, o.Watched, &m.plan); err != nil {
		return m, err
	}
	// Submodules move between a trial and the merge, so the key is made of the files alone.
	if key := shortHash(fmt.Sprint(m.plan.Before, m.plan.After, e.head)); len(m.joined) > 0 && key != o.Proven {
		unproven := &JoinError{ConflictError: *e.conflict(m.joined), Key: key}
		for _, file := range m.plan.After {
			if name, ok := inside(e.Dir, filepath.Join(e.top, file.Name)); ok {
				unproven.Edits = append(unproven.Edits, objects.Entry{Name: name, Mode: file.Mode, ID: file.ID})
			}
		}
		return m, unproven
	}
	return m, nil
}

func (e *editor) finish(ctx context.Context, from *editor, m preparedMerge, o MergeOptions) (err error) {
	plan := m.plan
	if o.Commit {
		message := cmp.Or(o.Message, "Merge "+cmp.Or(from.record.Branch, from.top))
		if _, err := from.commit(ctx, m.theirs, message, "."); err != nil {
			return err
		}
		if _, err := e.commit(ctx, m.ours, pendingMessage, "."); err != nil {
			return err
		}
		if plan.Commit, err = e.land(ctx, from, m.merged, message); err != nil {
			return err
		}
	}
	plan.Head, plan.From, plan.Tree, plan.planned = e.head, from.top, m.theirs, o.Planned
	if err := provision.Save(e.planPath(), plan); err != nil {
		return err
	}
	if err := e.carryOut(context.WithoutCancel(ctx), plan); err != nil {
		return err
	}
	if o.Landed != nil && o.Commit && plan.Commit != plan.Head {
		o.Landed(plan.Commit)
	}
	return nil
}

// mergedPath keeps the tree of the worktree from as it was last merged here.
func (e *editor) mergedPath(from string) string {
	return filepath.Join(e.statePath("merged", from), shortHash(e.top))
}

func (e *editor) mergeBase(ctx context.Context, from *editor) (tree string, err error) {
	var last string
	if err := provision.Load(e.mergedPath(from.top), &last); err != nil {
		return "", err
	}
	start := from.record.Base
	// A person may have merged this branch into the worktree's, or rebased that onto it.
	if fork, _ := e.forkFrom(ctx, from.head); fork != "" && start != "" && fork != start {
		if later, _ := e.g.Ask(ctx, "merge-base", "--is-ancestor", start, fork); later {
			start = fork
		}
	}
	for _, base := range []string{last, start} {
		if base == "" {
			continue
		}
		if tree, err := e.g.Find(ctx, base+"^{tree}"); err != nil || tree != "" {
			return tree, err
		}
	}
	fork, err := e.g.Line(ctx, "merge-base", e.head, from.head)
	return fork + "^{tree}", err
}

// mergeTrees touches no file. Git finds the base in history, so it is given one.
func (e *editor) mergeTrees(ctx context.Context, base, ours, theirs string, joins bool) (tree string, joined []string, err error) {
	switch base {
	case theirs:
		return ours, nil, nil
	case ours:
		return theirs, nil, nil
	}
	root, err := e.newCommit(ctx, base, "base")
	if err != nil {
		return "", nil, err
	}
	var sides [2]string
	for i, tree := range []string{ours, theirs} {
		if sides[i], err = e.newCommit(ctx, tree, "side", root); err != nil {
			return "", nil, err
		}
	}
	var m join.Merged
	if joins {
		m, err = join.Commits(ctx, e.g, sides)
	} else {
		m.Tree, m.Clashes, err = e.g.MergeCommits(ctx, sides)
	}
	if len(m.Clashes) > 0 {
		return "", nil, e.conflict(m.Clashes)
	}
	return m.Tree, m.Joined, err
}

func (e *editor) conflict(names []string) *ConflictError {
	for i, name := range names {
		names[i], _ = inside(e.Dir, filepath.Join(e.top, name))
	}
	slices.Sort(names)
	return &ConflictError{Paths: slices.Compact(names)}
}

// land returns the commit that puts a worktree's work, which merges to tree, on this branch. It is one child of HEAD,
// unless the worktree has commits of a person's, which are never rewritten.
func (e *editor) land(ctx context.Context, from *editor, tree, message string) (string, error) {
	own, err := e.g.Fields(ctx, "log", "-z", "--no-show-signature", "--format=%P%n%T%n%B", from.head, "--not", e.head,
		cmp.Or(from.record.Base, e.head), "--")
	if err != nil {
		return "", err
	}
	if len(own) > 0 && from.record.Shared {
		if fork, _ := e.forkFrom(ctx, from.head); fork == e.head && strings.Contains(own[0], "\n"+tree+"\n") {
			return from.head, nil
		}
		return e.author(ctx, tree, message, e.head, from.head)
	}
	if len(own) == 1 { // A step may have made that commit, with a message of its own.
		about := strings.SplitN(own[0], "\n", 3)
		if message = about[2]; about[0] == e.head && about[1] == tree {
			return from.head, nil
		}
	}
	return e.commitIfChanged(ctx, tree, message, e.author)
}
