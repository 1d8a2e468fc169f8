package work

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/git"
	"rein/internal/sys/paths"
	"rein/internal/work/contract"
)

// placed is a task's files, by the repository that holds them.
type placed struct {
	repositories []git.Repository
	files        map[string][]string // by root, from that root
	outside      []string
}

func (p *Project) placeFiles(files []string) placed {
	at := placed{files: map[string][]string{}}
	for _, file := range files {
		full := p.path(file)
		dir := paths.Resolve(filepath.Dir(full))
		r, found := git.Around(dir, p.Env)
		if !found {
			at.outside = append(at.outside, path.Clean(file))
			continue
		}
		if at.files[r.Root] == nil {
			at.repositories = append(at.repositories, r)
		}
		name, _ := relative(r.Root, filepath.Join(dir, filepath.Base(full)))
		at.files[r.Root] = append(at.files[r.Root], name)
	}
	return at
}

// neverCommitted warns of a task's files that no commit will hold.
func (p *Project) neverCommitted(ctx context.Context, t *contract.Task) (warnings []string, err error) {
	at := p.placeFiles(t.Files)
	for _, name := range at.outside {
		warnings = append(warnings, contract.At(t.File, 0, name+" is in no git repository, so no commit holds it"))
	}
	for _, r := range at.repositories {
		ignored, err := r.Ignored(ctx, at.files[r.Root])
		if err != nil {
			return nil, err
		}
		for _, name := range ignored {
			warnings = append(warnings, contract.At(t.File, 0, "git ignores "+name+", so no commit holds it; if one should, a person must change the ignore rules"))
		}
	}
	return warnings, nil
}

// GitCheck is the result of comparing the repositories with the execution context.
type GitCheck struct {
	Valid  bool     `json:"valid"`
	Errors []string `json:"errors"`
	Actual Context  `json:"actual"`
}

func (p *Project) checkGit(ctx context.Context, at placed, expected Context, allowProtected bool) *GitCheck {
	c := &GitCheck{Errors: []string{}, Actual: Context{Repositories: []Position{}, OutsideGit: append([]string{}, at.outside...)}}
	if len(at.repositories) == 0 {
		c.Errors = append(c.Errors, "none of the task's files is in a git repository")
	}
	for _, r := range at.repositories {
		actual, err := p.position(ctx, r)
		if err != nil {
			c.Errors = append(c.Errors, err.Error())
			continue
		}
		c.Actual.Repositories = append(c.Actual.Repositories, actual)
		c.Errors = append(c.Errors, disagreements(actual, p.expected(expected, r), allowProtected)...)
	}
	var allowed []string
	for _, name := range expected.OutsideGit {
		local, _ := p.local(name) // one outside the project matches nothing
		allowed = append(allowed, local)
	}
	if !slices.Equal(slices.Sorted(slices.Values(at.outside)), slices.Sorted(slices.Values(allowed))) {
		c.Errors = append(c.Errors, fmt.Sprintf("the files outside git are %q, and the execution context has %q", at.outside, expected.OutsideGit))
	}
	c.Valid = len(c.Errors) == 0
	return c
}

// Scope compares the changed files with those that a task declares.
type Scope struct {
	Valid       bool     `json:"valid"`
	Declared    []string `json:"declared"`
	Changed     []Change `json:"changed"`
	Unexpected  []string `json:"unexpected"`
	Preexisting []string `json:"preexisting,omitempty"` // had changed before the task began

	due    []string       // the declared files that have changed
	within git.Repository // holds them
}

// Change is a changed file.
type Change struct {
	Repository string `json:"repository"`
	Path       string `json:"path"`
}

// isRecord reports whether a file is one that the lifecycle itself changes.
func (p *Project) isRecord(full string) bool {
	name, _ := relative(p.Dir, full)
	rest, inItem := strings.CutPrefix(name, itemsDir+"/")
	_, rest, _ = strings.Cut(rest, "/")
	task, inTasks := strings.CutPrefix(rest, "tasks/")
	return name == stateFile || name == memoryFile || name == mapFile ||
		inItem && (rest == "work-item.md" || rest == "plan.md" || inTasks && (contract.IsTaskFile(task) || isLeftover(task)))
}

func (p *Project) scopeOf(ctx context.Context, t *contract.Task, began outset) (*Scope, error) {
	s := &Scope{Declared: t.Files, Changed: []Change{}, Unexpected: []string{}}
	at := p.placeFiles(t.Files)
	for _, r := range at.repositories {
		changed, err := r.Changed(ctx)
		if err != nil {
			return s, err
		}
		for _, name := range changed {
			switch full := filepath.Join(r.Root, name); {
			case p.isRecord(full):
				continue
			case slices.Contains(at.files[r.Root], name) && s.due != nil && s.within.Root != r.Root:
				return s, errors.New("the task changes files in more than one repository: split it")
			case slices.Contains(at.files[r.Root], name):
				s.due, s.within = append(s.due, name), r
			case began.excuses(full):
				s.Preexisting = append(s.Preexisting, r.Root+":"+name)
				continue
			default:
				s.Unexpected = append(s.Unexpected, r.Root+":"+name)
			}
			s.Changed = append(s.Changed, Change{r.Root, name})
		}
	}
	s.Valid = len(s.Unexpected) == 0
	return s, nil
}
