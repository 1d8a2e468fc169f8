package repo

import (
	"context"
	"fmt"
	"slices"

	"rein/internal/git/join"
	"rein/internal/git/provision"
)

// openMerge is a merge whose conflicts were left in the files. The next commit concludes it.
type openMerge struct {
	Commit string
	Paths  []string // These are relative to the top of the checkout.
}

// Absorb merges a commit of the repository into the branch and files of a worktree of rein's. What is not committed
// stays so. A conflict is a *ConflictError, and changes nothing. With markers it is left in the files instead, whose
// names are returned, and the next Commit has both parents.
func (f *Folder) Absorb(ctx context.Context, revision, message string, markers bool) (conflicts []string, err error) {
	e, err := f.edit(ctx)
	if err != nil {
		return nil, err
	}
	defer e.close()
	commit, err := e.g.Find(ctx, revision+"^{commit}")
	if err != nil || commit == "" {
		return nil, fmt.Errorf("%s has no commit %s: fetch it there, and resume", e.commonDir, revision)
	}
	if err := e.reclaim(ctx, pendingMessage); err != nil {
		return nil, err
	}
	fork, err := e.forkFrom(ctx, commit)
	switch open := e.record.Merging; {
	case err != nil || fork == commit:
		return nil, err
	case open != nil && open.Commit == commit && markers:
		return e.conflict(slices.Clone(open.Paths)).Paths, nil
	case open != nil:
		return nil, fmt.Errorf("the merge of %.12s is not committed yet in %s", open.Commit, e.top)
	}
	target, m := commit, join.Merged{}
	if fork != e.head {
		if m, err = join.Commits(ctx, e.g, [2]string{e.head, commit}); err != nil {
			return nil, err
		}
		if target = m.Tree; len(m.Clashes) == 0 {
			target, err = e.author(ctx, m.Tree, message, e.head, commit)
		} else if !markers {
			err = e.conflict(m.Clashes)
		}
		if err != nil {
			return nil, err
		}
	}
	plan, err := e.planMove(ctx, target)
	if err != nil {
		return nil, err
	}
	plan.Head, plan.From, plan.Commit = e.head, e.top, target
	if len(m.Clashes) > 0 {
		plan.Commit, plan.Merging = "", &openMerge{commit, slices.Clone(m.Clashes)}
		conflicts = e.conflict(m.Clashes).Paths
	}
	if err := provision.Save(e.planPath(), plan); err != nil {
		return nil, err
	}
	return conflicts, e.carryOut(context.WithoutCancel(ctx), plan)
}

// planMove works out the files that have what changed from HEAD to a commit or tree. Submodules follow it at once.
func (e *editor) planMove(ctx context.Context, target string) (plan mergePlan, err error) {
	submodules, err := e.ownSubmodules(ctx)
	if err != nil {
		return plan, err
	}
	present, err := e.presentTree(ctx, ".")
	if err != nil {
		return plan, err
	}
	arriving, err := e.withGitlinksOf(ctx, target+"^{tree}", e.head, submodules)
	if err != nil {
		return plan, err
	}
	merged, _, err := e.mergeTrees(ctx, e.head+"^{tree}", present, arriving, true)
	if err != nil {
		return plan, err
	}
	if plan, err = e.stage(ctx, present, merged); err != nil {
		return plan, err
	}
	for _, name := range submodules {
		was, _ := e.g.Find(ctx, e.head+":"+name)
		if now, _ := e.g.Find(ctx, target+":"+name); now != "" && now != was {
			if _, err := e.inner(name).Absorb(ctx, now, "Merge "+now, false); err != nil {
				return plan, fmt.Errorf("moving the submodule %s: %w", name, err)
			}
		}
	}
	return plan, nil
}

// conclude returns the commit of an open merge, once its conflicts are settled.
func (e *editor) conclude(ctx context.Context, tree, message string) (string, error) {
	open := e.record.Merging
	marked := slices.DeleteFunc(slices.Clone(open.Paths), func(name string) bool {
		text, _ := e.g.Line(ctx, "cat-file", "blob", tree+":"+name) // A file that was deleted has none.
		return !join.HasMarkers([]byte(text))
	})
	if len(marked) > 0 {
		return "", fmt.Errorf("conflict markers remain in %s: %w", e.top, e.conflict(marked))
	}
	if fork, err := e.forkFrom(ctx, open.Commit); err != nil {
		return "", err
	} else if fork == open.Commit { // It was committed just before a kill.
		return e.commitIfChanged(ctx, tree, message, e.author)
	}
	return e.author(ctx, tree, message, e.head, open.Commit)
}
