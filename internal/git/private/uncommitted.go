package private

import (
	"bytes"
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/git"
	"rein/internal/git/objects"
	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/sys/paths"
)

// Loss is how a change may have dropped work that was in no commit.
type Loss struct {
	Kind LossKind
	// Committed is the content that a Rewritten file was reset to.
	Committed string
}

// LossKind is what was done to a file.
type LossKind int

// The kinds of Loss.
const (
	// Wiped is a file that git's reset, stash or clean has made as the commit has it, which may be absent.
	Wiped LossKind = iota + 1
	// Rewritten is a file that was wiped and then edited: none of the lines that were uncommitted is left in it.
	Rewritten
	// Dropped is a file that may have lost such work deliberately, or only in part.
	Dropped
)

// Losses finds the files of a change that had uncommitted work, and may have it no longer.
func (w *Workspace) Losses(ctx context.Context, change objects.Change) (map[string]Loss, error) {
	about := w.copy.about
	old, now := change.Old.Versions(), change.New.Versions()
	byRepository := map[string][]string{}
	for local := range now {
		name := path.Join(about.Prefix, local)
		dir := path.Dir(name)
		for dir != "." && !slices.Contains(about.Repositories, dir) {
			dir = path.Dir(dir)
		}
		if old[local] != now[local] && slices.Contains(about.Repositories, dir) {
			byRepository[dir] = append(byRepository[dir], strings.TrimPrefix(name, dir+"/"))
		}
	}
	losses := map[string]Loss{}
	for dir, names := range byRepository {
		l, err := w.openLent(ctx, dir, names)
		if errors.Is(err, repo.ErrNotGit) {
			continue
		} else if err != nil {
			return nil, err
		}
		for _, name := range names {
			local, _ := w.copy.local(path.Join(dir, name))
			if loss := l.lossOf(ctx, name, old[local], now[local]); loss.Kind != 0 {
				losses[local] = loss
			}
		}
	}
	return losses, nil
}

// lent is what one repository of the copy says of some changed files. Its names are relative to its own top.
type lent struct {
	git            git.Runner
	from           string            // the repository in the checkout
	reset          bool              // a reset or a stash has been made
	committed      map[string]string // each file's id in the commit that the copy began with
	copied, theirs map[string]string // the ids that git would give the copy's files, and the checkout's
	untracked      map[string]bool   // in the checkout
	cleaned        map[string]bool   // those of them that a stash or a clean has taken
}

func (l *lent) lossOf(ctx context.Context, name, old, now string) Loss {
	committed := l.committed[name]
	// A snapshot's id is the commit's own unless git converts the file, or uses another hash.
	isCommitted := func(version, converted string) bool {
		return version == committed || version != "" && converted != "" && converted == committed
	}
	switch back := isCommitted(now, l.copied[name]); {
	case back && l.reset && (!l.untracked[name] || l.cleaned[name]):
		return Loss{Kind: Wiped}
	case back:
		return Loss{Kind: Dropped}
	case l.reset && old != "" && !isCommitted(old, l.theirs[name]):
		return l.lossByLines(ctx, name)
	default:
		return Loss{}
	}
}

// lossByLines tells a stash that was popped, which leaves the same trace as a reset, from one that was not.
func (l *lent) lossByLines(ctx context.Context, name string) Loss {
	var committed bytes.Buffer
	err := l.git.Stream(ctx, &committed, "cat-file", "blob", l.committed[name])
	users, steps := linesOf(provision.ReadSmall(filepath.Join(l.from, name))), linesOf(provision.ReadSmall(filepath.Join(l.git.Dir, name)))
	for line := range linesOf(committed.Bytes()) {
		delete(users, line)
	}
	kept := 0
	for line := range users {
		if steps[line] {
			kept++
		}
	}
	switch {
	case len(users) > 0 && kept == len(users):
		return Loss{}
	case err == nil && len(users) > 0 && len(steps) > 0 && kept == 0:
		return Loss{Kind: Rewritten, Committed: committed.String()}
	default:
		return Loss{Kind: Dropped}
	}
}

func linesOf(content []byte) map[string]bool {
	lines := map[string]bool{}
	for line := range strings.Lines(string(content)) {
		if line = strings.TrimSpace(line); line != "" {
			lines[line] = true
		}
	}
	return lines
}

func (w *Workspace) openLent(ctx context.Context, dir string, names []string) (l *lent, err error) {
	from, top := filepath.Join(w.copy.about.From, dir), filepath.Join(w.copy.about.Top, dir)
	g, err := repo.GitFor(ctx, from, top)
	if err != nil {
		return nil, err
	}
	gitDir := filepath.Join(top, ".git")
	moves, stashes := repo.Reflog(gitDir, "HEAD"), repo.Stashes(gitDir)
	isReset := func(m repo.Move) bool { return strings.HasPrefix(m.Why, "reset:") }
	l = &lent{git: g, from: from, committed: map[string]string{}, reset: len(stashes) > 0 || slices.ContainsFunc(moves, isReset)}
	head := "HEAD"
	if len(moves) > 0 { // The person may have committed since.
		head = moves[0].From
	}
	for some := range slices.Chunk(names, mostArguments) {
		// This fails in a repository that has no commit yet, where nothing is committed.
		lines, _ := g.Fields(ctx, append([]string{"ls-tree", "-r", "-z", head, "--"}, some...)...)
		for _, line := range lines {
			about, name, _ := strings.Cut(line, "\t")
			l.committed[name] = about[strings.LastIndexByte(about, ' ')+1:]
		}
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return l.committed[name] == "" })
	if l.copied = idsOf(ctx, g, names); !l.reset {
		return l, ctx.Err()
	}
	own, err := repo.GitFor(ctx, from, from)
	if err != nil {
		return nil, err
	}
	untracked, err := own.Fields(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	l.theirs, l.untracked = idsOf(ctx, own, names), provision.SetOf(untracked)
	// A clean leaves no trace, except that every untracked file is gone.
	if !slices.ContainsFunc(untracked, func(name string) bool {
		return !strings.HasSuffix(name, "/") && paths.Exists(filepath.Join(top, name))
	}) {
		l.cleaned = l.untracked
		return l, err
	}
	var stashed []string
	for _, id := range stashes { // Collect has taken these commits. Only one with untracked files has a third parent.
		held, _ := own.Fields(ctx, "ls-tree", "-r", "-z", "--name-only", id+"^3")
		stashed = append(stashed, held...)
	}
	l.cleaned = provision.SetOf(stashed)
	return l, err
}

const mostArguments = 200

// idsOf returns the ids that git would give some files. One that it cannot convert has none.
func idsOf(ctx context.Context, g git.Runner, names []string) map[string]string {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		mode, _, err := provision.Lstat(filepath.Join(g.Dir, name))
		return err != nil || !mode.IsRegular()
	})
	ids := map[string]string{}
	for some := range slices.Chunk(names, mostArguments) {
		lines, _ := g.Line(ctx, append([]string{"hash-object", "--"}, some...)...)
		for i, id := range strings.Fields(lines) {
			ids[some[i]] = id
		}
	}
	return ids
}
