package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/git"
	"rein/internal/git/remote"
	"rein/internal/git/repo"
	"rein/internal/host/temporal"
	"rein/internal/step"
	"rein/internal/text/plain"
)

// Branch is a run's work as a forge is to get it. The store's own history will not do for that, since it has a commit
// for every step, and the files that git ignores or the user had not committed. So a delivery has a checkout of its
// own, and commits the run's milestones there as one machine would have. It implements step.Folders.
type Branch struct {
	*runCache
	link step.Link
	run  *temporal.Record

	tip      tip
	checkout *checkout
	folder   *repo.Folder
	git      git.Runner
	released bool
	unsigned string
}

// tipNote names the note in which one delivery tells the next how far the branch has got.
const tipNote = "branch"

// tip is noted before any commit can reach the forge, since one that was made again would not be the same commit.
type tip struct {
	Commit string       `json:"commit"`
	Files  remote.State `json:"files"` // those of the checkout; this state leads to the commits and states named here
	// Takes is the state of the run whose work Files has, after so many Milestones.
	Takes      remote.State `json:"takes"`
	Milestones int          `json:"milestones,omitempty"`
	Merging    *openMerge   `json:"merging,omitempty"`
	// Stripped says that the run began with files that were not committed, and that they have been taken out.
	Stripped bool `json:"stripped,omitempty"`
}

// openMerge has left conflicts in the files. The next commit concludes it.
type openMerge struct {
	Commit  string       `json:"commit"`
	Message string       `json:"message"`
	Into    remote.State `json:"into"`
}

// deliver does a launch that takes the run's work to a forge.
func (cache *runCache) deliver(ctx context.Context, runner *step.Runner, job temporal.Job, link step.Link) (done temporal.Done, err error) {
	if err := FetchTexts(ctx, cache.remote, runner.Blobs, job.Run.Events); err != nil {
		return done, err
	}
	for _, folder := range job.Run.Folders {
		if err := cache.remote.Fetch(ctx, folder.Head); err != nil {
			return done, err
		}
	}
	b := &Branch{runCache: cache, link: link, run: job.Run}
	defer b.remove()
	if err := b.build(ctx, job); err != nil {
		why := &protocol.Failure{Cause: protocol.CauseUndelivered, Message: runner.Secrets.String(err.Error())}
		return temporal.Done{Files: job.Files, Result: protocol.Result{Ending: protocol.EndFailed, Failure: why, Notes: job.Launch.Notes}}, ctx.Err()
	}
	done.Result = runner.DoIn(ctx, b, job.Launch, link)
	return b.save(context.WithoutCancel(ctx), runner, done.Result)
}

// build takes the branch up where the last delivery left it, and adds what the run has done since.
func (b *Branch) build(ctx context.Context, job temporal.Job) (err error) {
	origin := b.spec.Origin
	b.tip = tip{Commit: origin.Head, Files: origin.Start, Takes: origin.Start}
	noted := job.Launch.Notes[tipNote]
	if noted != "" {
		if err := json.Unmarshal([]byte(noted), &b.tip); err != nil {
			return err
		}
	}
	if b.checkout, err = b.newCheckout(ctx, b.BranchOf(nil), b.tip.Commit, b.tip.Files); err != nil {
		return err
	}
	top := b.checkout.top
	top.Unsigned = func(why string) { b.unsigned = why }
	if b.git, err = repo.GitFor(ctx, top.Dir, top.Dir); err != nil {
		return err
	}
	if b.folder, err = b.populate(ctx, b.checkout, job.Files); err != nil {
		return err
	}
	if err := b.restore(ctx); err != nil {
		return err
	}
	if noted == "" {
		if err := b.stripUncommitted(ctx); err != nil {
			return err
		}
	}
	for _, milestone := range job.Run.Milestones[b.tip.Milestones:] {
		if err := b.take(ctx, milestone.Files); err != nil {
			return err
		}
		// Later work may have taken out the markers of an open merge. If not, the last commit fails for them.
		if _, err := b.commit(ctx, milestone.Message); err != nil && !errors.As(err, new(*repo.ConflictError)) {
			return err
		}
		b.tip.Milestones++
	}
	if err := b.take(ctx, job.Files); err != nil {
		return err
	}
	return b.checkSubmodules(ctx)
}

// restore gives the checkout the files of the tip, and begins its open merge again.
func (b *Branch) restore(ctx context.Context) error {
	top, watched := b.checkout.top, b.spec.Origin.Watched
	if open := b.tip.Merging; open != nil {
		if err := b.remote.Sync(ctx, top, open.Into, watched); err != nil {
			return err
		}
		if _, err := top.Absorb(ctx, open.Commit, open.Message, true); err != nil {
			return err
		}
	}
	return b.remote.Sync(ctx, top, b.tip.Files, watched)
}

