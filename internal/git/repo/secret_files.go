package repo

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/git/provision"
	"rein/internal/sys/paths"
	"rein/internal/text/plain"
	"rein/internal/text/secret"
)

// isSecretFile is false of a folder, since a Python environment is often called .env.
func isSecretFile(dir, name string) bool {
	file := dir + string(filepath.Separator) + name
	return secret.IsFileAt(name, file) && !isRealFolder(file)
}

// othersCode are the folders whose keys are those of packages' own tests. A build's output may have the user's.
var othersCode = []string{"node_modules", "site-packages", "__pycache__", ".hg", ".svn"}

// SecretFiles lists, by their full paths, the files that hold keys and are not tracked, in the checkout and in the
// other worktrees of its repository. Its configuration is among them if a remote's address has a password.
func (f *Folder) SecretFiles(ctx context.Context) ([]string, error) {
	files, err := f.ownSecretFiles(ctx)
	for _, c := range f.otherCheckouts() {
		// One that cannot be listed, as on a disk that is gone, must not keep the rest from being hidden.
		more, _ := (&Folder{Dir: c.top, checkout: c, state: f.state, store: f.store}).ownSecretFiles(ctx)
		files = append(files, more...)
	}
	return slices.Compact(slices.Sorted(slices.Values(files))), err
}

// otherCheckouts lists the repository's main folder and its linked worktrees, less this one and rein's own.
func (f *Folder) otherCheckouts() (others []checkout) {
	if !f.InGit() {
		return nil
	}
	tops := []string{filepath.Dir(f.commonDir)}
	linked, _ := os.ReadDir(filepath.Join(f.commonDir, "worktrees"))
	for _, e := range linked {
		tops = append(tops, filepath.Dir(pointer(filepath.Join(f.commonDir, "worktrees", e.Name(), "gitdir"), "")))
	}
	for _, top := range tops {
		if c := checkoutAt(top); c.commonDir == f.commonDir && top != f.top && !paths.Within(f.private(), top) {
			others = append(others, c)
		}
	}
	return others
}

func (f *Folder) ownSecretFiles(ctx context.Context) (files []string, err error) {
	whole, _ := f.Whole(ctx)
	names, err := whole.untracked(ctx)
	for _, name := range names {
		full := filepath.Join(whole.Dir, name)
		if nested := checkoutAt(full); strings.HasSuffix(name, "/") && nested.top != "" && !whole.foreign(full, true) {
			inner, _ := (&Folder{Dir: full, checkout: nested, state: f.state, store: f.store}).ownSecretFiles(ctx)
			files = append(files, inner...)
		} else if isSecretFile(whole.Dir, name) {
			files = append(files, full)
		}
	}
	if config := filepath.Join(f.commonDir, "config"); f.InGit() && configCredential().Match(provision.ReadSmall(config)) {
		files = append(files, config)
	}
	return files, err
}

// untracked lists a folder's untracked files, and the repositories inside it. Where no repository can say which
// those are, as when its index is damaged, all files count.
func (f *Folder) untracked(ctx context.Context) ([]string, error) {
	args := []string{"ls-files", "-z", "--others"}
	for _, name := range othersCode {
		args = append(args, "--exclude="+name)
	}
	if f.Dir == f.top {
		if names, err := f.git().Fields(ctx, args...); err == nil {
			return append(names, f.submoduleFolders(ctx)...), nil
		}
	}
	if err := f.store.Create(); err != nil {
		return nil, err
	}
	g := f.store.Git().With("GIT_WORK_TREE=" + f.Dir)
	g.Dir = f.Dir
	return g.Fields(ctx, args...)
}

var configCredential = plain.Pattern(`(?i)https?://[^/\s@]+@|extraheader`)

// submoduleFolders lists the paths that .gitmodules names, each with a slash at its end.
func (f *Folder) submoduleFolders(ctx context.Context) (folders []string) {
	if !paths.Exists(filepath.Join(f.top, ".gitmodules")) {
		return nil
	}
	settings, _ := f.git().Fields(ctx, "config", "-z", "--file", ".gitmodules", "--get-regexp", `\.path$`)
	for _, setting := range settings {
		if _, folder, _ := strings.Cut(setting, "\n"); filepath.IsLocal(folder) && path.Clean(folder) != "." {
			folders = append(folders, folder+"/")
		}
	}
	return folders
}
