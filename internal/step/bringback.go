package step

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/git/objects"
	"rein/internal/git/private"
	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/provider"
	"rein/internal/step/confine"
	"rein/internal/sys/paths"
)

// leftOut is what did not come back from a copy.
type leftOut struct {
	refused     []string // files that the step may not change
	refusedDir  string
	conflicts   []string // files whose same lines were changed in the folder
	conflictDir string
}

// bringBack merges into the folder what commands have done in the copy, as far as the step may.
// After a crash, some of it may be there already.
func (j *job) bringBack(ctx context.Context, afterCrash bool) (left leftOut, err error) {
	c := j.copy
	c.used = false
	work, err := c.Collect(ctx)
	if err != nil {
		return left, fmt.Errorf("reading what was changed in %s: %w", c.Dir(), err)
	}
	change, err := j.withoutLeftovers(ctx, work.Change)
	if err != nil {
		return left, err
	}
	isRefused := func(name string) bool { return confine.Forbids(c.permits, name) }
	if refused := change.New.Where(isRefused); len(refused) > 0 {
		left.refused, left.refusedDir = refused.Names(), j.keptDir("refused")
		if err := c.folder.Write(ctx, left.refusedDir, refused); err != nil {
			return left, err
		}
	}
	change = change.Where(func(name string) bool { return !isRefused(name) })
	if change, err = j.spareUncommitted(ctx, change); err != nil {
		return left, err
	}
	if left.conflicts, err = j.carry(ctx, change, afterCrash); err != nil {
		return left, err
	}
	if left.conflictDir, err = j.keepConflicts(ctx, c.folder, change, left.conflicts); err != nil {
		return left, err
	}
	if err := j.deliverOutput(ctx, work.Output, change); err != nil {
		return left, err
	}
	if err := j.keepCommits(ctx, work.Commits, len(left.refused)+len(left.conflicts) == 0); err != nil {
		return left, err
	}
	if err := j.keepRepositories(ctx, work.Repositories); err != nil {
		return left, err
	}
	// Gates judge what the user gets. No gate follows a refusal.
	carried := provision.SetOf(change.New.Names())
	return left, c.Revert(ctx, work.Where(func(name string) bool { return !carried[name] && !isRefused(name) }))
}

// carry merges a change into the folder, and records the trees on either side of it.
func (j *job) carry(ctx context.Context, change objects.Change, afterCrash bool) (conflicts []string, err error) {
	c, r := j.copy, &j.result
	if j.ranCommand() && r.After == "" {
		r.After = c.base // All since the last snapshot is the command's doing, and its gates' changes go with that.
	} else if r.After == "" {
		r.Began, r.Before = c.base, c.base
		// Only a new snapshot tells a person's edits during this step from those of a command after it.
		if afterCrash || j.Flow.AnyStep((*flow.Step).WritesUnseen) {
			if r.Before, err = j.snapshotOf(ctx, c.folder); err != nil {
				return nil, err
			}
		}
		r.After = r.Before
	}
	// The note comes first, so that an undo knows what may have arrived wherever a kill falls.
	done, carryErr := j.shared.arrivals.Carry(ctx, c.folder, change, func(plan repo.Carried) error {
		before, after, _, err := j.arrival(ctx, change, plan, afterCrash)
		if err != nil || j.Roaming {
			return err
		}
		return j.link.Note(ctx, protocol.NoteArrived, before+" "+after)
	})
	if carryErr != nil {
		change = done.Change
	}
	before, after, changed, err := j.arrival(ctx, change, done, afterCrash)
	if err == nil {
		r.Before, r.After, j.detail.Changed = before, after, changed
	}
	if err := cmp.Or(carryErr, err); err != nil {
		return nil, fmt.Errorf("bringing the step's changes into %s: %w", c.folder.Dir, err)
	}
	if len(done.Joined) > 0 {
		j.remark("another step added lines to %s at the same time, and both steps' are kept", some(done.Joined))
	}
	c.work, err = c.folder.Patch(ctx, c.work, change.New)
	j.noteWorkLeft(c.work)
	return done.Conflicts, err
}

