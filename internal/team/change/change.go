// Package change plans a set of changes to files and applies all of them or none. A plan can be shown as a dry run, and
// what it removes can be restored.
package change

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"rein/internal/sys/paths"
	"rein/internal/text/textfile"
)

// Action is what a Step does.
type Action string

// The old content of a Replace or a Remove is kept for restoring. That of an Edit is not.
const (
	Mkdir   Action = "mkdir"
	Create  Action = "create"
	Link    Action = "link"
	Edit    Action = "edit"
	Replace Action = "replace"
	Move    Action = "move"
	Remove  Action = "remove"
)

// Step is one change to one path.
type Step struct {
	Action Action `json:"action"`
	Path   string `json:"path"`
	From   string `json:"from,omitempty"` // of a Move; a Link's target

	data      []byte
	mode      fs.FileMode
	unchanged func() error // refuses to write over an edit made since the plan
}

// Set is a plan. Its methods read the disk but do not change it. If one fails, the plan is invalid and Place.Change
// returns the first error.
type Set struct {
	// Note is stored as JSON with what is kept, for whoever restores it.
	Note any
	// Last runs after all file changes, to change something that is not a file. A failure or a crash rolls back only
	// the files, so Last must be atomic and idempotent.
	Last func() error

	place Place
	steps []Step
	err   error
}

func (s *Set) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *Set) add(step Step) {
	s.fail(s.place.admits(step))
	s.steps = append(s.steps, step)
}

// Exists reports whether something will be at path once the plan so far is made.
func (s *Set) Exists(path string) bool {
	_, err := s.stat(path)
	return err == nil
}

// stat tells whether path will be a folder, and fails if it will not exist.
func (s *Set) stat(path string) (isDir bool, err error) {
	source, step := s.origin(path)
	if step != nil && step.Action == Remove {
		return false, fs.ErrNotExist
	}
	if step != nil {
		return step.Action == Mkdir, nil
	}
	info, err := os.Stat(source)
	if err != nil {
		info, err = os.Lstat(source) // a dangling link is still in the way
	}
	return err == nil && info.IsDir(), err
}

// origin traces a path backwards through the plan. It returns the step that determines the path's content or, if there
// is none, where that content is on disk now.
func (s *Set) origin(path string) (string, *Step) {
	for i := range slices.Backward(s.steps) {
		step := &s.steps[i]
		switch {
		case step.Action == Move && paths.Within(step.Path, path):
			path = step.From + path[len(step.Path):]
		case step.Action == Move && paths.Within(step.From, path), step.Action == Remove && paths.Within(step.Path, path):
			return path, &Step{Action: Remove}
		case step.Path == path:
			return path, step
		}
	}
	return path, nil
}

// Read returns what a file will hold once the plan so far is made.
func (s *Set) Read(path string) ([]byte, error) {
	source, step := s.origin(path)
	switch {
	case step == nil:
		return os.ReadFile(source)
	case step.Action == Remove:
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	case step.Action == Mkdir:
		return nil, fmt.Errorf("%s is needed both as a folder and as a file", path)
	}
	return step.data, nil
}

// Mkdir makes a folder, with those above it.
func (s *Set) Mkdir(path string) {
	if isDir, err := s.stat(path); err == nil && !isDir {
		s.fail(fmt.Errorf("%s is a file where a folder is needed; move it away", path))
	} else if err != nil && filepath.Dir(path) != path {
		s.Mkdir(filepath.Dir(path))
		s.add(Step{Action: Mkdir, Path: path})
	}
}

// Write plans to set a file's content, and reports whether that changes it. The old content is kept for restoring. A
// new file that starts with #! is executable.
func (s *Set) Write(path string, data []byte) bool { return s.write(Replace, path, data, nil) }

// Update is Write for a file of state, whose old content is not worth keeping.
func (s *Set) Update(path string, data []byte) bool { return s.write(Edit, path, data, nil) }

// Save is Update in the file's own encoding. The change fails if someone has edited
// the file since it was read.
func (s *Set) Save(file *textfile.File, text string) bool {
	data, err := file.Encode(text)
	s.fail(err)
	return s.write(Edit, file.Path, data, file.Unchanged)
}

// SavePrivate is Save for a file that, if it is new, only its owner may read.
func (s *Set) SavePrivate(file *textfile.File, text string) {
	if s.Save(file, text) {
		_, step := s.origin(file.Path)
		step.mode = 0o600
	}
}

func (s *Set) write(action Action, path string, data []byte, unchanged func() error) bool {
	s.Mkdir(filepath.Dir(path))
	old, err := s.Read(path)
	mode := fs.FileMode(0o644)
	if bytes.HasPrefix(data, []byte("#!")) {
		mode = 0o755
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		action = Create
	case err != nil:
		s.fail(err)
	case bytes.Equal(old, data):
		return false
	}
	if source, step := s.origin(path); step != nil && source == path && step.mode != 0 {
		step.data, step.mode = data, mode
	} else {
		s.add(Step{Action: action, Path: path, data: data, mode: mode, unchanged: unchanged})
	}
	return true
}

// Move renames a file or a folder. It never replaces one.
func (s *Set) Move(from, to string) {
	if s.Exists(to) {
		s.fail(fmt.Errorf("%s is in the way of %s; rename one of them", to, from))
	}
	s.Mkdir(filepath.Dir(to))
	s.add(Step{Action: Move, Path: to, From: from})
}

// Remove plans to remove a file or a folder, which is kept for restoring. It does not follow a link.
func (s *Set) Remove(path string) {
	if s.Exists(path) {
		s.add(Step{Action: Remove, Path: path})
	}
}

// Copy plans to copy a file or a folder, except for the names in skip. A folder is merged into an existing one,
// replacing files of the same name. Links are copied as links.
func (s *Set) Copy(from, to string, skip ...string) {
	from = paths.Resolve(from)
	s.fail(filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		switch target := to + path[len(from):]; {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains(skip, entry.Name()):
			return fs.SkipDir
		case entry.IsDir():
			s.Mkdir(target)
		case !slices.Contains(skip, entry.Name()):
			return s.copyFile(path, target)
		}
		return nil
	}))
}

func (s *Set) copyFile(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	step := Step{Action: Create, Path: to, mode: info.Mode().Perm()}
	switch {
	case info.Mode().IsRegular():
		step.data, err = os.ReadFile(from)
	case info.Mode()&fs.ModeSymlink != 0:
		step.Action = Link
		step.From, err = os.Readlink(from)
	default:
		err = fmt.Errorf("%s is not an ordinary file, so it cannot be copied; move it away", from)
	}
	s.Remove(to)
	s.Mkdir(filepath.Dir(to))
	s.add(step)
	return err
}
