// Package private keeps copies of a project in which commands can run without touching
// the user's checkout. A copy is ready to build, has a git folder of its own, and can
// be set to any snapshot at the cost of what differs.
//
// Copies live in numbered slots under workspaces/PROJECT in rein's state folder. A slot
// is leased to one owner at a time, and keeps its files for the next.
package private

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/sys/filelock"
	"rein/internal/sys/paths"
	"rein/internal/sys/sandbox"
)

// Options says what to copy, and for whom.
type Options struct {
	Home  string // rein's state folder
	Owner string // a run's id. A run that needs several copies at once names them "ID/..."
	From  *repo.Folder
	Copy  []string // the settings' globs of ignored files that are copied whatever their kind or size

	Watched []string // ignored paths of From that count in its snapshots
}

// Copy is a private copy of a whole checkout. It is for one goroutine at a time.
type Copy struct {
	Dir    string   // the counterpart of From.Dir
	Fresh  bool     // it was just filled, and not reopened
	Pinned bool     // Pin has finished since it was filled
	Notes  []string // what was left out, for a person

	slot  slot
	trees *repo.Folder // reads the snapshots
	about about
	// tracked are the files that come from snapshots. They hide ignored files of the same names.
	tracked, ignored provision.Ledger
	brought          provision.Ledger // what AddDependencies has written since the last Checkout
	tree             string           // the snapshot that this process last put in Dir
	// forWork marks a Workspace's copy. It has the checkout's build folders, and its git folders are in no ledger.
	forWork bool
}

// about is what a slot records of its copy.
type about struct {
	From, Top    string // the tops of the checkout and of the copy
	Prefix       string
	Linked       map[string]string
	Dependencies []string
	Manifests    provision.Ledger
	Notes        []string
	Pinned       bool
	Repositories []string         // the folders that have a git folder in the checkout
	Seeded       map[string]int64 // when each build folder had last changed in the checkout, as it was copied
}

// Open gives the owner a copy of the whole checkout as it is now. If the owner has one
// already, it is returned as it stands and takes nothing new from the checkout, whose
// ignored files an agent may have changed since.
func Open(ctx context.Context, o Options) (*Copy, error) {
	if o.Owner == "" {
		return nil, errors.New("a private copy needs an owner")
	}
	whole, _ := o.From.Whole(ctx)
	project, _ := whole.Project()
	s, err := lease(ctx, o.Home, project, o.Owner)
	if err != nil {
		return nil, fmt.Errorf("making a place for a copy of %s: %w", whole.Dir, err)
	}
	unlock, err := filelock.File(ctx, s.path("lock"))
	if err != nil {
		return nil, err
	}
	defer unlock()
	c := s.open()
	c.trees = whole
	if c.Fresh = !paths.Exists(s.path("ready")) || !paths.IsFolder(c.about.Top); c.Fresh {
		if err := c.fill(ctx, o); err != nil {
			return nil, fmt.Errorf("copying %s to %s: %w", whole.Dir, s, err)
		}
	}
	c.Dir, c.Notes, c.Pinned = filepath.Join(c.about.Top, c.about.Prefix), slices.Clone(c.about.Notes), c.about.Pinned
	return c, nil
}

// open reads what the slot has recorded. If that is damaged, it knows of no file.
func (s slot) open() *Copy {
	c := &Copy{slot: s, tracked: provision.Ledger{}, ignored: provision.Ledger{}}
	if errors.Join(s.load("about", &c.about), s.load("tracked", &c.tracked), s.load("ignored", &c.ignored)) != nil {
		return &Copy{slot: s, tracked: provision.Ledger{}, ignored: provision.Ledger{}}
	}
	return c
}

// visibleFiles takes a snapshot of the folder, and lists it together with the rest of its checkout.
func visibleFiles(ctx context.Context, o Options) (tree string, files provision.Ledger, err error) {
	whole, prefix := o.From.Whole(ctx)
	if tree, files, err = o.From.SnapshotLedger(ctx, prefix, o.Watched...); err != nil || prefix == "." {
		return tree, files, err
	}
	_, all, err := whole.SnapshotLedger(ctx, ".")
	maps.DeleteFunc(all, func(name string, _ *provision.Entry) bool { return strings.HasPrefix(name, prefix+"/") })
	maps.Copy(all, files)
	return tree, all, err
}