// arrival returns the launch's trees and its changed files as they are once a change has been carried.
func (j *job) arrival(
	ctx context.Context, change objects.Change, done repo.Carried, afterCrash bool,
) (before, after string, changed []string, err error) {
	folder, r := j.copy.folder, &j.result
	earlier, touched := provision.SetOf(j.detail.Changed), provision.SetOf(slices.Concat(done.New.Names(), done.Conflicts))
	// What needed no writing was there already. After a crash, that is the step's own doing.
	there := change.Where(func(name string) bool { return afterCrash && !touched[name] })
	changed = slices.Compact(slices.Sorted(slices.Values(slices.Concat(j.detail.Changed, done.Old.Names(), there.Old.Names()))))
	if after, err = folder.Patch(ctx, r.After, done.New); err != nil || r.Before == "" {
		return "", after, changed, err
	}
	// Where a file has some of the step's work already, it may have a person's too, which belongs on both sides.
	again := done.Old.Where(func(name string) bool { return earlier[name] })
	first, errFirst := folder.InTree(ctx, r.Before, again.Names()...)
	last, errLast := folder.InTree(ctx, r.After, again.Names()...)
	now, err := folder.InTree(ctx, r.After, there.Old.Names()...)
	if err := cmp.Or(errFirst, errLast, err); err != nil {
		return "", "", nil, err
	}
	own := objects.Change{Old: slices.Concat(first, there.Old), New: slices.Concat(last, there.New)}
	was, err := folder.Without(ctx, own, slices.Concat(again, now))
	if err == nil {
		before, err = folder.Patch(ctx, r.Before, slices.Concat(done.Old, was))
	}
	return before, after, changed, err
}

func (j *job) remarkOnRefused(left leftOut) {
	if len(left.refused) > 0 {
		j.remark("its changes to %s, which it may not change, are left out and kept in %s", some(left.refused), left.refusedDir)
	}
}

// Receipts records the ignored files that the run in dir has put in its folders.
func Receipts(dir string) *private.Receipts {
	return &private.Receipts{Path: filepath.Join(dir, "kept", "receipts")}
}

func (r *Runner) receipts() *private.Receipts {
	r.shared.receiptsOnce.Do(func() { r.shared.receipts = Receipts(r.Dir) })
	return r.shared.receipts
}

// deliverOutput brings back the files that are in no snapshot, or keeps and names them.
func (j *job) deliverOutput(ctx context.Context, output private.Output, change objects.Change) error {
	c := j.copy
	terms := private.Delivery{
		Allowed:  func(name string) bool { return !confine.Forbids(c.permits, name) },
		Named:    func(name string) bool { return provider.Matches(namedOutright(c.permits.Writes), name) },
		Installs: slices.ContainsFunc(change.New.Names(), private.IsManifest),
		Receipts: j.receipts(), Kept: j.freeDir("ignored"), Replaced: j.freeDir("replaced"),
	}
	done, err := c.Deliver(ctx, output, terms)
	if j.Roaming { // What was replaced is the worker's own, such as its dependencies, and is not to travel.
		done.Replaced, err = nil, cmp.Or(err, os.RemoveAll(terms.Replaced))
	}
	for _, said := range []struct {
		names  []string
		format string
	}{
		{done.Arrived, "it made %s, which git ignores"},
		{done.Replaced, "your own %s, which git ignores, is kept in " + escaped(terms.Replaced)},
		{done.Kept, "its version of %s, which git ignores, is not in the work folder, and is kept in " + escaped(terms.Kept)},
		{done.Spared, "it deleted %s in its private copy; yours is as it was"},
		{output.Builds, "its build folder %s stays in its private copy, since a build is of use only where it was made"},
	} {
		if len(said.names) > 0 {
			j.remarkOnce(fmt.Sprintf(said.format, some(said.names)))
		}
	}
	return err
}

func escaped(text string) string { return strings.ReplaceAll(text, "%", "%%") }

// namedOutright leaves out the globs that start with a wildcard, which cover the user's ignored files only by chance.
func namedOutright(globs []string) []string {
	return slices.DeleteFunc(slices.Clone(globs), func(glob string) bool { return strings.HasPrefix(glob, "*") })
}

// freeDir is a keptDir that the launch has not used yet.
func (j *job) freeDir(what string) string {
	dir := j.keptDir(what)
	for n := 2; paths.Exists(dir); n++ {
		dir = j.keptDir(what + "-" + strconv.Itoa(n))
	}
	return dir
}

// keepRepositories saves the git folders that were made in the copy. None arrives, since git runs what is in one.
func (j *job) keepRepositories(ctx context.Context, names []string) error {
	dir := j.freeDir("repositories")
	kept, err := j.copy.KeepRepositories(ctx, names, dir)
	if len(kept) > 0 {
		j.remark("it made a git repository in %s, whose files arrive; its git folder and commits are kept in %s",
			some(kept), dir)
	}
	return err
}
