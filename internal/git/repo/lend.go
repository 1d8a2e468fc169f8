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
)

// lentSettings start the keys of a repository's configuration that say how to read its files.
var lentSettings = []string{
	"core.autocrlf", "core.eol", "core.filemode", "core.ignorecase", "core.symlinks", "core.precomposeunicode",
	"core.sparsecheckout", "core.excludesfile", "core.repositoryformatversion", "extensions.objectformat",
	"user.name", "user.email",
}

// LendGit makes gitDir a git folder with the HEAD, refs and index of the repository
// whose top is dir. It borrows that repository's objects, and can change nothing of
// it. Where dir has no repository, it makes nothing.
func LendGit(ctx context.Context, dir, gitDir string) error {
	c := checkoutAt(dir)
	if c.top == "" {
		return nil
	}
	refs, err := c.git().Line(ctx,
		"for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes")
	if err != nil {
		return err
	}
	config, err := c.lentConfig(ctx)
	if err != nil {
		return err
	}
	head, err := c.headFile(ctx)
	if err != nil {
		return err
	}
	files := map[string]string{
		"HEAD": head, "config": config, "packed-refs": strings.TrimPrefix(refs+"\n", "\n"),
		"objects/info/alternates": filepath.Join(c.commonDir, "objects") + "\n",
	}
	c.readLentFiles(files)
	err = os.MkdirAll(filepath.Join(gitDir, "refs"), 0o700)
	for name, content := range files {
		err = errors.Join(err, writeAtomically(filepath.Join(gitDir, name), []byte(content)))
	}
	return err
}

// headFile returns HEAD as a file holds it, which a repository with a reftable does not.
func (c checkout) headFile(ctx context.Context) (string, error) {
	data, err := os.ReadFile(filepath.Join(c.gitDir, "HEAD"))
	if err != nil || !strings.Contains(string(data), "refs/heads/.invalid") {
		return string(data), err
	}
	if branch, err := c.git().Branch(ctx); err != nil || branch != "" {
		return "ref: refs/heads/" + branch + "\n", err
	}
	commit, err := c.git().Find(ctx, "HEAD")
	return commit + "\n", err
}

func (c checkout) readLentFiles(files map[string]string) {
	own := []string{"index", "info/sparse-checkout"}
	entries, _ := os.ReadDir(c.gitDir)
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), "sharedindex.") {
			own = append(own, e.Name())
		}
	}
	for _, name := range append([]string{"shallow", "info/exclude", "info/attributes"}, own...) {
		dir := c.commonDir
		if slices.Contains(own, name) {
			dir = c.gitDir
		}
		if data, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			files[name] = string(data)
		}
	}
}

// lentConfig has no remote, since an address may hold a token, and no program but git-lfs.
func (c checkout) lentConfig(ctx context.Context) (string, error) {
	fields, err := c.git().Fields(ctx, "config", "--local", "--list", "-z")
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	config := "[core]\n\tbare = false\n"
	for _, field := range fields {
		key, value, _ := strings.Cut(field, "\n")
		section, rest, _ := strings.Cut(key, ".")
		switch {
		case slices.Contains(lentSettings, key):
			config += fmt.Sprintf("[%s]\n\t%s = \"%s\"\n", section, rest, quote(value))
		case section == "submodule" && strings.HasSuffix(rest, ".url"):
			config += fmt.Sprintf("[submodule \"%s\"]\n\tactive = true\n", quote(strings.TrimSuffix(rest, ".url")))
		case key == "filter.lfs.required":
			config += "[filter \"lfs\"]\n\tprocess = " + lfsFilter["filter.lfs.process"] + "\n\trequired = true\n"
		}
	}
	return config, err
}

// lfsFilter is what `git lfs install` sets.
var lfsFilter = map[string]string{
	"filter.lfs.clean": "git-lfs clean -- %f", "filter.lfs.smudge": "git-lfs smudge -- %f",
	"filter.lfs.process": "git-lfs filter-process",
}

// GitFor returns git for the repository at top, with the files in dir, which is top or a copy of it. It converts
// them as the user's own git does, and reads nothing of the copy's git folder.
func GitFor(ctx context.Context, top, dir string) (git.Runner, error) {
	c := checkoutAt(top)
	if c.top == "" {
		return git.Runner{}, ErrNotGit
	}
	g, err := c.configured(ctx)
	g.Dir = dir
	return g.With("GIT_DIR="+c.gitDir, "GIT_WORK_TREE="+dir), err
}