// fill brings the slot up to date with the checkout. Every entry of a ledger is proved
// by its stamp, so a fill that was cut off at any point is finished by the next.
func (c *Copy) fill(ctx context.Context, o Options) error {
	whole, prefix := o.From.Whole(ctx)
	tree, tracked, err := visibleFiles(ctx, o)
	if err != nil {
		return err
	}
	named, err := whole.Named(prefix, o.Copy)
	if err != nil {
		return err
	}
	checkout := whole.AsCheckout(filesOf(tracked), named)
	checkout.Builds = c.forWork
	found, err := provision.TakeInventory(ctx, checkout)
	if err != nil {
		return err
	}
	c.trees, c.tree = whole, tree
	last := c.about
	c.about = about{
		From: whole.Dir, Top: c.slot.path("w", placeOf(whole, found.Neighbours)), Prefix: prefix,
		Linked: found.Linked, Dependencies: found.Dependencies, Manifests: manifestsOf(tracked), Notes: found.Notes,
		Repositories: slices.Concat(found.Repositories, found.IgnoredRepositories),
	}
	if err := c.clear(last.Top != c.about.Top); err != nil {
		return err
	}
	if err := errors.Join(c.copier().LinkNeighbours(found.Neighbours), c.copier().ResetOverlay(ctx)); err != nil {
		return err
	}
	if c.forWork {
		err = c.dropStaleBuilds(found.Caches, last.Seeded)
	} else {
		err = c.lendGit(ctx, found)
	}
	if err != nil {
		return err
	}
	found.Files.Inherit(c.ignored, last.From == c.about.From)
	c.ignored = found.Files
	c.track(tracked)
	if err := c.reconcile(ctx, found); err != nil {
		return err
	}
	if err := c.slot.save("about", c.about); err != nil {
		return err
	}
	return os.WriteFile(c.slot.path("ready"), nil, 0o600)
}

// placeOf returns the copy's path in its slot: the project's name, under as many of its
// parent folders as leave room for links to the neighbours.
func placeOf(whole *repo.Folder, neighbours []string) string {
	_, place := whole.Project()
	parent := filepath.Dir(whole.Dir)
	for range provision.Climb(neighbours...) - 1 {
		place, parent = filepath.Join(filepath.Base(parent), place), filepath.Dir(parent)
	}
	return place
}

func filesOf(ledger provision.Ledger) []string {
	return slices.DeleteFunc(
		slices.Collect(maps.Keys(ledger)),
		func(name string) bool { return ledger[name].Mode.IsDir() },
	)
}

// clear removes what was the last owner's alone, and the copy too if the new one lies elsewhere.
func (c *Copy) clear(moved bool) error {
	stale := []string{"ready", "kept", "brought"}
	if moved {
		stale = append(stale, "w")
	}
	for _, name := range stale {
		if err := provision.RemoveAll(c.slot.path(name)); err != nil {
			return err
		}
	}
	top := c.about.Top
	return errors.Join(
		os.MkdirAll(top, 0o755), os.MkdirAll(provision.SideFolder(top), 0o700), os.Mkdir(c.slot.path("kept"), 0o700),
	)
}

// lendGit adds a git folder for each repository to the ignored files, so that Checkout
// also undoes what a command does to those.
func (c *Copy) lendGit(ctx context.Context, found *provision.Inventory) error {
	for _, name := range c.about.Repositories {
		gitDir := path.Join(name, ".git")
		err := repo.LendGit(ctx, filepath.Join(c.about.From, name), c.slot.path("kept", gitDir))
		if err != nil && (name == "." || ctx.Err() != nil) {
			return err
		}
		if err != nil {
			c.about.Notes = append(c.about.Notes, fmt.Sprintf("%s was copied without its git folder: %v", name, err))
		} else if err := found.Files.AddAll(c.slot.path("kept", gitDir), gitDir); err != nil {
			return err
		}
	}
	return nil
}

// dropStaleBuilds removes the build folders that have been built again in the checkout, so that they are copied anew.
func (c *Copy) dropStaleBuilds(builds map[string]provision.Ledger, seeded map[string]int64) (err error) {
	c.about.Seeded = map[string]int64{}
	for name, files := range builds {
		if c.about.Seeded[name] = files.Newest(); files.Newest() != seeded[name] {
			err = errors.Join(err, provision.RemoveAll(filepath.Join(c.about.Top, name)))
		}
	}
	return err
}

// track makes files the ones that come from snapshots.
func (c *Copy) track(files provision.Ledger) {
	// The copy has a folder of its own where the checkout has a link to dependencies outside it.
	for name := range c.about.Linked {
		delete(files, name)
	}
	if c.about.Prefix != "." {
		files.AddFolder(c.about.Prefix)
	}
	files.Inherit(c.tracked, true)
	c.tracked = files
}

// local returns the way from Dir to a name that is relative to the top, and whether it lies in Dir.
func (c *Copy) local(name string) (string, bool) {
	if c.about.Prefix == "." {
		return name, true
	}
	return strings.CutPrefix(name, c.about.Prefix+"/")
}

// Ignored lists the ignored files in Dir, relative to it, apart from installed dependencies and git's own.
func (c *Copy) Ignored() (files []string) {
	dependencies := provision.SetOf(c.about.Dependencies)
	for _, name := range filesOf(c.ignored) {
		if local, inside := c.local(name); inside && !provision.Covers(dependencies, name) && !paths.InGitFolder(name) {
			files = append(files, local)
		}
	}
	slices.Sort(files)
	return files
}

// Opened returns a policy under which a command can also use the copy, which lies in rein's hidden state. It is nil if policy is.
func (c *Copy) Opened(policy *sandbox.Policy) *sandbox.Policy {
	if policy == nil {
		return nil
	}
	return new(policy.Granting(c.about.Top, provision.SideFolder(c.about.Top)))
}
