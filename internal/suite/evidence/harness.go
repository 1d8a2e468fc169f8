package evidence

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"rein/internal/git/private"
	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/suite"
	"rein/internal/sys/environ"
	"rein/internal/sys/sandbox"
	"rein/internal/text/textfile"
)

// Harness runs one run's suites in its private copy, and remembers their results, so that a
// tree is tested once. It is safe for concurrent use, and runs one suite at a time.
type Harness struct {
	Home     string // where private copies are kept
	RunID    string
	Dir      string   // where results are kept
	Checkout string   // the user's own work folder
	Copy     []string // the settings' globs of ignored files that a copy needs
	// SetUp runs the settings' command that makes a copy buildable. It is nil if there is none.
	SetUp func(ctx context.Context, dir string) error
	// Redact takes the secrets out of what is kept.
	Redact func(string) string

	mu   sync.Mutex
	copy *private.Copy
}

// Setting is where and how a step has its suites run.
type Setting struct {
	Folder  *repo.Folder    // the step's work folder
	Env     []string        // as it would be in the checkout
	Sandbox *sandbox.Policy // what the suites are kept from; nil is nothing
	Watched []string        // ignored paths that count in a tree
	Mark    string
	Timeout time.Duration // of one suite
	Output  io.Writer     // gets what the suites print
}

// suiteRun is one run of one suite, as it is kept.
type suiteRun struct {
	suite.Result
	Added        []string `json:"added,omitempty"`     // unignored files that it left
	Rewritten    []string `json:"rewritten,omitempty"` // files of the tree that it changed
	Dependencies []string `json:"dependencies,omitempty"`
}

// order names one run of a suite.
type order struct {
	suite suite.Suite
	env   []string // the flow's own variables, which can change a result
	tree  string
	nth   int // from 0; a rerun is another run

	imports []string // as in Evidence
	without []string // ignored files and folders that are emptied first
}

// run returns a run of a suite, and makes it if there is none yet.
func (h *Harness) run(ctx context.Context, in Setting, o order) (*suiteRun, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	// The copy is taken even for a result that is known, so that it is older than any agent's work.
	if err := h.open(ctx, in); err != nil {
		return nil, fmt.Errorf("making a copy of the project for its tests: %w", err)
	}
	path := h.resultPath(o)
	run := &suiteRun{}
	if kept, err := os.ReadFile(path); err == nil && json.Unmarshal(kept, run) == nil {
		return run, nil
	}
	run, err := h.execute(ctx, in, o)
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(run)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return nil, err
	}
	return run, textfile.Replace(path, data)
}

func (h *Harness) resultPath(o order) string {
	how := textfile.Digest([]byte(h.Redact(strings.Join(slices.Concat([]string{o.suite.String()}, o.env, o.without), "\x00"))))
	return filepath.Join(h.Dir, o.tree, fmt.Sprintf("%.12s-%d.json", how, o.nth))
}

