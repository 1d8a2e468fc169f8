package private

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/git/provision"
	"rein/internal/sys/paths"
)

// newRepositories lists the folders, at or under some new names, that have a git folder which rein did not lend.
func (w *Workspace) newRepositories(extra, builds []string) (found []string) {
	about := w.copy.about
	for _, root := range extra {
		if mode, _, _ := provision.Lstat(filepath.Join(about.Top, root)); !mode.IsDir() && path.Base(root) != ".git" {
			continue
		}
		_ = fs.WalkDir(os.DirFS(about.Top), root, func(name string, e fs.DirEntry, err error) error {
			if err != nil {
				return nil //nolint:nilerr // What cannot be read cannot be kept.
			}
			isGit := e.Name() == ".git"
			if isGit && !slices.Contains(about.Repositories, path.Dir(name)) {
				found = append(found, path.Dir(name))
			}
			_, seeded := about.Seeded[name]
			if e.IsDir() && (isGit || seeded || slices.Contains(builds, name) || provision.IsToolCache(name)) {
				return fs.SkipDir
			}
			return nil
		})
	}
	return found
}

// KeepRepositories copies to dest the git folders of Work.Repositories, and returns those that it had not kept before.
func (w *Workspace) KeepRepositories(ctx context.Context, names []string, dest string) (kept []string, err error) {
	top := w.copy.about.Top
	for _, name := range names {
		gitDir := filepath.Join(top, name, ".git")
		if target, isPointer := strings.CutPrefix(string(provision.ReadSmall(gitDir)), "gitdir: "); isPointer {
			gitDir = paths.From(filepath.Dir(gitDir), strings.TrimSpace(target)) // A submodule's lies in its parent's.
		}
		// A linked worktree has no objects, and its commits are those of the repository that it belongs to.
		gitDir = paths.Resolve(gitDir)
		if w.keptGit[name] || !paths.Within(top, gitDir) || !paths.IsFolder(filepath.Join(gitDir, "objects")) {
			continue
		}
		if err := Keep(ctx, gitDir, dest, path.Join(name, ".git")); err != nil {
			return kept, err
		}
		if w.keptGit == nil {
			w.keptGit = map[string]bool{}
		}
		w.keptGit[name], kept = true, append(kept, name)
	}
	return kept, nil
}
