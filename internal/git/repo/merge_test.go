package repo

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"rein/internal/testkit"
)

const lines = "1\n2\n3\n4\n5\n6\n7\n"

func TestMergeIntoTheUsersCheckoutChangesOnlyFiles(t *testing.T) {
	t.Parallel()
	p := committed(t, files{"both": lines, "moved": lines + "m\n", "gone": "g", "file": "f", "dir/f": "d", "staged": "s", "tool": "t"})
	p.sh("echo dirty >gone; echo s >staged; git add staged")
	w := p.worktree("w", WorktreeOptions{Current: true})
	w.sh("rm -r gone file dir; mkdir file; touch file/in dir; mv moved renamed; chmod +x tool; ln -s both link")
	w.commit("Part")
	w.write(awkward())
	w.write(files{"both": lines + "theirs\n"})
	p.write(files{"both": "ours\n" + lines, "moved": "ours\n" + lines + "m\n", "mine": "m"})
	want := contents(t, w.Dir)
	want["both"], want["renamed"], want["mine"] = "ours\n"+lines+"theirs\n", "ours\n"+lines+"m\n", "m"
	index, head := testkit.Read(t, p.gitDir, "index"), p.sh("git rev-parse HEAD")

	check(t, p.Merge(t.Context(), w.Folder, MergeOptions{}))
	equal(t, contents(t, p.Dir), want)

	want["both"] = "rewritten afterwards"
	p.write(files{"both": want["both"]})
	check(t, p.Merge(t.Context(), w.Folder, MergeOptions{}))
	equal(t, contents(t, p.Dir), want)
	equal(t, testkit.Read(t, p.gitDir, "index"), index)
	equal(t, p.sh("git rev-parse HEAD"), head)
}

func TestMergeFollowsLineEndingRules(t *testing.T) {
	t.Parallel()
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	p := committed(t, files{".gitattributes": "a text eol=crlf\n", "a": crlf(lines)})
	w := p.worktree("w", WorktreeOptions{})
	w.write(files{"a": crlf(lines + "theirs\n")})
	p.write(files{"a": crlf("ours\n" + lines)})
	check(t, p.Merge(t.Context(), w.Folder, MergeOptions{}))
	equal(t, testkit.Read(t, p.Dir, "a"), crlf("ours\n"+lines+"theirs\n"))
}

func TestItemsMergeIntoTheRunsBranch(t *testing.T) {
	t.Parallel()
	run := committed(t, files{"a": "a"}).worktree("run", WorktreeOptions{})
	run.write(files{"pending": "p"})
	var items []project
	want := files{"a": "a", "pending": "p"}
	for i := range 3 {
		name := fmt.Sprint("item", i)
		items, want[name] = append(items, run.worktree(name, WorktreeOptions{Current: true})), name
		items[i].write(files{name: name})
	}
	var running sync.WaitGroup
	for _, item := range items {
		running.Go(func() {
			if err := run.Merge(t.Context(), item.Folder, MergeOptions{Commit: true, Message: "Fix"}); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	head := run.sh("git rev-parse HEAD")
	check(t, run.Merge(t.Context(), items[0].Folder, MergeOptions{Commit: true}))
	equal(t, contents(t, run.Dir), want)
	equal(t, run.sh("git status --porcelain; git rev-list --merges HEAD; git rev-parse HEAD"), head)
	equal(t, run.sh("git log -4 --format=%s"), "Fix\nFix\nFix\n"+pendingMessage)
}

func TestAConflictChangesNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ ours, theirs, paths string }{
		"same lines":      {"echo x >'é 1'; echo x >b", "echo y >'é 1'; echo y >b", "b,é 1"},
		"edit and delete": {"echo x >b", "rm b", "b"},
		"file and folder": {"touch n", "mkdir n; touch n/f", "n"},
		"ignored file":    {"echo mine >.env", "echo theirs >.env; git add -f .env", ".env"},
		"ignored inside":  {"touch d/.env", "rm -r d; touch d", "d/.env"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := committed(t, files{"s/é 1": "1", "s/b": "b", "s/d/f": "f", ".gitignore": ".env\n"}).at("s")
			w := p.worktree("w", WorktreeOptions{})
			p.sh(c.ours)
			w.sh(c.theirs + "; echo fine >fine")
			want, status := contents(t, p.Dir), p.sh("git status --porcelain; git show-ref")
			for _, commit := range []bool{false, true} {
				err := p.Merge(t.Context(), w.Folder, MergeOptions{Commit: commit})
				conflict, ok := errors.AsType[*ConflictError](err)
				if !ok {
					t.Fatalf("got %v, want a conflict", err)
				}
				equal(t, conflict.Paths, strings.Split(c.paths, ","))
				equal(t, contents(t, p.Dir), want)
				equal(t, p.sh("git status --porcelain; git show-ref"), status)
			}
		})
	}
}

func TestWatchedFilesAreMergedAndNeverCommitted(t *testing.T) {
	t.Parallel()
	watched := []string{"out"}
	run := committed(t, files{".gitignore": "*.tmp\n", "s/out/tracked": lines}).at("s").worktree("run", WorktreeOptions{})
	run.write(files{"out/mine.tmp": "1", "out/theirs.tmp": "1"})
	w := run.worktree("w", WorktreeOptions{Current: true, Watched: watched})
	run.write(files{"out/mine.tmp": "2", "out/tracked": "ours\n" + lines})
	w.write(files{"out/theirs.tmp": "2", "out/new.tmp": "n", "out/tracked": lines + "theirs\n", "unwatched.tmp": "u"})
	for range 2 {
		check(t, run.Merge(t.Context(), w.Folder, MergeOptions{Commit: true, Watched: watched}))
		equal(t, contents(t, run.Dir), files{"out/mine.tmp": "2", "out/theirs.tmp": "2", "out/new.tmp": "n", "out/tracked": "ours\n" + lines + "theirs\n"})
	}
	equal(t, run.sh("git status --porcelain; git ls-files"), "out/tracked")
}
