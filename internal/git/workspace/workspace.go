// Package workspace gives a run its folders: the work folder, or a worktree of
// it, and a worktree for each step or item that asks for its own.
package workspace

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"rein/internal/git/private"
	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/sys/proc"
	"rein/internal/sys/sandbox"
)

// Set is one run's folders. It is safe for concurrent use.
//
// A folder is named by a chain: the worktrees that lead to it from the run's own
// folder, each made from the one before. The empty chain is the run's own.
type Set struct {
	RunID    string
	Home     string       // rein's state folder
	Base     *repo.Folder // the user's
	Isolated bool         // the run has a worktree and a branch of its own
	From     string       // the commit that that branch starts from; empty for HEAD
	Fetched  bool         // From is a forge's commit

	Copy []string // ignored files that a new worktree needs, besides those that it gets anyway
	// SetUp runs the settings' command that makes a new worktree buildable. It is nil if there is none.
	SetUp func(ctx context.Context, dir string) error
	Apart string // the folder for ignored output that cannot come back from a worktree

	unsigned atomic.Pointer[string]
	made     sync.Map // the paths of the worktrees that this process had to make

	mu      sync.Mutex
	folders map[string]*entry
	notes   map[string][]string // by branch
	lacks   sync.Map            // the notes that have been made of what a worktree lacks
}

type entry struct {
	mu     sync.Mutex
	folder *repo.Folder
}

// Dir is where a run's worktrees are.
func Dir(home, runID string) string { return filepath.Join(home, "worktrees", runID) }

// Branch is the branch of a run that has a worktree of its own.
func Branch(runID string) string { return repo.BranchName(runID) }

// BranchOf names the branch of a folder.
func (s *Set) BranchOf(chain []string) string {
	if len(chain) == 0 {
		return Branch(s.RunID)
	}
	return repo.BranchName(s.RunID, chain[len(chain)-1])
}

func (s *Set) pathOf(chain []string) string {
	return filepath.Join(Dir(s.Home, s.RunID), path.Base(s.BranchOf(chain)))
}

func (s *Set) entryOf(chain []string) *entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.folders == nil {
		s.folders = map[string]*entry{}
	}
	key := s.BranchOf(chain)
	if s.folders[key] == nil {
		s.folders[key] = &entry{}
	}
	return s.folders[key]
}

// Commits reports whether the folder is rein's own, so that rein may commit in it.
func (s *Set) Commits(chain []string) bool { return s.Isolated || len(chain) > 0 }

// Open returns a folder, first making it if need be. A step's worktree starts with
// the watched files, even if git ignores them.
func (s *Set) Open(ctx context.Context, chain []string, watched ...string) (*repo.Folder, error) {
	if !s.Commits(chain) {
		return s.Base, nil
	}
	e := s.entryOf(chain)
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.folder != nil {
		return e.folder, nil
	}
	folder, err := s.add(ctx, chain, watched)
	if err != nil {
		return nil, err
	}
	folder.Unsigned = func(why string) { s.unsigned.Store(&why) }
	if err := s.setUp(ctx, folder, s.pathOf(chain)); err != nil {
		return nil, err
	}
	e.folder = folder
	return folder, nil
}

func (s *Set) add(ctx context.Context, chain, watched []string) (_ *repo.Folder, err error) {
	options := repo.WorktreeOptions{Path: s.pathOf(chain), Branch: s.BranchOf(chain), Copy: s.Copy}
	options.Note = func(text string) { s.noteLack(chain, text) }
	options.Spare = private.Spare(ctx, s.Home, s.Base)
	from := s.Base
	if len(chain) == 0 {
		options.From, options.Fetched = s.From, s.Fetched
	} else {
		options.Current, options.Watched = true, watched
		if from, err = s.Open(ctx, chain[:len(chain)-1], watched...); err != nil {
			return nil, err
		}
	}
	if _, err := os.Stat(s.pathOf(chain)); err != nil {
		os.Remove(s.pathOf(chain) + readySuffix) // a worktree that was pruned needs setting up again
		s.made.Store(s.pathOf(chain), true)
	}
	return from.AddWorktree(ctx, options)
}

