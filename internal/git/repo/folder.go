// Package repo takes snapshots of a work folder, and gives runs git worktrees of
// their own.
//
// Whatever a repository holds, its configuration and index included, may have been
// written by an agent. So snapshots are kept in rein's state folder, and no git
// command here runs a program that a repository names.
//
// Under the state folder:
//
//	trees/store      a bare repository with the objects of every snapshot: see package objects
//	trees/seen       for each folder, the files of its last snapshot
//	trees/references for each large repository, the files that snapshots borrow from it
//	trees/worktrees  for each worktree, its branch and base
//	trees/work       for each checkout, what a change in progress needs
//	trees/merged     for each worktree, what has been merged where
//	trees/intents    for each repository, the lock files that a running git may hold
//	trees/locks      empty files for the system's locks
package repo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"rein/internal/git"
	"rein/internal/git/objects"
	"rein/internal/sys/paths"
	"rein/internal/text/textfile"
)

var (
	// ErrNoSnapshots is wrapped by the error of a Snapshot that this folder cannot have.
	ErrNoSnapshots = errors.New("files cannot be snapshotted")
	// ErrNotGit is wrapped by the error of an operation that needs a repository with a commit.
	ErrNotGit = errors.New("a git repository with a commit is needed")
)

// Folder is a work folder, in git or not. It is safe for concurrent use, also by
// several processes.
type Folder struct {
	Dir string // absolute, with links resolved
	// Unsigned, if it is set, is told why a commit that was to be signed is not.
	Unsigned func(why string)

	checkout // zero outside git
	state    string
	store    store
}

// store is the snapshots, with the ways in which a folder takes files from them.
type store struct{ objects.Store }

// checkout is a repository's main folder or one of its linked worktrees.
type checkout struct {
	top       string
	gitDir    string
	commonDir string // differs from gitDir in a linked worktree
}

// Open starts no process and writes nothing. stateDir is rein's state folder.
func Open(dir, stateDir string) (*Folder, error) {
	dir, state := paths.Resolve(dir), paths.Resolve(stateDir)
	if info, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("opening the work folder: %w", err)
	} else if !info.IsDir() {
		return nil, fmt.Errorf("the work folder %s is a file: name a folder", dir)
	}
	f := &Folder{Dir: dir, checkout: discover(dir), state: state, store: store{objects.In(state)}}
	f.store.Lender = f.lender()
	return f, nil
}

// InGit reports whether the folder is a git checkout or lies inside one.
func (f *Folder) InGit() bool { return f.top != "" }

// GitFolders lists the folders of the folder's repository: its own, and the one that its worktrees share.
func (f *Folder) GitFolders() []string {
	if !f.InGit() {
		return nil
	}
	return slices.Compact([]string{f.gitDir, f.commonDir})
}

// StoreFolder is where the snapshots are kept.
func (f *Folder) StoreFolder() string { return f.store.Path() }

// Objects is the snapshots, with what they borrow from this folder's repository.
func (f *Folder) Objects() objects.Store { return f.store.Store }

// CommitFolders lists what git writes to when it commits in the folder. For a worktree that
// leaves out the main checkout's index, hooks and settings.
func (f *Folder) CommitFolders() []string {
	folders := f.GitFolders()
	if len(folders) < 2 {
		return folders
	}
	folders = folders[:1]
	for _, name := range []string{"objects", "refs", "logs", "reftable", "lfs"} {
		folders = append(folders, filepath.Join(f.commonDir, name))
	}
	return folders
}

// prefix is the folder's path in its checkout: "." at the top.
func (f *Folder) prefix() string {
	rel, _ := inside(f.top, f.Dir)
	return rel
}

// statePath is where the data of one kind about the folder dir is kept.
func (f *Folder) statePath(kind, dir string) string {
	return filepath.Join(f.state, "trees", kind, shortHash(dir))
}

func shortHash(text string) string { return textfile.Digest([]byte(text))[:24] }

func discover(dir string) checkout {
	for {
		if c := checkoutAt(dir); c.top != "" || dir == filepath.Dir(dir) {
			return c
		}
		dir = filepath.Dir(dir)
	}
}

// checkoutAt returns the checkout whose top is dir, or the zero one.
func checkoutAt(dir string) checkout {
	c := checkout{top: dir, gitDir: filepath.Join(dir, ".git")}
	if target := pointer(c.gitDir, "gitdir: "); target != "" {
		c.gitDir = target
	}
	if !paths.Exists(filepath.Join(c.gitDir, "HEAD")) {
		return checkout{}
	}
	if c.commonDir = pointer(filepath.Join(c.gitDir, "commondir"), ""); c.commonDir == "" {
		c.commonDir = c.gitDir
	} else if shared := pointer(filepath.Join(c.commonDir, sharedName), ""); shared != "" {
		c.commonDir = shared
	}
	return c
}

// pointer reads one of the files in which git keeps a path.
func pointer(file, label string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := os.ReadFile(file)
	target, ok := strings.CutPrefix(strings.TrimRight(string(data), "\r\n"), label)
	if !ok || target == "" {
		return ""
	}
	return paths.Resolve(paths.From(filepath.Dir(file), target))
}

// inside returns the slash-separated path from dir to path, and whether dir holds it.
func inside(dir, path string) (string, bool) {
	relative, ok := paths.Inside(dir, path)
	return filepath.ToSlash(relative), ok
}

// under reports whether name is one of the roots or lies in one. "." holds everything.
func under(name string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool {
		rest, ok := strings.CutPrefix(name, root)
		return root == "." || ok && (rest == "" || rest[0] == '/')
	})
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Top is the top of the folder's checkout. It is empty outside git.
func (f *Folder) Top() string { return f.top }

// Git runs git in the folder's checkout, which it distrusts.
func (f *Folder) Git() git.Runner { return f.git() }

// Remove deletes the folder, and the note of its last snapshot.
func (f *Folder) Remove() error {
	os.Remove(f.statePath("seen", f.Dir))
	return os.RemoveAll(f.Dir)
}
