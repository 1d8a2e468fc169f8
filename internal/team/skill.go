package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"rein/internal/git"
	"rein/internal/sys/paths"
	"rein/internal/team/change"
	"rein/internal/team/recipe"
)

// MissingSkills is the error of something that needs skills which are not installed.
type MissingSkills struct{ Skills, Commands []string }

func (m *MissingSkills) Error() string {
	return fmt.Sprintf("these skills are missing: %s. `rein recipes install-skill` takes each from a folder or a git URL; or get them from ClawHub:\n  %s",
		strings.Join(m.Skills, ", "), strings.Join(m.Commands, "\n  "))
}

// missingSkills returns the skills that are not installed in the main workspace, the shared folder or ownerDir.
func (w *Workspace) missingSkills(slugs []string, ownerDir string) []string {
	return absent(slugs, w.SkillsDir, filepath.Join(w.State, "skills"), filepath.Join(ownerDir, "skills"))
}

func absent(slugs []string, dirs ...string) []string {
	return slices.DeleteFunc(append([]string{}, slugs...), func(slug string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool { return paths.IsFolder(filepath.Join(dir, slug)) })
	})
}

func installCommands(dir string, slugs []string) []string {
	quoted, _ := syntax.Quote(dir, syntax.LangBash) // it fails only for a NUL, which no path has
	commands := []string{}
	for _, slug := range slugs {
		commands = append(commands, fmt.Sprintf("npx clawhub@latest --workdir %s --dir skills install %s", quoted, slug))
	}
	return commands
}

// SkillRequest says which skills to install, and for whom.
type SkillRequest struct {
	Source    string // a folder, a git URL, a recipe's id or a skill's name
	OwnerID   string // an agent or a team; empty for everyone
	Overwrite bool
	Environ   []string // for git
}

// Skills lists the skills that a request has installed, and those that it found there.
type Skills struct {
	change.Result
	Dir       string   `json:"installDir"`
	Installed []string `json:"installed"`
	Present   []string `json:"alreadyInstalled"`
	Note      string   `json:"note,omitempty"`
}

// InstallSkill copies a skill from a folder or a git repository. Given a name instead, it only checks that the skills
// are installed, and never runs another installer.
func (w *Workspace) InstallSkill(ctx context.Context, s SkillRequest) (*Skills, error) {
	home := w.State
	if s.OwnerID != "" {
		if err := recipe.CheckID("an id", s.OwnerID); err != nil {
			return nil, err
		}
		if home = w.folder(s.OwnerID); !paths.IsFolder(home) {
			return nil, fmt.Errorf("there is no agent or team %q at %s; scaffold it first, or leave its id out", s.OwnerID, home)
		}
	}
	source := strings.TrimRight(s.Source, "/")
	switch {
	case strings.Contains(source, "://") || strings.HasSuffix(source, ".git") || strings.HasPrefix(source, "git@"):
		return w.cloneSkill(ctx, s, home)
	case strings.ContainsAny(s.Source, `/\`) || source == "." || isSkill(w.abs(source)):
		return w.copySkill(ctx, s, w.abs(s.Source), home)
	default:
		return w.findSkills(source, home)
	}
}

func (w *Workspace) findSkills(name, home string) (*Skills, error) {
	shelf, err := w.Recipes()
	if err = cmp.Or(err, recipe.CheckID("a skill's name", name)); err != nil {
		return nil, err
	}
	slugs, dir := []string{name}, filepath.Join(home, "skills")
	if r := shelf.Get(name); r != nil && r.Problems.HasErrors() {
		return nil, recipe.Broken{Recipe: r}
	} else if r != nil {
		slugs = slices.Concat(r.RequiredSkills, r.OptionalSkills)
	}
	if missing := absent(slugs, dir); len(missing) > 0 {
		return nil, &MissingSkills{Skills: missing, Commands: installCommands(home, missing)}
	}
	found := &Skills{Dir: dir, Installed: []string{}, Present: append([]string{}, slugs...)}
	if found.Result = (change.Result{OK: true, DryRun: w.DryRun, Changes: []change.Step{}}); len(slugs) == 0 {
		found.Note = "Nothing to install."
	}
	return found, nil
}

func (w *Workspace) cloneSkill(ctx context.Context, s SkillRequest, home string) (*Skills, error) {
	slug := strings.TrimSuffix(path.Base(strings.ReplaceAll(s.Source, ":", "/")), ".git")
	if err := recipe.CheckID("a skill's name", slug); err != nil {
		return nil, err
	}
	temp, err := os.MkdirTemp("", "rein-skill-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(temp)
	clone := filepath.Join(temp, slug)
	g := git.Runner{Dir: w.StartDir, Env: s.Environ, AsUser: true}.
		With("GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=file:git:http:https:ssh")
	code, said, err := g.Supervise(ctx, "clone", "--quiet", "--depth=1", "--", s.Source, clone)
	if err == nil && code != 0 {
		err = errors.New(said)
	}
	if err != nil {
		return nil, fmt.Errorf("cloning the skill %s: %w", slug, err)
	}
	return w.copySkill(ctx, s, clone, home)
}

func (w *Workspace) copySkill(ctx context.Context, s SkillRequest, from, home string) (*Skills, error) {
	slug := filepath.Base(from)
	if !isSkill(from) {
		return nil, fmt.Errorf("%s is not a skill, which is a folder with a SKILL.md or a generate_ script", s.Source)
	}
	result := &Skills{Dir: filepath.Join(home, "skills"), Installed: []string{slug}, Present: []string{}}
	to := filepath.Join(result.Dir, slug)
	err := cmp.Or(recipe.CheckID("a skill's name", slug), selfContained(from))
	if err == nil && s.OwnerID != "" {
		err = change.Confine(home, result.Dir)
	}
	if err != nil {
		return nil, err
	}
	result.Result, err = w.Change(ctx, "install-skill "+slug, func(set *change.Set) error {
		if set.Exists(to) && !s.Overwrite {
			return fmt.Errorf("%s already exists; add --overwrite to replace it", to)
		}
		set.Remove(to)
		set.Copy(from, to, ".git")
		return nil
	})
	return result, err
}

func isSkill(dir string) bool {
	entries, _ := os.ReadDir(dir) // an unreadable folder is not a skill
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return strings.EqualFold(entry.Name(), "SKILL.md") || strings.HasPrefix(entry.Name(), "generate_")
	})
}

// selfContained rejects a skill with a link that leads outside it, which would expose that file to an agent.
func selfContained(dir string) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&fs.ModeSymlink == 0 {
			return err
		}
		link := filepath.Join(dir, name)
		target, err := os.Readlink(link)
		if filepath.IsAbs(target) || !filepath.IsLocal(filepath.Join(filepath.Dir(name), target)) || change.Confine(dir, link) != nil {
			return fmt.Errorf("the skill's link %s leads outside it, so it was not installed", name)
		}
		return err
	})
}
