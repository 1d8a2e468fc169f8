package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// lentSettings start the keys of a repository's configuration that say how to read its files.
var lentSettings = []string{
	"core.autocrlf", "core.eol", "core.filemode", "core.ignorecase", "core.symlinks", "core.precomposeunicode",
	"core.sparsecheckout", "core.excludesfile", "core.repositoryformatversion", "extensions.objectformat",
	"user.name", "user.email",
}

// Lender is a checkout whose history a copy borrows.
type Lender struct {
	Git       Runner
	GitDir    string
	CommonDir string // differs from GitDir in a linked worktree
}

// Lend makes gitDir a git folder with the lender's HEAD, refs and index. It borrows
// the lender's objects, and can change nothing of it.
func (l Lender) Lend(ctx context.Context, gitDir string) error {
	refs, err := l.Git.Line(ctx,
		"for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes")
	if err != nil {
		return err
	}
	config, err := l.lentConfig(ctx)
	if err != nil {
		return err
	}
	head, err := l.headFile(ctx)
	if err != nil {
		return err
	}
	files := map[string]string{
		"HEAD": head, "config": config, "packed-refs": strings.TrimPrefix(refs+"\n", "\n"),
		"objects/info/alternates": filepath.Join(l.CommonDir, "objects") + "\n",
	}
	l.readLentFiles(files)
	err = os.MkdirAll(filepath.Join(gitDir, "refs"), 0o700)
	for name, content := range files {
		err = errors.Join(err, writeRebuildable(filepath.Join(gitDir, name), content))
	}
	return err
}

// headFile returns HEAD as a file holds it, which a repository with a reftable does not.
func (l Lender) headFile(ctx context.Context) (string, error) {
	data, err := os.ReadFile(filepath.Join(l.GitDir, "HEAD"))
	if err != nil || !strings.Contains(string(data), "refs/heads/.invalid") {
		return string(data), err
	}
	if branch, err := l.Git.Branch(ctx); err != nil || branch != "" {
		return "ref: refs/heads/" + branch + "\n", err
	}
	commit, err := l.Git.Find(ctx, "HEAD")
	return commit + "\n", err
}

func (l Lender) readLentFiles(files map[string]string) {
	own := []string{"index", "info/sparse-checkout"}
	entries, _ := os.ReadDir(l.GitDir)
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), "sharedindex.") {
			own = append(own, e.Name())
		}
	}
	for _, name := range append([]string{"shallow", "info/exclude", "info/attributes"}, own...) {
		dir := l.CommonDir
		if slices.Contains(own, name) {
			dir = l.GitDir
		}
		if data, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			files[name] = string(data)
		}
	}
}

// lentConfig has no remote, since an address may hold a token, and no program but git-lfs.
func (l Lender) lentConfig(ctx context.Context) (string, error) {
	fields, err := l.Git.Fields(ctx, "config", "--local", "--list", "-z")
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
