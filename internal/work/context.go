package work

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/git"
	"rein/internal/sys/paths"
	"rein/internal/work/contract"
)

// Context records the actual or expected branch and HEAD of each of a project's repositories.
type Context struct {
	CapturedAt   string     `json:"captured_at,omitempty"`
	Repositories []Position `json:"repositories"`
	OutsideGit   []string   `json:"outside_git"`
}

// Position is one repository's branch and HEAD.
type Position struct {
	Root   contract.Optional `json:"root"`
	Branch contract.Optional `json:"branch"`
	Head   contract.Optional `json:"starting_head"`
}

func isCommitHash(text string) bool {
	return len(text) >= 7 && len(text) <= 64 && strings.Trim(strings.ToLower(text), "0123456789abcdef") == ""
}

// contextOf validates and converts an execution_context that has been decoded into JSON types.
func contextOf(value any) (c Context, faults []string) {
	object, ok := value.(map[string]any)
	if !ok {
		return c, []string{"execution_context is required, as a map of repositories and outside_git"}
	}
	repositories, hasRepositories := object["repositories"].([]any)
	outside, hasOutside := object["outside_git"].([]any)
	if !hasRepositories || !hasOutside {
		faults = append(faults, "execution_context needs the lists repositories and outside_git")
	}
	c = Context{Repositories: []Position{}, OutsideGit: []string{}}
	c.CapturedAt, _ = object["captured_at"].(string)
	for i, entry := range repositories {
		position, wrong := positionOf(entry)
		for _, fault := range wrong {
			faults = append(faults, fmt.Sprintf("execution_context.repositories[%d].%s", i, fault))
		}
		c.Repositories = append(c.Repositories, position)
	}
	for i, entry := range outside {
		name, _ := entry.(string)
		if c.OutsideGit = append(c.OutsideGit, name); strings.TrimSpace(name) == "" {
			faults = append(faults, fmt.Sprintf("execution_context.outside_git[%d] must be a path", i))
		}
	}
	return c, faults
}

func positionOf(entry any) (position Position, faults []string) {
	object, _ := entry.(map[string]any)
	read := func(key string) contract.Optional {
		value, present := object[key]
		text, _ := value.(string)
		if !present || value != nil && strings.TrimSpace(text) == "" {
			faults = append(faults, key+" must be a text or null")
		}
		return contract.Optional(text)
	}
	position = Position{Root: read("root"), Branch: read("branch"), Head: read("starting_head")}
	if position.Head != "" && !isCommitHash(string(position.Head)) {
		faults = append(faults, "starting_head must be 7 to 64 hex digits")
	}
	return position, faults
}

func parseContext(text []byte) (Context, []string) {
	var value any
	if err := json.Unmarshal(text, &value); err != nil {
		return Context{}, []string{"the execution context is not JSON: " + err.Error()}
	}
	return contextOf(value)
}

const deepestRepository = 3

// repositories returns the repository that contains dir or, if there is none, those up to depth levels below it.
func (p *Project) repositories(dir string, depth int) (found []git.Repository) {
	if repository, ok := git.Around(dir, p.Env); ok {
		return []git.Repository{repository}
	}
	entries, _ := os.ReadDir(dir) // a folder that cannot be read cannot be worked in
	for _, entry := range entries {
		if depth > 0 && entry.IsDir() && entry.Name()[0] != '.' && entry.Name() != "node_modules" {
			found = append(found, p.repositories(filepath.Join(dir, entry.Name()), depth-1)...)
		}
	}
	return found
}

func (p *Project) captureContext(ctx context.Context) (Context, error) {
	c := Context{CapturedAt: now(), Repositories: []Position{}, OutsideGit: []string{}}
	for _, repository := range p.repositories(p.Dir, deepestRepository) {
		position, err := p.position(ctx, repository)
		if err != nil {
			return c, Refuse("WORK_ITEM_CONTEXT_FAILED", "%v", err)
		}
		c.Repositories = append(c.Repositories, position)
	}
	return c, nil
}

// position returns a repository's Position. The root is relative to the project, so that a clone can be moved.
func (p *Project) position(ctx context.Context, r git.Repository) (Position, error) {
	branch, head, err := r.Position(ctx)
	root, _ := relative(p.Dir, r.Root)
	return Position{contract.Optional(root), contract.Optional(branch), contract.Optional(head)}, err
}

// expected finds a repository in a context, or returns nil.
func (p *Project) expected(c Context, r git.Repository) *Position {
	i := slices.IndexFunc(c.Repositories, func(at Position) bool {
		known, found := p.repositoryOf(c, at)
		return found && known.Root == r.Root
	})
	if i < 0 {
		return nil
	}
	return &c.Repositories[i]
}

// repositoryOf finds the repository that a Position refers to. If its root is unrelated to the project's folder, the
// clone is assumed to have moved, and is looked for in the project.
func (p *Project) repositoryOf(c Context, at Position) (git.Repository, bool) {
	root := paths.Resolve(p.path(string(at.Root)))
	below, above := paths.Within(p.Dir, root), paths.Within(root, p.Dir)
	if below || above && git.IsRoot(root) {
		return git.Around(root, p.Env)
	}
	if own, found := git.Around(p.Dir, p.Env); found && len(c.Repositories) == 1 {
		return own, true
	}
	return git.Around(p.path(filepath.Base(root)), p.Env)
}

func isProtected(branch contract.Optional) bool { return branch == "main" || branch == "master" }

// disagreements lists the reasons that the next commit cannot be made in a repository, such as a wrong branch or HEAD.
func disagreements(actual Position, expected *Position, allowProtected bool) (faults []string) {
	switch {
	case expected == nil:
		return []string{fmt.Sprintf("the repository %s is not in the execution context", actual.Root)}
	case actual.Head == "":
		return []string{fmt.Sprintf("the repository %s has no commit yet: make one", actual.Root)}
	case actual.Branch == "":
		return []string{fmt.Sprintf("HEAD is detached in the repository %s: check out a branch", actual.Root)}
	case actual.Branch != expected.Branch:
		faults = append(faults, fmt.Sprintf("the branch is %s, and the execution context has %s", actual.Branch, expected.Branch))
	case isProtected(actual.Branch) && !allowProtected:
		faults = append(faults, fmt.Sprintf("%s is a protected branch: work on another, or consent with --allow-protected-branch", actual.Branch))
	}
	if actual.Head != expected.Head {
		faults = append(faults, fmt.Sprintf("HEAD is %s, and the execution context expects %s", actual.Head, expected.Head))
	}
	return faults
}