func (b *Branch) stripUncommitted(ctx context.Context) error {
	if clean, err := b.isClean(ctx); clean || err != nil {
		return err
	}
	b.tip.Stripped = true
	if err := errors.Join(b.git.Run(ctx, "reset", "--quiet", "--hard"), b.git.Run(ctx, "clean", "--quiet", "-fd")); err != nil {
		return err
	}
	return b.look(ctx)
}

func (b *Branch) isClean(ctx context.Context) (bool, error) {
	changes, err := b.git.Line(ctx, "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules")
	return changes == "", err
}

// look records the checkout's files as they are now.
func (b *Branch) look(ctx context.Context) error {
	tree, err := b.checkout.top.Snapshot(ctx, b.spec.Origin.Watched...)
	if err == nil {
		b.tip.Files, err = b.remote.Follow(tree, "Take the work to deliver\n", b.tip.Files)
	}
	return err
}

// take makes the changes that bring the run's files up to a state.
func (b *Branch) take(ctx context.Context, state remote.State) error {
	if state.Tree == b.tip.Takes.Tree {
		return nil
	}
	err := b.remote.Merge(ctx, b.checkout.top, b.tip.Takes, b.tip.Files, state, nil)
	if conflict, clashes := errors.AsType[*repo.ConflictError](err); clashes {
		return fmt.Errorf("the run's work on %s builds on changes of yours that were not committed when it began, so it cannot go out "+
			"without them; push its branch yourself, or start a new run with --pr", plain.Some(conflict.Paths, 10))
	} else if err != nil {
		return err
	}
	b.tip.Takes = state
	return b.look(ctx)
}

// checkSubmodules refuses work that a commit would leave out. A submodule's files travel as plain ones.
func (b *Branch) checkSubmodules(ctx context.Context) error {
	entries, err := b.git.Fields(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry, "160000 ") {
			continue
		}
		_, name, _ := strings.Cut(entry, "\t")
		if same, err := b.git.Ask(ctx, "diff-tree", "--quiet", "-r", b.spec.Origin.Start.Tree, b.tip.Files.Tree, "--", name); err != nil {
			return err
		} else if !same {
			return fmt.Errorf("the run has changed files of the submodule %s, which a fleet cannot commit there; use the local engine", name)
		}
	}
	return nil
}

func (b *Branch) commit(ctx context.Context, message string) (commit string, err error) {
	if commit, err = b.checkout.top.Commit(ctx, message); err == nil {
		b.tip.Merging = nil
	}
	return commit, err
}

// keep puts the branch and its files in the store, with some more trees, and returns its last commit.
func (b *Branch) keep(ctx context.Context, trees ...string) (head remote.State, err error) {
	top := b.checkout.top
	if err := errors.Join(b.takeUp(ctx), b.look(ctx)); err != nil {
		return head, err
	}
	if head, err = b.remote.Import(ctx, top, "HEAD"); err != nil {
		return head, err
	}
	commits, states := []string{head.Commit, b.tip.Takes.Commit}, []remote.State{head}
	if open := b.tip.Merging; open != nil {
		if _, err := b.remote.Import(ctx, top, open.Commit); err != nil {
			return head, err
		}
		commits, states = append(commits, open.Commit), append(states, open.Into)
	}
	b.tip.Commit = head.Commit
	if b.tip.Files, err = b.remote.Carry(b.tip.Files, commits, trees); err != nil {
		return head, err
	}
	return head, b.remote.Push(ctx, remote.Upload{States: append(states, b.tip.Files), Keeper: b.worker.Keeper})
}

func (b *Branch) note() string {
	note, _ := json.Marshal(b.tip) // It is plain data.
	return string(note)
}

// save makes the checkout's files the run's, since the delivery may have merged other people's work into them.
func (b *Branch) save(ctx context.Context, runner *step.Runner, result protocol.Result) (done temporal.Done, err error) {
	var compared []string
	if result.Delivered != nil {
		compared = slices.Sorted(maps.Values(result.Delivered.Bases))
	}
	head, err := b.keep(ctx, compared...)
	if err != nil {
		return done, err
	}
	b.tip.Takes = b.tip.Files
	done = temporal.Done{Result: result, Files: b.tip.Files}
	done.Result.Notes = maps.Collect(maps.All(result.Notes))
	done.Result.Notes[tipNote] = b.note()
	clean, err := b.isClean(ctx)
	if err != nil {
		return done, err
	}
	if clean && b.tip.Merging == nil {
		done.Branch = head
	}
	return done, b.remote.Push(ctx, remote.Upload{
		Files: Texts(runner.Blobs, result), States: []remote.State{cmp.Or(done.Branch, done.Files)}, Branch: b.BranchOf(nil),
	})
}

func (b *Branch) remove() {
	if b.checkout != nil {
		_ = b.checkout.top.Remove() // What is left goes with the run's cache.
	}
}
