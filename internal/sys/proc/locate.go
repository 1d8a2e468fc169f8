package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"rein/internal/sys/environ"
)

// StartError says that a command never ran. Err wraps exec.ErrNotFound when the
// program does not exist.
type StartError struct {
	Program string
	Err     error
}

func (e *StartError) Error() string { return fmt.Sprintf("cannot start %q: %v", e.Program, e.Err) }
func (e *StartError) Unwrap() error { return e.Err }

// startError puts the system's terse, and often misleading, errors into words.
func startError(c Command, err error) *StartError {
	program := ""
	if len(c.Argv) > 0 {
		program = c.Argv[0]
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	info, dirErr := os.Stat(filepath.Clean(c.Dir))
	switch {
	case dirErr != nil || !info.IsDir():
		err = fmt.Errorf("there is no folder %s to run it in", c.Dir)
	case slices.ContainsFunc(c.Argv, func(arg string) bool { return strings.Contains(arg, "\x00") }):
		err = errors.New("an argument holds a NUL byte")
	case errors.Is(err, syscall.ENOENT):
		err = fmt.Errorf("its interpreter is missing; check its #! line, also for a CRLF ending: %w", err)
	case errors.Is(err, syscall.ENOEXEC):
		err = fmt.Errorf("it is not a program for this machine; a script needs a #! line: %w", err)
	case errors.Is(err, syscall.E2BIG):
		err = fmt.Errorf("its arguments or variables are too large; pass large text on stdin or in a file: %w", err)
	}
	return &StartError{Program: program, Err: err}
}

// usualPath serves an environment with no PATH, as it would in a shell.
const usualPath = "/usr/local/bin:/usr/bin:/bin"

// locate returns the absolute path of the command's program.
func locate(c Command) (string, error) {
	if len(c.Argv) == 0 || c.Argv[0] == "" {
		return "", errors.New("the command is empty")
	}
	name := c.Argv[0]
	if filepath.Base(name) != name {
		path, err := executable(c.Dir, name)
		if errors.Is(err, fs.ErrNotExist) {
			return "", noSuchFile{}
		} else if err != nil {
			return "", fmt.Errorf("it is not an executable file (try chmod +x): %w", fs.ErrPermission)
		}
		return path, nil
	}
	search, ok := environ.Lookup(c.Env, "PATH")
	if !ok {
		search = usualPath
	}
	for _, folder := range filepath.SplitList(search) {
		if folder == "" {
			continue // a stray colon must not let the work folder supply programs
		}
		if path, err := executable(c.Dir, filepath.Join(folder, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%w; install it, or give its full path", exec.ErrNotFound)
}

func executable(dir, path string) (string, error) {
	if !filepath.IsAbs(path) {
		var err error
		if path, err = filepath.Abs(filepath.Join(dir, path)); err != nil {
			return "", err
		}
	}
	return exec.LookPath(path)
}

// noSuchFile is exec.ErrNotFound for a program given by its path, where PATH plays no part.
type noSuchFile struct{}

func (noSuchFile) Error() string { return "there is no such file; check its path" }
func (noSuchFile) Unwrap() error { return exec.ErrNotFound }

// CouldNotStart reports whether an exit code is a shell's for a program that is missing or cannot be run.
func CouldNotStart(exitCode int) bool { return exitCode == 126 || exitCode == 127 }
