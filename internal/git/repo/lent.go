package repo

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/git"
	"rein/internal/git/provision"
	"rein/internal/sys/atomicfile"
	"rein/internal/text/plain"
)

// Commit is a commit that was made in a copy of a repository.
type Commit struct {
	ID     string
	Branch string // that had it there; empty for HEAD
	Stash  bool   // it is an entry of the stash
}

// TakeCommits brings into the repository at top the commits that were made in a git folder that
// LendGit gave. It moves no ref, and returns their tips, HEAD first and the stash last.
func TakeCommits(ctx context.Context, top, lent string) (tips []Commit, err error) {
	c, objects := checkoutAt(top), filepath.Join(lent, "objects")
	if made, _ := os.ReadDir(objects); c.top == "" || len(made) < 2 { // LendGit makes only objects/info, so one entry means no commit.
		return nil, nil
	}
	there := git.Runner{Dir: lent, Env: []string{"GIT_DIR=" + lent}}
	// What a step has done to its own git folder may leave nothing to read.
	head, _ := there.Find(ctx, "HEAD")
	refs, _ := there.Line(ctx, "for-each-ref", "--format=%(objectname) %(refname:short)", "refs/heads")
	for _, id := range Stashes(lent) {
		refs += "\n" + id + " " + stashRef
	}
	for line := range strings.Lines(head + "\n" + refs) {
		id, branch, _ := strings.Cut(strings.TrimSpace(line), " ")
		if id == "" || slices.ContainsFunc(tips, func(tip Commit) bool { return tip.ID == id }) {
			continue
		}
		isNew, err := c.takeCommit(ctx, objects, id)
		if err != nil {
			return tips, err
		}
		if isNew {
			tips = append(tips, Commit{id, branch, branch == stashRef})
		}
	}
	return tips, nil
}

const stashRef = "refs/stash"

// Stashes lists the commits that are in a git folder's stash.
func Stashes(gitDir string) (ids []string) {
	for _, move := range Reflog(gitDir, stashRef) {
		ids = append(ids, move.To)
	}
	return ids
}

// Move is one entry of a reflog.
type Move struct{ From, To, Why string }

var reflogLine = plain.Pattern(`(?m)^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) [^\t\n]*\t?(.*)$`)

// Reflog lists how a ref has moved, oldest first. A git folder that LendGit gave starts with no such record.
func Reflog(gitDir, ref string) (moves []Move) {
	log := provision.ReadSmall(filepath.Join(gitDir, "logs", ref))
	for _, m := range reflogLine().FindAllStringSubmatch(string(log), -1) {
		moves = append(moves, Move{From: m[1], To: m[2], Why: m[3]})
	}
	return moves
}

func (c checkout) takeCommit(ctx context.Context, objects, id string) (isNew bool, err error) {
	g := c.git().Borrowing(objects)
	if g.Stdin, err = g.Line(ctx, "rev-list", "--objects", id, "--not", "--all"); err != nil || g.Stdin == "" {
		return false, err
	}
	g.Stdin += "\n"
	return true, g.Run(ctx, "pack-objects", "--quiet", filepath.Join(c.commonDir, "objects", "pack", "pack"))
}

// KeepOnBranch points a branch of rein's, in the repository at top, at a commit.
func KeepOnBranch(ctx context.Context, top, branch, commit string) error {
	return checkoutAt(top).git().Run(ctx, "update-ref", "refs/heads/"+branch, commit)
}

// KeepAsPatch writes to a file the commits, up to the given one, that the repository at top has on no ref.
func KeepAsPatch(ctx context.Context, top, commit, file string) error {
	return atomicfile.Replace(file, atomicfile.Options{Private: true}, func(w io.Writer) error {
		return checkoutAt(top).git().Stream(ctx, w, "log", "--reverse", "--root", "--binary", "--diff-merges=first-parent",
			"--no-ext-diff", "--no-textconv", "--no-color", "--no-show-signature", commit, "--not", "--all")
	})
}

// FastForward moves the branch of a worktree of rein's to a commit that follows from it, and changes no file.
// It reports false for any other commit, and in the user's own checkout, whose branch is theirs alone.
func (f *Folder) FastForward(ctx context.Context, commit string) (moved bool, err error) {
	e, err := f.edit(ctx)
	if errors.Is(err, ErrNotGit) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer e.close()
	if e.record.Branch == "" || e.head == "" {
		return false, nil
	}
	if follows, err := e.g.Ask(ctx, "merge-base", "--is-ancestor", e.head, commit); err != nil || !follows {
		return false, err
	}
	if tip, err := e.g.Find(ctx, "refs/heads/"+e.record.Branch); err != nil || e.record.Released != "" && tip != e.head {
		return false, err
	}
	return true, e.advance(ctx, commit, ".")
}
