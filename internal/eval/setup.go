package eval

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/format/cases"
	"rein/internal/git"
	"rein/internal/git/private"
	"rein/internal/git/repo"
	"rein/internal/provider/fake"
	"rein/internal/run"
	"rein/internal/sys/paths"
	"rein/internal/text/diag"
)

func (c *caseFile) SetUp(ctx context.Context, dir string) (start run.Start, err error) {
	if start.Scratch, err = c.copyProject(ctx, dir); err != nil {
		return start, diag.Errorf(c.At("from"), "bad_value", "%v", err)
	}
	if err := c.fill(ctx, start.Scratch); err != nil {
		return start, err
	}
	here := c.placesIn(start.Scratch)
	start.Inputs, start.Worktree = here.expandAll(c.Inputs), c.Worktree
	if c.Task != nil {
		start.Task = new(here.expand(*c.Task))
	}
	return start, nil
}

// copyProject makes in dir the copy of the user's project that the case starts from, if any, and returns its work folder.
func (c *caseFile) copyProject(ctx context.Context, dir string) (workdir string, err error) {
	if c.From == "" {
		return dir, nil
	}
	project, err := repo.Open(c.of.StandsFor, dir)
	if err != nil {
		return "", err
	}
	var commit string
	if c.From != cases.Checkout {
		if !project.InGit() {
			return "", fmt.Errorf("the case starts from the commit %s, and %s is not in a git repository", c.From, project.Dir)
		}
		if commit, err = project.Git().Find(ctx, c.From+"^{commit}"); err != nil || commit == "" {
			return "", fmt.Errorf("the repository has no commit %s; fetch it, name another, or name its project with --workdir", c.From)
		}
	}
	copied, err := private.Open(ctx, private.Options{Home: dir, Owner: "case", From: project, Copy: c.of.Settings.Copy})
	if err != nil {
		return "", err
	}
	if commit != "" {
		err = checkOut(ctx, copied.Dir, dir, commit)
	}
	return copied.Dir, err
}

// checkOut leaves in a copy just the files of a commit, and those that git ignores.
func checkOut(ctx context.Context, workdir, state, commit string) error {
	copied, err := repo.Open(workdir, state)
	if err != nil {
		return err
	}
	if !paths.Holds(state, copied.Top()) { // A folder that git ignores is copied with no repository.
		return fmt.Errorf("the work folder is no part of the commit %s", commit)
	}
	if err := reset(ctx, copied.Top(), commit); err != nil {
		return err
	}
	return os.MkdirAll(workdir, 0o755)
}

// reset puts a repository at a commit, and each of its submodules that is checked out at the commit that that names.
func reset(ctx context.Context, top, commit string) error {
	g, err := git.Runner{Dir: top}.ForFiles(ctx)
	if err != nil {
		return err
	}
	// The second --force takes away a submodule that was added later.
	if err := runAll(ctx, g, []string{"checkout", "--quiet", "--force", "--detach", commit}, []string{"clean", "--quiet", "--force", "--force", "-d"}); err != nil {
		return err
	}
	links, err := repo.Gitlinks(ctx, g, commit)
	for _, name := range slices.Sorted(maps.Keys(links)) {
		if inner := filepath.Join(top, name); git.IsRoot(inner) && paths.Holds(top, paths.Resolve(inner)) {
			if err := reset(ctx, inner, links[name]); err != nil {
				return fmt.Errorf("the submodule %s cannot be put at %.12s, which it may have to fetch: %w", name, links[name], err)
			}
		}
	}
	return err
}

func runAll(ctx context.Context, g git.Runner, commands ...[]string) error {
	for _, args := range commands {
		if err := g.Run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// fill adds the case's own history and files to its work folder.
func (c *caseFile) fill(ctx context.Context, dir string) error {
	here := c.placesIn(dir)
	edit := func(key string, edits flow.Edits) error {
		if err := fake.Edit(ctx, dir, here.expandEdits(edits)); err != nil {
			return diag.Errorf(c.At(key), "bad_value", "%v", err)
		}
		return nil
	}
	for _, change := range c.History {
		if err := edit("history", change.Files); err != nil {
			return err
		}
		if err := c.commit(ctx, dir, change); err != nil {
			return diag.Errorf(c.At("history"), "bad_value", "%v", err)
		}
	}
	if err := edit("files", c.Files); err != nil {
		return err
	}
	if err := edit("edits", c.Edits); err != nil {
		return err
	}
	own, err := OwnFiles(c.of.Prepared)
	if err := cmp.Or(err, fake.Edit(ctx, dir, c.of.rivalsFiles), fake.Edit(ctx, dir, own)); err != nil {
		return err
	}
	// The gates of agentweft's flows compare a project with its last commit.
	needsGit := c.Weft != nil || c.Worktree || c.of.Model.Worktree || c.of.Model.AnyStep(func(s *flow.Step) bool { return s.Worktree })
	if needsGit && c.From == "" && len(c.History) == 0 {
		return c.commit(ctx, dir, cases.Commit{Message: "Begin"})
	}
	return nil
}

// commit makes the same commit on every machine, since a reply may cite its hash.
func (c *caseFile) commit(ctx context.Context, dir string, commit cases.Commit) error {
	const who, when = "rein", "2026-01-01T12:00:00Z"
	g := git.Runner{Dir: dir}.With("GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		g = g.With(role+"_NAME="+who, role+"_EMAIL="+who+"@example.com", role+"_DATE="+when)
	}
	commands := [][]string{{"add", "--all"}, {"commit", "--quiet", "--allow-empty", "--message", commit.Message}}
	if c.From == "" && !git.IsRoot(dir) {
		commands = slices.Insert(commands, 0,
			[]string{"init", "--quiet", "--template=", "--initial-branch=main", "--object-format=sha1"}, []string{"config", "commit.gpgSign", "false"})
	}
	if commit.Tag != "" {
		commands = append(commands, []string{"tag", "--", commit.Tag})
	}
	return runAll(ctx, g, commands...)
}

// OwnFiles is a flow's folder as it is now, if that lies in the work folder and the flow names it, as it does to run a
// script of its own. A scratch project needs them, and an edit to that script is then tested too.
func OwnFiles(p *run.Prepared) (files flow.Edits, err error) {
	name, inside := paths.Inside(cmp.Or(p.StandsFor, p.Workdir), p.Flow)
	if name = filepath.ToSlash(name); !inside || name == "." || !paths.IsFolder(p.Flow) || !mentions(p.Model, name+"/") {
		return files, nil
	}
	root, err := os.OpenRoot(p.Flow)
	if err == nil {
		defer root.Close()
		files, err = cases.ReadFolder(root.FS(), ".", name, casesFolder)
	}
	if err != nil {
		return files, fmt.Errorf("reading the flow's own files: %w", err)
	}
	return files, nil
}

// mentions reports whether any command or prompt of a flow has a text in it.
func mentions(f *flow.Flow, text string) bool {
	return strings.Contains(fmt.Sprint(flow.Format(flow.MeaningOf(f.Steps)), flow.Format(flow.MeaningOf(f.Promises))), text)
}
