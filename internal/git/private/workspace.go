package private

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"rein/internal/git/objects"
	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/sys/paths"
	"rein/internal/sys/sandbox"
	"rein/internal/text/secret"
)

// Workspace is a private copy in which an agent works, and which follows the folder that it was
// made from. Its ledgers always describe the copy, so a step costs one look at each side's stamps,
// and what has changed. It is for one goroutine at a time.
type Workspace struct {
	copy    *Copy
	pool    *Pool
	project string
	from    *repo.Folder

	want    provision.Ledger // both of the copy's ledgers
	leftOut map[string]bool  // what the checkout is known to have, and a copy goes without
	keptGit map[string]bool  // the new repositories that have been kept since the last Sync
	unsure  bool             // only a full comparison can bring it up to date
	unsaved bool             // the ledger of visible files has changed since it was saved
}

// Dir is the counterpart of the folder.
func (w *Workspace) Dir() string { return filepath.Join(w.copy.about.Top, w.copy.about.Prefix) }

// Tops returns the top of the copy, and that of the checkout.
func (w *Workspace) Tops() (copied, original string) { return w.copy.about.Top, w.copy.about.From }

// Opened returns a policy under which a command can read the whole copy, and write to Dir and the git folder.
func (w *Workspace) Opened(policy sandbox.Policy) sandbox.Policy {
	top := w.copy.about.Top
	policy.Readable = append(slices.Clip(policy.Readable), top)
	return policy.Granting(w.Dir(), filepath.Join(top, ".git"), provision.SideFolder(top))
}

// Tree is the snapshot that Dir held at the last Sync or Collect.
func (w *Workspace) Tree() string { return w.copy.tree }

// Notes says what the copy lacks.
func (w *Workspace) Notes() []string { return w.copy.about.Notes }

// Claim records who works here, for Pool.Recover.
func (w *Workspace) Claim(user string) error {
	return w.copy.slot.save("busy", busy{User: w.pool.RunID + "/" + user, Tree: w.Tree()})
}

// Sync makes the copy hold the folder as it is now, with git folders that are as the checkout's.
func (w *Workspace) Sync(ctx context.Context) (err error) {
	w.keptGit = nil
	caughtUp, extra := false, []string(nil)
	if !w.unsure {
		if caughtUp, extra, err = w.catchUp(ctx); err != nil {
			w.unsure = true
			return err
		}
	}
	if !caughtUp {
		w.unsure = true
		if err := w.copy.fill(ctx, Options{From: w.from, Copy: w.pool.Copy, Watched: w.pool.Watched}); err != nil {
			return err
		}
		w.want, w.unsure, w.unsaved = w.copy.wanted(), false, false
		w.leftOut = provision.SetOf(extra)
	} else if err := w.copy.copier().ResetOverlay(ctx); err != nil {
		return err
	}
	return errors.Join(w.lendGit(ctx), provision.Settle(string(w.copy.slot)))
}

// catchUp takes over what has changed in the checkout, if that is only the content of files that the
// copy has. Anything else needs git's rules for what is ignored. It returns what only the checkout has.
func (w *Workspace) catchUp(ctx context.Context) (done bool, extra []string, err error) {
	c := w.copy
	d, err := provision.CompareOriginal(ctx, c.about.From, w.want)
	isNew := func(name string) bool { return path.Base(name) != ".git" && !w.leftOut[name] }
	needsRules := func(name string) bool {
		file := filepath.Join(c.about.From, name)
		return w.want[name].Blob == "" || path.Base(name) == ".gitignore" ||
			paths.IsFolder(file) || secret.IsFileAt(name, file)
	}
	if err != nil || slices.ContainsFunc(d.Extra, isNew) || slices.ContainsFunc(d.Missing, needsRules) {
		return false, d.Extra, ctx.Err()
	}
	now, err := c.trees.Store(ctx, c.about.From, d.Missing)
	if err != nil {
		return false, nil, err
	}
	for name, e := range now {
		if old := w.want[name]; e != nil && e.Blob == old.Blob && e.Mode == old.Mode {
			old.Source = e.Source
			delete(now, name)
		}
	}
	if err := c.trees.WriteLedger(ctx, c.about.Top, now, slices.Collect(maps.Keys(now))); err != nil {
		return false, nil, err
	}
	if _, err := w.record(ctx, now); err != nil {
		return false, nil, err
	}
	maps.DeleteFunc(now, func(_ string, e *provision.Entry) bool { return e == nil })
	return true, nil, c.date(slices.Collect(maps.Keys(now)), time.Now())
}

// record puts in the ledgers, and in the tree, how some visible files of the copy now are. It returns
// the change that this makes in Dir.
func (w *Workspace) record(ctx context.Context, files provision.Ledger) (change objects.Change, err error) {
	c := w.copy
	before, after := provision.Ledger{}, provision.Ledger{}
	for name, e := range files {
		if local, inside := c.local(name); inside {
			if before[local], after[local] = nil, e; w.want[name] != nil && w.want[name].Blob != "" {
				before[local] = w.want[name]
			}
		}
		if e == nil {
			delete(c.tracked, name)
			delete(w.want, name)
		} else {
			c.tracked.Add(name, e)
			w.want.Add(name, e)
		}
		w.unsaved = true
	}
	if change.Old, err = repo.EditsOf(before); err != nil {
		return change, err
	}
	if change.New, err = repo.EditsOf(after); err != nil {
		return change, err
	}
	c.tree, err = c.trees.Patch(ctx, c.tree, change.New)
	return change, err
}

// lendGit gives each repository a new git folder, whatever was done to the last.
func (w *Workspace) lendGit(ctx context.Context) error {
	about := w.copy.about
	for _, name := range about.Repositories {
		dir := filepath.Join(about.Top, name)
		if paths.Resolve(dir) != dir || !paths.IsFolder(dir) { // A step has removed it, or put a link in its place.
			continue
		}
		if err := provision.RemoveAll(filepath.Join(dir, ".git")); err != nil {
			return err
		}
		if err := repo.LendGit(ctx, filepath.Join(about.From, name), filepath.Join(dir, ".git")); err != nil && name == "." {
			return err
		}
	}
	return ctx.Err()
}

// reopen takes up a copy that was lent with the given tree, by a process that is gone.
func (w *Workspace) reopen(ctx context.Context, tree string) error {
	c := w.copy
	c.trees, _ = w.from.Whole(ctx)
	if _, err := os.Stat(w.Dir()); err != nil {
		return err
	}
	if err := c.trackTree(ctx, tree); err != nil {
		return err
	}
	w.want = c.wanted()
	return nil
}