func (h *Harness) execute(ctx context.Context, in Setting, o order) (run *suiteRun, err error) {
	run = &suiteRun{}
	if err := h.copy.Checkout(ctx, o.tree); err != nil {
		return nil, fmt.Errorf("putting the files to be tested in %s: %w", h.copy.Dir, err)
	}
	dependencies, err := h.copy.AddDependencies(ctx, in.Folder)
	if err != nil {
		return nil, fmt.Errorf("bringing new dependencies into %s: %w", h.copy.Dir, err)
	}
	if err := removeFiles(h.copy.Dir, o.without); err != nil {
		return nil, fmt.Errorf("taking build output out of %s: %w", h.copy.Dir, err)
	}
	var imports []string
	for _, name := range o.imports {
		imports = append(imports, filepath.Join(h.copy.Dir, name))
	}
	env := slices.Concat(provision.ImportFirst(provision.Environ(ctx, in.Env, h.Checkout, h.copy.Dir), imports), o.env)
	options := suite.Options{Dir: h.copy.Dir, Env: env, Sandbox: h.copy.Opened(in.Sandbox), Mark: in.Mark, Timeout: in.Timeout, Output: in.Output}
	options.Copy.From, options.Copy.To = provision.Tops(h.Checkout, h.copy.Dir)
	installed, err := h.installLocked(ctx, dependencies.Relocked, &options)
	if err != nil {
		return nil, fmt.Errorf("installing what poetry.lock newly asks for: %w", err)
	}
	run.Dependencies = slices.Concat(dependencies.Added, installed)
	options.Copy.Dropped, options.Copy.Extras = dependencies.Dropped, dependencies.Extras
	result, err := suite.Run(ctx, o.suite, options)
	if err != nil {
		return nil, err
	}
	run.Result = *result
	run.Log = h.Redact(run.Log)
	for i, test := range run.Tests {
		run.Tests[i].Name, run.Tests[i].Output = h.Redact(test.Name), h.Redact(test.Output)
	}
	if len(o.without) > 0 { // They are put back while the checkout still has them as they were.
		return run, h.copy.Checkout(ctx, o.tree)
	}
	run.Added, run.Rewritten, err = h.copy.Leftovers(ctx)
	return run, err
}

// installLocked gives one run of a suite the packages of each changed poetry.lock, and lists them, where the copy has no
// environment of its own to which they could be brought. If poetry fails, the tests show what is missing.
func (h *Harness) installLocked(ctx context.Context, dirs []string, options *suite.Options) ([]string, error) {
	if len(dirs) == 0 {
		return nil, nil
	}
	env, err := provision.WithScratchOverlay(ctx, options.Env, h.Checkout, h.copy.Dir)
	if env == nil || err != nil {
		return nil, err
	}
	options.Env = env
	for _, dir := range dirs {
		if _, err := suite.Run(ctx, suite.Suite{Command: "poetry install --no-root --no-interaction", Dir: dir}, *options); err != nil {
			return nil, err
		}
	}
	return provision.Packages(environ.Get(env, "VIRTUAL_ENV")), nil
}

// Prepare takes the copy, if this process has none yet. It must come before an agent works in the folder.
func (h *Harness) Prepare(ctx context.Context, in Setting) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.open(ctx, in)
}

func (h *Harness) open(ctx context.Context, in Setting) error {
	if h.copy != nil {
		return nil
	}
	opened, err := private.Open(ctx, private.Options{Home: h.Home, Owner: h.RunID, From: in.Folder, Copy: h.Copy})
	if err != nil {
		return err
	}
	// A copy of a worktree has what the set-up made there.
	if h.SetUp != nil && in.Folder.Dir == h.Checkout && !opened.Pinned {
		if err := h.SetUp(ctx, opened.Dir); err != nil {
			return err
		}
		if err := opened.Pin(ctx); err != nil {
			return err
		}
	}
	h.copy = opened
	return nil
}

// untracked is what the copy has of the project besides its tree.
type untracked struct {
	dir      string // the copy's
	ignored  []string
	installs []provision.Install
}

func (h *Harness) untracked(ctx context.Context, in Setting) (untracked, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.open(ctx, in); err != nil {
		return untracked{}, err
	}
	return untracked{h.copy.Dir, h.copy.Ignored(), provision.Installs(ctx, in.Env, h.Checkout, h.copy.Dir)}, nil
}

// notes says what the copy lacks.
func (h *Harness) notes() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.copy == nil {
		return nil
	}
	return h.copy.Notes
}

// forget drops a tree's results, for when something other than its files may have been put right.
func (h *Harness) forget(tree string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return os.RemoveAll(filepath.Join(h.Dir, tree))
}

// Release gives the copy up for another run to use. A later test takes a new one.
func (h *Harness) Release() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.copy = nil
	return private.Release(h.Home, h.RunID)
}

// Reset releases the copy and forgets all results, so that the next test takes the
// dependencies as they then are.
func (h *Harness) Reset() error { return errors.Join(h.Release(), h.forget("")) }
