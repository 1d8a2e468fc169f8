package repo

import (
	"context"
	"path"
	"path/filepath"
	"strings"

	"rein/internal/git/provision"
	"rein/internal/sys/paths"
	"rein/internal/text/plain"
	"rein/internal/text/secret"
)

// isSecretFile is false of a folder, since a Python environment is often called .env.
func isSecretFile(dir, name string) bool {
	return secret.IsFile(name) && !isRealFolder(filepath.Join(dir, name))
}

// SecretFiles lists, by their full paths, the files of the checkout that hold keys and are not tracked.
// The configuration of its repository is among them if a remote's address has a password.
func (f *Folder) SecretFiles(ctx context.Context) (files []string, err error) {
	whole, _ := f.Whole(ctx)
	g := whole.git()
	if whole.Dir != whole.top {
		if err := f.store.Create(); err != nil {
			return nil, err
		}
		g = f.store.Git().With("GIT_WORK_TREE=" + whole.Dir)
		g.Dir = whole.Dir
	}
	args := []string{"ls-files", "-z", "--others"}
	for _, name := range append([]string{"site-packages"}, junk...) {
		args = append(args, "--exclude="+name)
	}
	names, err := g.Fields(ctx, args...)
	if whole.Dir == whole.top {
		names = append(names, whole.submoduleFolders(ctx)...)
	}
	for _, name := range names {
		full := filepath.Join(whole.Dir, name)
		if nested := checkoutAt(full); strings.HasSuffix(name, "/") && nested.top != "" && !whole.foreign(full, true) {
			inner, _ := (&Folder{Dir: full, checkout: nested, state: f.state, store: f.store}).SecretFiles(ctx)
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
