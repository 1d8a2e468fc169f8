package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Repository is a checkout. Paths in it are slash-separated and start at Root.
type Repository struct {
	Root string
	env  []string
}

// Around finds the repository that holds a path, which need not exist.
func Around(path string, env []string) (r Repository, found bool) {
	for ; !IsRoot(path); path = filepath.Dir(path) {
		if path == filepath.Dir(path) {
			return r, false
		}
	}
	return Repository{Root: path, env: env}, true
}

// IsRoot reports whether dir is the top of a checkout.
func IsRoot(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

func (r Repository) with(env ...string) Repository {
	r.env = slices.Concat(r.env, env)
	return r
}

func (r Repository) git() Runner { return Runner{Dir: r.Root, Env: r.env, AsUser: true} }

// Position is the branch, which is "" when HEAD is detached, and HEAD, which is "" when it is unborn.
func (r Repository) Position(ctx context.Context) (branch, head string, err error) {
	if branch, err = r.git().Branch(ctx); err != nil {
		return "", "", err
	}
	head, err = r.git().Find(ctx, "HEAD")
	return branch, head, err
}

// Files lists what is tracked or not ignored under dir, relative to it.
func (r Repository) Files(ctx context.Context, dir string) ([]string, error) {
	r.Root = dir
	return r.git().Fields(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
}

// FilesOutsideRepository lists the files of a folder that is in no repository, less what its .gitignore files name and
// the folders with the given names. A repository inside it is one entry, which ends in a slash.
func FilesOutsideRepository(ctx context.Context, dir string, skipped []string) ([]string, error) {
	scratch, err := os.MkdirTemp("", "rein-git-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	if err := (Runner{Dir: scratch}).Run(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return nil, err
	}
	args := []string{"ls-files", "-z", "--others", "--exclude-per-directory=.gitignore"}
	for _, name := range skipped {
		args = append(args, "--exclude="+name+"/")
	}
	return Runner{Dir: dir}.With("GIT_DIR="+scratch, "GIT_WORK_TREE="+dir).Fields(ctx, args...)
}

// Changed lists the files that are unstaged, staged or new.
func (r Repository) Changed(ctx context.Context) ([]string, error) {
	entries, err := r.git().Fields(ctx, "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
	for i, entry := range entries {
		entries[i] = entry[len("XY "):]
	}
	slices.Sort(entries)
	return slices.Compact(entries), err
}

// Ignored lists those of the files, which need not exist, that are untracked and ignored.
func (r Repository) Ignored(ctx context.Context, files []string) (ignored []string, err error) {
	// check-ignore refuses literal pathspecs, so ./ keeps a leading colon from being magic.
	g := r.git()
	g.Stdin = "./" + strings.Join(files, "\x00./")
	names, err := g.Fields(ctx, "--no-literal-pathspecs", "check-ignore", "-z", "--stdin")
	if SaidNo(err) {
		return nil, nil
	}
	for _, name := range names {
		ignored = append(ignored, strings.TrimPrefix(name, "./"))
	}
	return ignored, err
}

// Mentioning gives the short hash and subject of each commit after from whose message has a text.
func (r Repository) Mentioning(ctx context.Context, text, from string) ([]string, error) {
	return r.git().Fields(ctx, "log", "-z", "--reverse", "--no-show-signature", "--format=%h %s", "--fixed-strings", "--grep="+text,
		"--ignore-missing", "HEAD", "^"+from, "--")
}

// Diff writes the patch from a commit to HEAD.
func (r Repository) Diff(ctx context.Context, from string, w io.Writer) error {
	return r.git().Stream(ctx, w, "diff", "--no-ext-diff", "--no-textconv", "--no-color", "--stat", "--patch", from, "HEAD", "--")
}

// Commit describes one commit.
type Commit struct {
	Hash, Parents, Message string
	Files                  []string
}

// Last describes HEAD.
func (r Repository) Last(ctx context.Context) (c Commit, err error) {
	out, err := r.git().Line(ctx, "log", "-1", "--no-show-signature", "--format=%H%n%P%n%B")
	if err != nil {
		return c, err
	}
	c.Hash, out, _ = strings.Cut(out, "\n")
	c.Parents, c.Message, _ = strings.Cut(out, "\n")
	c.Files, err = r.git().Fields(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--no-commit-id", "HEAD")
	return c, err
}

// Commit commits these files and what a hook stages, and Restage must follow. It works on a
// copy of the index, so that a kill during a slow hook leaves no lock, and a refusal nothing staged.
func (r Repository) Commit(ctx context.Context, message string, files []string) error {
	if err := r.CheckIdle(ctx); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "rein-index-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if r, err = r.staged(ctx, filepath.Join(scratch, "index"), files); err != nil {
		return err
	}
	if changed, err := r.git().Fields(ctx, "diff-index", "--cached", "-z", "--name-only", "HEAD", "--"); len(changed) == 0 {
		return cmp.Or(err, ErrUnchanged)
	}
	var identity []string
	if _, err := r.git().Line(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil {
		identity = []string{"-c", "user.name=rein", "-c", "user.email=rein@localhost"}
	}
	g := r.git()
	g.Stdin = message + "\n"
	code, said, err := g.Supervise(ctx, append(identity, "commit", "--quiet", "--file", "-")...)
	if err == nil && code != 0 {
		err = fmt.Errorf("git commit exited with %d: %s", code, said)
	}
	return err
}

// ErrUnchanged is the error of a Commit whose files are as HEAD has them.
var ErrUnchanged = errors.New("there is nothing to commit")

// ErrStage is wrapped by the error of a Commit whose files could not be staged.
var ErrStage = errors.New("staging")

func (r Repository) staged(ctx context.Context, index string, files []string) (Repository, error) {
	own := r.with("GIT_INDEX_FILE=" + index)
	path, err := r.git().Line(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index")
	if data, missing := os.ReadFile(path); err == nil && missing == nil { // its times spare git reading every file
		err = os.WriteFile(index, data, 0o600)
	}
	for _, args := range [][]string{
		{"read-tree", "--reset", "HEAD"},
		append([]string{"update-index", "--force-remove", "--"}, files...), // the copy's times are no guide to these
		append([]string{"update-index", "--add", "--remove", "--"}, files...),
	} {
		if err == nil {
			_, err = own.git().Line(ctx, args...)
		}
	}
	if err != nil {
		return r, fmt.Errorf("%w: %w", ErrStage, err)
	}
	return own, nil
}

// Restage brings the index up to HEAD for the files of a Commit.
func (r Repository) Restage(ctx context.Context, files []string) error {
	_, err := r.git().Line(ctx, append([]string{"reset", "--quiet", "HEAD", "--"}, files...)...)
	return err
}
