package history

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

	"rein/internal/flow"
	"rein/internal/git"
	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/provider/fake"
	"rein/internal/run"
	"rein/internal/sys/paths"
)

// project is a new repository with one commit's files. Nothing in it leads to the user's.
type project struct {
	top, workdir string
	hidden       []string // what its agents and their code must not read
}

// errSetUp is wrapped by the error of a set-up command that fails on an old commit.
var errSetUp = errors.New("the set-up command fails")

// ready makes a commit's project under dir, ready to build.
func (r *Repository) ready(ctx context.Context, commit, dir string, added flow.Edits) (p project, err error) {
	if err := r.takeInventory(ctx); err != nil {
		return p, err
	}
	// Folders above the project leave room in dir for the links to its neighbours.
	above := strings.Repeat("_/", max(provision.Climb(r.ignored.Neighbours...)-1, 0))
	p.top = filepath.Join(paths.Resolve(dir), above, filepath.Base(r.top.Dir))
	p.workdir = filepath.Join(p.top, r.prefix)
	files, err := r.export(ctx, commit, p.top, added)
	if err != nil {
		return p, err
	}
	own := packagesIn(p.top, files)
	if err := r.copyDependencies(ctx, p.top, own); err != nil {
		return p, fmt.Errorf("copying the dependencies of %s: %w", r.top.Dir, err)
	}
	env := r.config.EnvWith(r.config.PassEnv)
	if p.hidden, err = r.laterHistory(ctx); err != nil {
		return p, err
	}
	p.hidden = append(p.hidden, own.installedOutside(ctx, env, r.top.Dir)...)
	err = r.runs.SetUpScratch(ctx, r.config, run.Options{Workdir: p.workdir, StandsFor: r.Dir, Hidden: p.hidden})
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("%w\n%s", errSetUp, r.secrets.String(err.Error()))
	}
	return p, err
}

// export makes top a repository whose only commit has the files of one of the user's and those added to its work
// folder, and lists them.
func (r *Repository) export(ctx context.Context, commit, top string, added flow.Edits) (files []string, err error) {
	side := provision.SideFolder(top)
	if err := errors.Join(os.MkdirAll(filepath.Join(top, r.prefix), 0o755), os.MkdirAll(side, 0o700)); err != nil {
		return nil, err
	}
	if err := writeFiles(ctx, r.top.Dir, commit, top, filepath.Join(side, "index")); err != nil {
		return nil, fmt.Errorf("reading commit %.12s: %w", commit, err)
	}
	if err := fake.Edit(ctx, filepath.Join(top, r.prefix), added); err != nil {
		return nil, err
	}
	g := git.Runner{Dir: top, Config: []git.Setting{{Key: "gc.auto", Value: "0"}, {Key: "maintenance.auto", Value: "false"}}}.With(
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=rein", "GIT_AUTHOR_EMAIL=rein@localhost", "GIT_COMMITTER_NAME=rein", "GIT_COMMITTER_EMAIL=rein@localhost",
	)
	for _, args := range [][]string{
		{"init", "--quiet", "--template=", "--initial-branch=main"},
		{"add", "--all", "--force"},
		{"commit", "--quiet", "--allow-empty", "--message=Start"},
	} {
		if err := g.Run(ctx, args...); err != nil {
			return nil, err
		}
	}
	return g.Fields(ctx, "ls-files", "-z")
}

// writeFiles writes a commit of the repository at from into dest. A submodule becomes plain files, if the checkout has
// that commit of it.
func writeFiles(ctx context.Context, from, commit, dest, index string) error {
	g, err := repo.GitFor(ctx, from, dest)
	if err != nil {
		return err
	}
	g = g.With("GIT_INDEX_FILE=" + index)
	err = g.Run(ctx, "read-tree", "--no-sparse-checkout", commit)
	if err == nil {
		err = g.Run(ctx, "checkout-index", "--all", "--force")
	}
	if err := errors.Join(err, os.RemoveAll(index)); err != nil {
		return err
	}
	links, err := repo.Gitlinks(ctx, g, commit)
	for _, name := range slices.Sorted(maps.Keys(links)) {
		inner := filepath.Join(from, name)
		if git.IsRoot(inner) && (git.Runner{Dir: inner}).Run(ctx, "cat-file", "-e", links[name]) == nil {
			err = errors.Join(err, writeFiles(ctx, inner, links[name], filepath.Join(dest, name), index))
		}
	}
	return err
}

func (r *Repository) takeInventory(ctx context.Context) error {
	if r.ignored != nil {
		return nil
	}
	// Dependencies are not always ignored, so all that is not tracked is looked at.
	tracked, err := r.top.Git().Fields(ctx, "ls-files", "-z", "--recurse-submodules")
	if err != nil {
		return err
	}
	if r.named, err = r.top.Named(r.prefix, r.config.Copy); err != nil {
		return err
	}
	r.ignored, err = r.top.Inventory(ctx, tracked, r.named)
	return err
}

// copyDependencies copies what package managers have installed, and what the settings name. Any other ignored file may
// have been built from later code, and so may an installed release of the project itself, which becomes a link to top's.
func (r *Repository) copyDependencies(ctx context.Context, top string, own packages) error {
	folders := slices.DeleteFunc(slices.Clone(r.ignored.Dependencies), func(name string) bool {
		return !paths.IsFolder(filepath.Join(top, path.Dir(name))) // It lies in build output.
	})
	folders = slices.DeleteFunc(append(folders, r.named...), func(name string) bool { return paths.Exists(filepath.Join(top, name)) })
	wanted, releases := provision.SetOf(folders), map[string]bool{}
	for name, e := range r.ignored.Files {
		if _, isOwn := own.sourceOf(name); isOwn && e.Mode.Type() != os.ModeSymlink && provision.Covers(wanted, name) {
			releases[name] = true
		}
	}
	files := provision.Ledger{}
	for name, e := range r.ignored.Files {
		// A module's compiled form lies apart from it, and Python makes it again.
		if provision.Covers(wanted, name) && !provision.Covers(releases, name) && !strings.Contains(name, "site-packages/__pycache__/") {
			files.Add(name, e)
		}
	}
	copier := provision.Copier{From: r.top.Dir, To: top, Linked: r.ignored.Linked}
	_, err := copier.Copy(ctx, files, slices.Sorted(maps.Keys(files)))
	for name := range releases {
		if !provision.Covers(releases, path.Dir(name)) {
			source, _ := own.sourceOf(name)
			way, _ := filepath.Rel(path.Dir(name), source) // Both are relative to top.
			err = errors.Join(err, os.Symlink(way, filepath.Join(top, name)))
		}
	}
	return errors.Join(err, copier.LinkNeighbours(r.ignored.Neighbours), exclude(top, folders))
}

// exclude has git ignore what was copied, which an old .gitignore may not name.
func exclude(top string, names []string) error {
	var rules strings.Builder
	for _, name := range names {
		rules.WriteString("/" + paths.QuoteGlob(name) + "\n")
	}
	file := filepath.Join(top, ".git", "info", "exclude")
	return errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(rules.String()), 0o644))
}
