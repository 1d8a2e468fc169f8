package remote

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"time"

	"rein/internal/git/join"
	"rein/internal/git/objects"
	"rein/internal/git/repo"
	"rein/internal/git/workspace"
	"rein/internal/sys/paths"
	"rein/internal/text/secret"
)

// Origin is where a run on many machines starts from.
type Origin struct {
	Head   string `json:"head,omitempty"`   // the user's own last commit, if there is one
	Start  State  `json:"start"`            // the files as they were, after Head
	Subdir string `json:"subdir,omitempty"` // the work folder within them
	// Watched lists the files and folders that are transferred even if git ignores them, relative to the repository's
	// root.
	Watched []string `json:"watched,omitempty"`
}

// Originate captures a work folder's checkout, with its history and uncommitted changes. It leaves out uncommitted .env
// content, which may hold keys. The result is not pushed yet.
func (s *Store) Originate(ctx context.Context, f *repo.Folder, watched []string) (origin Origin, err error) {
	top, head := f, State{}
	if f.InGit() {
		subdir, _ := paths.Inside(f.Top(), f.Dir)
		origin.Subdir = filepath.ToSlash(subdir)
		if top, err = repo.Open(f.Top(), s.state); err != nil {
			return origin, err
		}
		if head, err = s.Import(ctx, f, "HEAD"); err != nil {
			return origin, err
		}
	}
	for _, name := range watched {
		origin.Watched = append(origin.Watched, path.Join(origin.Subdir, name))
	}
	tree, err := top.Snapshot(ctx, origin.Watched...)
	if err != nil {
		return origin, err
	}
	if tree, err = withoutKeys(ctx, top, tree, head.Tree); err != nil {
		return origin, err
	}
	if err := top.Retain(ctx, tree); err != nil {
		return origin, err
	}
	origin.Head = head.Commit
	origin.Start, err = s.Follow(tree, "Take the files that were not committed\n", head)
	return origin, err
}

// withoutKeys returns a tree whose .env files are only those that were committed, as they were committed.
func withoutKeys(ctx context.Context, f *repo.Folder, tree, committed string) (string, error) {
	files, err := f.Tree(ctx, tree)
	if err != nil || !slices.ContainsFunc(files.Names(), secret.IsFile) {
		return tree, err
	}
	known := &objects.Tree{}
	if committed != "" {
		if known, err = f.Tree(ctx, committed); err != nil {
			return "", err
		}
	}
	for _, name := range slices.Concat(files.Names(), known.Names()) {
		if secret.IsFile(name) {
			files.Take(name, known)
		}
	}
	return files.Save()
}

// Import copies a commit of a folder's repository, with its history, so that it can be pushed.
func (s *Store) Import(ctx context.Context, f *repo.Folder, revision string) (head State, err error) {
	if head.Commit, err = f.Git().Find(ctx, revision); err != nil || head.Commit == "" {
		return head, err
	}
	spec := "+" + revision + ":" + s.ofRun() + "heads/" + head.Commit
	if err := s.online().Run(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", f.Top(), spec); err != nil {
		return head, err
	}
	if head.Tree, err = s.cache.Git().Find(ctx, head.Commit+"^{tree}"); err == nil && head.Tree == "" {
		err = fmt.Errorf("the history of %s cannot be copied; if it is a shallow clone, run `git fetch --unshallow` there", f.Top())
	}
	return head, err
}

// Checkout makes an empty repository in dir, on a branch at head, which is a commit that state leads to, or empty.
// Sync then gives it its files.
func (s *Store) Checkout(ctx context.Context, dir, branch, head string, state State) (*repo.Folder, error) {
	if err := s.Fetch(ctx, state); err != nil {
		return nil, err
	}
	gitDir := objects.Store{Dir: filepath.Join(dir, ".git")}
	if err := gitDir.Create(); err != nil {
		return nil, err
	}
	files := map[string]string{
		"HEAD": "ref: refs/heads/" + branch, "config": "[core]\n\trepositoryformatversion = 0\n\tbare = false",
		"objects/info/alternates": s.cache.Path("objects"),
	}
	if head != "" {
		files["refs/heads/"+branch] = head
	}
	for name, content := range files {
		if err := gitDir.WriteFile(name, content+"\n"); err != nil {
			return nil, err
		}
	}
	f, err := repo.Open(dir, s.state)
	if err == nil && head != "" {
		err = f.Git().Run(ctx, "read-tree", head)
	}
	return f, err
}

// Sync makes a folder's files those of a state. What git ignores stays, unless it is watched.
func (s *Store) Sync(ctx context.Context, f *repo.Folder, to State, watched []string) error {
	if err := s.Fetch(ctx, to); err != nil {
		return err
	}
	present, err := f.Snapshot(ctx, watched...)
	if err != nil {
		return err
	}
	return change(ctx, f, present, to.Tree)
}

// change turns a folder that holds one tree into another.
func change(ctx context.Context, f *repo.Folder, from, to string) error {
	if from == to {
		return nil
	}
	names, err := f.Changed(ctx, from, to)
	if err != nil {
		return err
	}
	return f.Restore(ctx, to, names)
}

// Merge applies the changes from base to theirs to a folder whose files are ours. On a conflict it returns a
// *repo.ConflictError, and changes nothing.
// With prove, the lines that both sides added at one place are kept if it agrees.
func (s *Store) Merge(
	ctx context.Context, f *repo.Folder, base, ours, theirs State, prove func(context.Context, workspace.Joined) error,
) error {
	for _, state := range []State{base, theirs} {
		if err := s.Fetch(ctx, state); err != nil {
			return err
		}
	}
	// Git takes the merge base from history, so each side is committed again with base as its only parent.
	var sides [2]string
	for i, state := range []State{ours, theirs} {
		side, err := s.commit(state.Tree, "side\n", time.Now(), base.Commit)
		if err != nil {
			return err
		}
		sides[i] = side.Commit
	}
	m, err := join.Commits(ctx, s.cache.Git(), sides)
	if err != nil {
		return err
	}
	if prove == nil {
		m.Clashes = slices.Sorted(slices.Values(append(m.Clashes, m.Joined...)))
	}
	if len(m.Clashes) > 0 {
		return &repo.ConflictError{Paths: m.Clashes}
	}
	if len(m.Joined) > 0 {
		if err := prove(ctx, workspace.Joined{Files: m.Joined, Before: ours.Tree, After: m.Tree}); err != nil {
			return err
		}
	}
	return change(ctx, f, ours.Tree, m.Tree)
}

// Deliver points a branch of the folder's repository at tip, which is files or a commit that files leads to. The branch
// may lose commits only if files leads to them too, since then they are not a person's.
func (s *Store) Deliver(ctx context.Context, files, tip State, f *repo.Folder, branch string) error {
	if err := s.fetch(ctx, s.commitRef(files.Commit), s.commitRef(tip.Commit)); err != nil {
		return err
	}
	into, spec := f.Git().With("GIT_ALLOW_PROTOCOL=file"), s.commitRef(tip.Commit)+":refs/heads/"+branch
	if tip != files {
		had, err := into.Find(ctx, "refs/heads/"+branch)
		if err != nil {
			return err
		}
		// Git fails for a commit that is not here, which is then a person's.
		if replaceable, _ := s.cache.Git().Ask(ctx, "merge-base", "--is-ancestor", had, files.Commit); replaceable {
			spec = "+" + spec
		}
	}
	return into.Run(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", s.cache.Path(), spec)
}
