package delivery

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/git"
	"rein/internal/git/repo"
)

// branch is the commits of one pull request, in the folder that has them checked out.
type branch struct {
	protocol.Branch
	name   string
	folder *repo.Folder
	git    git.Runner

	head   string
	base   string // the tip of the branch that it is proposed for
	fork   string // the last commit that it shares with the base
	pushed string // what the forge has of it; empty if nothing
}

// open commits what is left in a branch's folder, and fetches its base.
func (t *trip) open(ctx context.Context, of protocol.Branch, base string) (b *branch, err error) {
	b = &branch{Branch: of, name: t.Folders.BranchOf(of.Chain)}
	if b.folder, err = t.Commit(ctx, of); err != nil {
		return nil, err
	}
	b.git = b.folder.Git()
	if b.base, err = t.site.Fetch(ctx, t.repository, base); err != nil {
		return nil, err
	}
	return b, b.look(ctx)
}

func (b *branch) look(ctx context.Context) (err error) {
	if b.head, err = b.git.Find(ctx, "refs/heads/"+b.name); err != nil {
		return err
	}
	if b.fork, err = b.git.Line(ctx, "merge-base", b.head, b.base); git.SaidNo(err) {
		return errors.New("the branch shares no history with its base; in a shallow clone, run `git fetch --unshallow`")
	}
	return err
}

func (b *branch) has(ctx context.Context, commit string) (bool, error) {
	return b.within(ctx, commit, b.head)
}

func (b *branch) within(ctx context.Context, commit, history string) (bool, error) {
	return b.git.Ask(ctx, "merge-base", "--is-ancestor", commit, history)
}

// subjects lists those of the branch's own commits, oldest first, less some if there are others.
func (b *branch) subjects(ctx context.Context, less []string) (subjects []string, err error) {
	commits, err := b.git.Fields(ctx, "log", "-z", "--first-parent", "--no-merges", "--reverse", "--format=%H %s", b.fork+".."+b.head)
	for i, commit := range commits {
		isLastChance := i == len(commits)-1 && len(subjects) == 0
		if hash, subject, _ := strings.Cut(commit, " "); isLastChance || !slices.Contains(less, hash) {
			subjects = append(subjects, subject)
		}
	}
	return subjects, err
}

// submodules lists those that the branch points at other commits.
func (b *branch) submodules(ctx context.Context) (names []string, err error) {
	changes, err := b.git.Fields(ctx, "diff-tree", "-r", "-z", "--ignore-submodules=none", b.fork, b.head)
	for change := range slices.Chunk(changes, 2) {
		if strings.Fields(change[0])[1] == "160000" {
			names = append(names, change[1])
		}
	}
	return names, err
}

// treeAt makes the snapshot that the folder would have at another commit, from the files that differ there.
func (b *branch) treeAt(ctx context.Context, commit string, watched []string) (string, error) {
	now, err := b.folder.Snapshot(ctx, watched...)
	if err != nil {
		return "", err
	}
	differing := []string{"diff", "-z", "--name-only", "--relative", "--no-renames", "--ignore-submodules"}
	here, err := repo.GitFor(ctx, b.folder.Top(), b.folder.Dir)
	if err != nil {
		return "", err
	}
	names, namesErr := here.Fields(ctx, append(differing, b.head, commit)...)
	present, presentErr := here.Fields(ctx, append(differing, "--diff-filter=d", b.head, commit)...)
	scratch, err := os.MkdirTemp("", "rein-base-")
	if err := errors.Join(namesErr, presentErr, err); err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	files, apart := filepath.Join(scratch, "files"), here.With("GIT_INDEX_FILE="+filepath.Join(scratch, "index"))
	if err := apart.Run(ctx, "read-tree", commit); err != nil {
		return "", err
	}
	if err := apart.Given(present).Run(ctx, "checkout-index", "-z", "--stdin", "--ignore-skip-worktree-bits", "--prefix="+files+"/"); err != nil {
		return "", err
	}
	_, prefix := b.folder.Whole(ctx)
	ledger, err := b.folder.Store(ctx, filepath.Join(files, prefix), names)
	if err != nil {
		return "", err
	}
	edits, err := repo.EditsOf(ledger)
	if err != nil {
		return "", err
	}
	return b.folder.Patch(ctx, now, edits)
}
