// Package work manages a project's .flow folder: its work items, tasks, state, memory and map. A Project provides the
// deterministic tools, and the steps that the library's flow runs between its agents.
package work

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rein/internal/suite"
	"rein/internal/sys/paths"
	"rein/internal/text/frontmatter"
	"rein/internal/text/isotime"
	"rein/internal/text/textfile"
	"rein/internal/work/contract"
)

const (
	flowDir    = ".flow"
	stateFile  = ".flow/state.md"
	memoryFile = ".flow/memory.md"
	mapFile    = ".flow/map.json"
	itemsDir   = ".flow/work-items"
)

// Error is a refusal, with the code that scripts match on.
type Error struct {
	Code    string
	Message string
}

func (e *Error) Error() string { return e.Message }

// Refuse returns an *Error.
func Refuse(code, format string, args ...any) error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

// Project is a folder that has a .flow folder, or is to have one.
type Project struct {
	Dir string // absolute, with links resolved
	Options

	private string // the folder for rein's own state about the project
}

// Options describes the process that works on a project.
type Options struct {
	Home   string   // rein's state folder
	Env    []string // of git, its hooks and Verify commands
	OwnEnv []string // of commands that are rein's own
	// Isolate runs a work item's Verify commands where an agent's code can do no harm.
	Isolate func(ctx context.Context, dir string, run func(suite.Options)) error
	ByAgent bool // this process was started by an agent or a gate
}

// Open opens the project in dir. Unless an agent is the caller, it also completes any change that a crash interrupted.
func Open(dir string, options Options) (*Project, error) {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil || !paths.IsFolder(resolved) {
		return nil, Refuse("PATH_NOT_FOUND", "there is no folder %s", dir)
	}
	p := &Project{Dir: resolved, Options: options, private: filepath.Join(options.Home, "work", textfile.Digest([]byte(resolved))[:24])}
	if paths.Exists(p.intentFile()) && !p.ByAgent && paths.IsFolder(p.path(flowDir)) {
		err = p.locked(func() error { return nil })
	}
	return p, err
}

func (p *Project) path(name string) string { return paths.From(p.Dir, name) }

func relative(root, full string) (name string, inside bool) {
	name, inside = paths.Inside(root, full)
	return filepath.ToSlash(name), inside
}

// local returns a path relative to the project's root, with links resolved. It fails for a path outside the project.
func (p *Project) local(name string) (string, error) {
	local, inside := relative(p.Dir, paths.Resolve(p.path(name)))
	if !inside {
		return "", Refuse("PATH_OUTSIDE_CWD", "%s is outside the project %s", name, p.Dir)
	}
	return local, nil
}

func (p *Project) isSafe(name string) bool {
	_, err := p.local(name)
	return err == nil
}

// writable is like local, but also rejects the files that the caller may not write.
func (p *Project) writable(name string) (string, error) {
	local, err := p.local(name)
	switch folded := strings.ToLower(local); {
	case folded == stateFile, folded == memoryFile:
		return "", Refuse("PROTECTED_PATH", "only rein writes %s; see `rein work state patch` and `rein work audit memory apply`", local)
	case p.ByAgent && strings.HasPrefix(folded, itemsDir+"/"):
		return "", Refuse("PROTECTED_PATH", "an agent may not change %s through rein", local)
	default:
		return local, err
	}
}

// Permit checks an --actor flag against the actors that may do something.
func (p *Project) Permit(actor string, allowed ...string) error {
	switch {
	case actor == "":
		return Refuse("INVALID_INPUT", "--actor %s is required", allowed[0])
	case !slices.Contains([]string{"flow", "planner", "executor", "reviewer"}, actor):
		return Refuse("INVALID_ACTOR", "there is no actor %q: they are flow, planner, executor and reviewer", actor)
	case !slices.Contains(allowed, actor):
		return Refuse("ACTOR_NOT_ALLOWED", "the %s may not do this; it needs --actor %s", actor, allowed[0])
	case actor == "flow" && p.ByAgent:
		return Refuse("ACTOR_NOT_ALLOWED", "only rein or a person may act as flow, and this process was started by an agent step or a gate")
	default:
		return nil
	}
}

func (p *Project) read(name string) (*textfile.File, error) {
	if _, err := p.local(name); err != nil {
		return nil, err
	}
	return textfile.Read(p.path(name))
}

// document is a file with front matter.
type document struct {
	*frontmatter.Document
	file *textfile.File
}

func (p *Project) readDocument(name string) (document, error) {
	file, err := p.read(name)
	if err != nil {
		return document{}, err
	}
	parsed, err := frontmatter.Parse(name, file.Text)
	return document{parsed, file}, err
}

func (d document) with(fields ...frontmatter.Field) (edit, error) {
	text, err := d.With(fields...)
	return edit{d.file, text}, err
}

func field(key string, value any) frontmatter.Field { return frontmatter.Field{Key: key, Value: value} }

func stamp() frontmatter.Field { return field("updated_at", now()) }

func now() string { return isotime.Format(time.Now()) }

// explain formats the reason that a file could not be read.
func explain(name string, err error) string {
	if errors.Is(err, fs.ErrNotExist) {
		return contract.At(name, 0, "it does not exist")
	}
	return contract.Explain(name, err)
}

func itemFile(id string, names ...string) string { return path.Join(itemsDir, id, path.Join(names...)) }

func taskFile(item string, t *contract.Task) string { return itemFile(item, "tasks", t.File) }

// listed puts findings one to a line, under a heading.
func listed(heading string, findings []string) string {
	return heading + "\n- " + strings.Join(findings, "\n- ")
}
