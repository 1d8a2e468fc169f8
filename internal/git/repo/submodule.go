package repo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/git"
	"rein/internal/sys/paths"
)

// A submodule in a worktree of rein's is itself a worktree, of the checkout's copy of
// that submodule, on a branch of the same name. So nothing is fetched, and what is
// committed in it is at once in the user's own repository.

// submodules lists those of a checkout's submodules that are checked out.
func (c checkout) submodules(ctx context.Context) (names []string, err error) {
	links, err := Gitlinks(ctx, c.git(), "")
	for name := range links {
		if newReach(c.top).direct(name+"/.git") && checkoutAt(filepath.Join(c.top, name)).top != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, err
}

// Gitlinks returns the commit that a tree, or with no tree the index, has for each submodule.
func Gitlinks(ctx context.Context, g git.Runner, tree string) (map[string]string, error) {
	args := []string{"ls-files", "-z", "--stage"}
	if tree != "" {
		args = []string{"ls-tree", "-r", "-d", "-z", tree}
	}
	lines, err := g.Fields(ctx, args...)
	links := map[string]string{}
	for _, line := range lines {
		if rest, ok := strings.CutPrefix(line, "160000 "); ok {
			about, name, _ := strings.Cut(strings.TrimPrefix(rest, "commit "), "\t")
			links[name], _, _ = strings.Cut(about, " ")
		}
	}
	return links, err
}

// inner opens a submodule of the folder's checkout.
func (f *Folder) inner(name string) *Folder {
	dir := filepath.Join(f.top, name)
	return &Folder{Dir: dir, Unsigned: f.Unsigned, checkout: checkoutAt(dir), state: f.state, store: f.store}
}

// addSubmodules fills the submodules of the new worktree at top.
func (f *Folder) addSubmodules(ctx context.Context, top string, r *record, o WorktreeOptions) error {
	links, err := Gitlinks(ctx, checkoutAt(top).git(), "")
	if err != nil {
		return err
	}
	for name, commit := range links {
		source := f.inner(name)
		if !source.InGit() {
			continue
		}
		if found, err := source.git().Find(ctx, commit+"^{commit}"); err != nil {
			return err
		} else if found == "" {
			o.note("the submodule %s is empty in the worktree, since it lacks commit %.12s: run `git submodule update`",
				name, commit)
			continue
		}
		// It is recorded first, so that it is removed with the worktree even if this is cut off.
		if !slices.Contains(r.Submodules, name) {
			r.Submodules = append(r.Submodules, name)
		}
		if err := f.saveRecord(top, *r); err != nil {
			return err
		}
		inner := WorktreeOptions{
			Path: filepath.Join(top, name), Branch: o.Branch, Current: o.Current, Note: o.Note, gitlink: commit,
		}
		if _, err := source.AddWorktree(ctx, inner); err != nil {
			return fmt.Errorf("checking out the submodule %s: %w", name, err)
		}
		if err := checkoutAt(inner.Path).separateConfig(); err != nil {
			return fmt.Errorf("checking out the submodule %s: %w", name, err)
		}
	}
	return nil
}

// sharedName is the file in which the stand-in for a repository's folder names the real one.
const sharedName = "rein-shared"

// separateConfig gives a submodule's worktree a configuration of its own. In the shared one,
// `git submodule update` would point core.worktree at the worktree, and so break the user's checkout.
// All else stays shared, through a folder of links that takes the place of the repository's.
func (c checkout) separateConfig() error {
	standIn := filepath.Join(c.gitDir, "common")
	if paths.Exists(filepath.Join(standIn, sharedName)) && pointer(filepath.Join(c.gitDir, "commondir"), "") == standIn {
		return nil
	}
	entries, err := os.ReadDir(c.commonDir)
	if err := errors.Join(err, os.RemoveAll(standIn), os.Mkdir(standIn, 0o755)); err != nil {
		return err
	}
	names := []string{"packed-refs"}
	for _, e := range entries {
		names = append(names, e.Name())
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if name != "config" && !strings.HasSuffix(name, ".lock") {
			err = errors.Join(err, os.Symlink(filepath.Join(c.commonDir, name), filepath.Join(standIn, name)))
		}
	}
	config, readErr := os.ReadFile(filepath.Join(c.commonDir, "config"))
	err = errors.Join(err, readErr,
		writeAtomically(filepath.Join(standIn, "config"), config), writeAtomically(filepath.Join(standIn, sharedName), []byte(c.commonDir)))
	if err != nil {
		return err
	}
	return writeAtomically(filepath.Join(c.gitDir, "commondir"), []byte("common\n"))
}

// shareCopied tells each submodule of the worktree at top which of its files were copied in.
func (f *Folder) shareCopied(top string, outer record) error {
	for _, name := range outer.Submodules {
		dir := filepath.Join(top, name)
		r, err := f.loadRecord(dir)
		if err != nil {
			return err
		}
		for _, copied := range outer.Copied {
			if rest, ok := strings.CutPrefix(copied, name+"/"); ok {
				r.Copied = append(r.Copied, rest)
			}
		}
		if err := f.saveRecord(dir, r); err != nil {
			return err
		}
		if err := f.shareCopied(dir, r); err != nil {
			return err
		}
	}
	return nil
}

// isStray reports whether a gitlink in a worktree of rein's is a repository that a step
// made and added by accident. Its commits are nowhere else, so its files count as plain ones.
func (e *editor) isStray(name string) bool {
	if e.record.Branch == "" || slices.Contains(e.record.Submodules, name) || !e.inner(name).InGit() {
		return false
	}
	declared, _ := os.ReadFile(filepath.Join(e.top, ".gitmodules"))
	return !strings.Contains(strings.ReplaceAll(string(declared), "\r", "")+"\n", name+"\n")
}

// ownSubmodules lists the submodules of a worktree of rein's. A user's checkout has none that rein may commit in.
func (e *editor) ownSubmodules(ctx context.Context) ([]string, error) {
	if e.record.Branch == "" {
		return nil, nil
	}
	names, err := e.submodules(ctx)
	return slices.DeleteFunc(names, e.isStray), err
}

func (e *editor) commitSubmodules(ctx context.Context, message string, scope ...string) error {
	names, err := e.ownSubmodules(ctx)
	for _, name := range names {
		if !under(name, scope...) {
			continue
		}
		if _, err := e.inner(name).Commit(ctx, message); err != nil {
			return fmt.Errorf("committing in the submodule %s: %w", name, err)
		}
	}
	return err
}

// sharedSubmodules returns the submodules of from that are worktrees of this checkout's.
// Work in any other has nowhere to go, and is an error.
func (e *editor) sharedSubmodules(ctx context.Context, from *editor, base string) (shared []string, err error) {
	names, err := from.ownSubmodules(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		theirs := from.inner(name)
		if theirs.commonDir == e.inner(name).commonDir {
			shared = append(shared, name)
			continue
		}
		changes, err := from.uncommitted(ctx, theirs.checkout)
		if err != nil {
			return nil, err
		}
		head, _ := theirs.git().Find(ctx, "HEAD")
		if start, _ := e.g.Find(ctx, base+":"+name); len(changes) > 0 || head != start {
			return nil, fmt.Errorf("the submodule %s has changed, and %s has no checkout of it that could take the changes",
				name, e.top)
		}
	}
	return shared, nil
}

// mergeSubmodules merges each of the named submodules, and names a conflict from the outside.
func (e *editor) mergeSubmodules(ctx context.Context, from *editor, names []string, o MergeOptions) error {
	o.Watched, o.Landed, o.Join = nil, nil, false
	for _, name := range names {
		err := e.inner(name).Merge(ctx, from.inner(name), o)
		if conflict, ok := err.(*ConflictError); ok { //nolint:errorlint // Merge does not wrap it
			for i, inner := range conflict.Paths {
				conflict.Paths[i] = name + "/" + inner
			}
			return e.conflict(conflict.Paths)
		}
		if err != nil {
			return fmt.Errorf("merging the submodule %s: %w", name, err)
		}
	}
	return nil
}

// withGitlinksOf returns tree with the named submodules at the commits that other has.
// They are merged by their files, so their commits must not be seen to conflict.
func (e *editor) withGitlinksOf(ctx context.Context, tree, other string, names []string) (string, error) {
	if len(names) == 0 {
		return tree, nil
	}
	links, err := Gitlinks(ctx, e.g, other)
	if err != nil {
		return "", err
	}
	g, err := e.indexOf(ctx, tree)
	if err != nil {
		return "", err
	}
	var lines []string
	for _, name := range names {
		if links[name] != "" {
			lines = append(lines, "160000 "+links[name]+"\t"+name)
		}
	}
	if err := g.Given(lines).Run(ctx, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return g.Line(ctx, "write-tree")
}

// submodulesHoldWork reports whether removing a worktree would lose something in a submodule.
func (w *worktree) submodulesHoldWork(ctx context.Context, items []listed) (bool, error) {
	for _, item := range items {
		dir := filepath.Join(w.top, item.name)
		if !item.submodule || vacant(dir) {
			continue
		}
		// One that a step checked out for itself has its commits in the worktree's git folder.
		if !slices.Contains(w.Submodules, item.name) {
			return true, nil
		}
		if state, err := w.repository.InspectWorktree(ctx, dir); err != nil || state.Dirty {
			return true, err
		}
	}
	return false, nil
}

// removeSubmodules removes the worktrees of a worktree's submodules.
func (w *worktree) removeSubmodules(ctx context.Context, fate branchFate) error {
	for _, name := range w.Submodules {
		dir := filepath.Join(w.top, name)
		r, err := w.repository.loadRecord(dir)
		if err != nil {
			return err
		}
		// A step may have put a link in its place, and what that leads to is not rein's to remove.
		if r.Branch == "" || !newReach(w.top).direct(name) {
			continue
		}
		if err := w.repository.worktreeAt(dir, r).remove(ctx, fate); err != nil {
			return err
		}
	}
	return nil
}

// holdsOnlyCopy reports whether a worktree's branch has new commits that no other branch
// has. In a submodule, commits that the user has merged may still point to them.
func (w *worktree) holdsOnlyCopy(ctx context.Context) (bool, error) {
	state, err := w.inspect(ctx)
	if err != nil || !state.Unmerged {
		return false, err
	}
	tip, err := w.git().Find(ctx, "refs/heads/"+w.Branch)
	return tip != w.Base, err
}
