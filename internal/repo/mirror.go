package repo

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"rein/internal/git/provision"
)

// Whole returns the top of the folder's checkout, and the way from there to the folder.
// A folder that is outside git, or that git ignores, is its own top.
func (f *Folder) Whole(ctx context.Context) (top *Folder, prefix string) {
	if !f.InGit() || f.ignoresFolder(ctx, f.Dir) {
		return f, "."
	}
	whole := *f
	whole.Dir = f.top
	return &whole, f.prefix()
}

// Project identifies the project of a top folder, which is the same for all its
// worktrees. The name is that of the folder in which the user keeps it.
func (f *Folder) Project() (id, name string) {
	if f.Dir != f.top {
		return shortHash(f.Dir)[:12], filepath.Base(f.Dir)
	}
	home := f.top
	if f.gitDir != f.commonDir && f.livesInState() {
		home = filepath.Clean(strings.TrimSuffix(f.commonDir, ".git"))
	}
	return shortHash(f.commonDir)[:12], filepath.Base(home)
}

// VisibleIn lists the files that git tracks or does not ignore in the top folder of a
// checkout or a copy, with those of nested repositories.
func (f *Folder) VisibleIn(ctx context.Context, top string) ([]string, error) {
	if err := f.store.create(); err != nil {
		return nil, err
	}
	there := Folder{Dir: top, checkout: checkoutAt(top), state: f.state, store: f.store}
	return there.names(ctx, there.checkout, top)
}

// Survey lists what a copy of a top folder needs besides its visible files. The globs
// are the settings' copy, and are relative to prefix.
func (f *Folder) Survey(ctx context.Context, visible []string, prefix string, globs []string) (*provision.Inventory, error) {
	if err := checkGlobs(globs); err != nil {
		return nil, err
	}
	c := provision.Checkout{Top: f.Dir, Visible: visible, Foreign: f.foreign}
	for _, glob := range globs {
		matches, err := doublestar.Glob(os.DirFS(filepath.Join(f.Dir, prefix)), path.Clean(glob), doublestar.WithNoFollow())
		if err != nil {
			return nil, fmt.Errorf("finding %s in %s: %w", glob, f.Dir, err)
		}
		for _, match := range matches {
			c.Named = append(c.Named, path.Join(prefix, match))
		}
	}
	return provision.Survey(ctx, c)
}

// foreign reports whether a folder in the checkout is rein's own, or another worktree of the same repository.
func (f *Folder) foreign(dir string, hasGit bool) bool {
	return dir == f.private() || hasGit && f.InGit() && checkoutAt(dir).commonDir == f.commonDir
}

// Ledger lists a snapshot's files, with prefix before each name.
func (f *Folder) Ledger(ctx context.Context, tree, prefix string) (provision.Ledger, error) {
	files, err := f.store.files(ctx, tree)
	ledger := make(provision.Ledger, len(files))
	modes := map[uint32]fs.FileMode{modeFile: 0o644, modeProgram: 0o755, modeLink: fs.ModeSymlink}
	for _, e := range files {
		ledger.Add(path.Join(prefix, e.Name), &provision.Entry{Mode: modes[e.Mode], Blob: e.ID.String()})
	}
	return ledger, err
}

// WriteLedger writes the named files of a Ledger into dir.
func (f *Folder) WriteLedger(ctx context.Context, dir string, ledger provision.Ledger, names []string) error {
	modes := map[fs.FileMode]uint32{0o644: modeFile, 0o755: modeProgram, fs.ModeSymlink: modeLink}
	files := make([]entry, len(names))
	for i, name := range names {
		files[i] = entry{Name: name, Mode: modes[ledger[name].Mode]}
		if _, err := hex.Decode(files[i].ID[:], []byte(ledger[name].Blob)); err != nil {
			return err
		}
	}
	return f.store.apply(ctx, dir, files)
}

// Differs reports whether the file name in dir is other than a Ledger's entry from a snapshot says.
func (f *Folder) Differs(dir, name string, e *provision.Entry) (bool, error) {
	now, err := f.store.putFile(dir, name)
	return now.ID.String() != e.Blob || (now.Mode == modeProgram) != (e.Mode&0o100 != 0), err
}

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
	refs, err := c.git().line(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes")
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
	if branch, err := c.git().branch(ctx); err != nil || branch != "" {
		return "ref: refs/heads/" + branch + "\n", err
	}
	commit, err := c.git().find(ctx, "HEAD")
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
	fields, err := c.git().fields(ctx, "config", "--local", "--list", "-z")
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