// IsNew reports whether a folder was not there until this process opened it.
func (s *Set) IsNew(chain []string) bool {
	_, made := s.made.Load(s.pathOf(chain))
	return made
}

func (s *Set) note(chain []string, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.notes == nil {
		s.notes = map[string][]string{}
	}
	s.notes[s.BranchOf(chain)] = append(s.notes[s.BranchOf(chain)], text)
}

// noteLack tells only once what every worktree of the run goes without.
func (s *Set) noteLack(chain []string, text string) {
	if _, told := s.lacks.LoadOrStore(text, true); !told {
		s.note(chain, text)
	}
}

// TakeNotes returns what a person has yet to be told about the folders of a chain, such
// as what they go without, or what became of their ignored files.
func (s *Set) TakeNotes(chain []string) (notes []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for n := 0; n <= len(chain) && len(s.notes) > 0; n++ {
		notes = append(notes, s.notes[s.BranchOf(chain[:n])]...)
		delete(s.notes, s.BranchOf(chain[:n]))
	}
	return notes
}

// TakeUnsigned says why signing has failed since it was last called, if it has.
func (s *Set) TakeUnsigned() string {
	if why := s.unsigned.Swap(nil); why != nil {
		return *why
	}
	return ""
}

// Environ returns env for a command that runs in dir, which is the user's folder or a
// counterpart of it, so that the command imports and builds what is there.
func (s *Set) Environ(ctx context.Context, env []string, dir string) []string {
	return provision.Environ(ctx, env, s.Base.Dir, dir)
}

// readySuffix names the file, beside a worktree, which says that its setup has run.
const readySuffix = ".ready"

func (s *Set) setUp(ctx context.Context, folder *repo.Folder, top string) error {
	if _, err := os.Stat(top + readySuffix); err == nil || s.SetUp == nil {
		return nil
	}
	if err := s.SetUp(ctx, folder.Dir); err != nil {
		return err
	}
	if err := folder.NoteGiven(ctx); err != nil {
		return err
	}
	return os.WriteFile(top+readySuffix, nil, 0o600)
}

// SetUp runs the command, if there is one, that makes a new copy of a project buildable.
func SetUp(ctx context.Context, command []string, dir string, env []string, runID string) error {
	return SetUpWithin(ctx, nil, command, dir, env, runID)
}

// SetUpWithin is SetUp in a sandbox, if policy is not nil.
func SetUpWithin(ctx context.Context, policy *sandbox.Policy, command []string, dir string, env []string, runID string) error {
	if len(command) == 0 {
		return nil
	}
	// An environment that is made inside the folder reaches the copies of it.
	env = append(slices.Clip(env), "POETRY_VIRTUALENVS_IN_PROJECT=true", "PIPENV_VENV_IN_PROJECT=1")
	output := proc.NewTail(2000)
	code, err := proc.Run(ctx, proc.Command{Argv: command, Dir: dir, Env: env, Sandbox: policy, Stdout: output, Stderr: output, Mark: runID + "/setup"})
	if err != nil {
		return fmt.Errorf("setting up the worktree %s: %w", dir, err)
	}
	if code != 0 {
		return fmt.Errorf("the settings' setup command exited with %d in the worktree %s:\n%s", code, dir, strings.TrimSpace(output.String()))
	}
	return nil
}

// Commit commits what has changed in a folder of rein's own. The user's is left as it is.
func (s *Set) Commit(ctx context.Context, chain []string, message string) (string, error) {
	folder, err := s.Open(ctx, chain)
	if err != nil || !s.Commits(chain) {
		return "", err
	}
	commit, err := folder.Commit(ctx, message)
	if err == nil && len(chain) == 0 {
		err = s.noteOutput(ctx)
	}
	return commit, err
}
