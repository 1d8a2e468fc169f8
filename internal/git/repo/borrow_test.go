package repo

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// large returns a repository with enough files to be borrowed from.
func large(t *testing.T) project {
	content := files{"changed": "first words\n", "deleted": "deleted words\n", "still": "still words\n"}
	for i := range fewestToBorrow {
		content[fmt.Sprint("many/", i)] = ""
	}
	return committed(t, content)
}

// diffAlone reads the store as a report does, which does not know the repository.
func (p project) diffAlone(from, to string) string {
	var patch strings.Builder
	check(p.t, open(p.t, p.state, p.state).Diff(p.t.Context(), from, to, &patch))
	return patch.String()
}

func wantLines(t *testing.T, patch string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains(patch, "\n"+line+"\n") {
			t.Errorf("the diff lacks %q:\n%s", line, patch)
		}
	}
}

func TestALargeRepositorysSnapshotsStoreOnlyWhatChangedAndOutlastIt(t *testing.T) {
	t.Parallel()
	p := large(t)
	p.write(files{"untracked": "untracked words\n"})
	first := p.snapshot()
	equal(t, [3]bool{p.stores("still words"), p.stores("first words"), p.stores("untracked words")}, [3]bool{false, false, true})
	equal(t, p.exported(first, "still"), files{"still": "still words\n"})

	// Git has both sides of this change, and so of that in the worktree, whose first snapshot comes after it.
	p.sh("echo second words >changed; git rm -q deleted; git commit -qam Change")
	second := p.snapshot()
	other := filepath.Join(t.TempDir(), "other")
	p.sh("git worktree add -q " + other + "; cd " + other + "; echo third words >changed; git commit -qam Change")
	third := open(t, other, p.state).snapshot()
	equal(t, p.stores("still words"), false)

	p.prune(false, Needs{IDs: []string{first, second, third}})
	check(t, os.RemoveAll(filepath.Join(p.Dir, ".git")))
	wantLines(t, p.diffAlone(first, second), "-first words", "+second words", "-deleted words")
	wantLines(t, p.diffAlone(second, third), "-second words", "+third words", "-untracked words")
}

func TestAFileThatLeavesTheIndexIsBorrowedNoLonger(t *testing.T) {
	t.Parallel()
	p := large(t)
	p.sh("echo staged words >staged; git add staged")
	first := p.settledSnapshot()
	equal(t, p.stores("staged words"), false)
	p.sh("git reset -q; git prune --expire=now")
	equal(t, p.snapshot(), first)
	equal(t, p.exported(first, "staged"), files{"staged": "staged words\n"})
}

func TestAFileThatGitConvertsIsStoredAsItIs(t *testing.T) {
	t.Parallel()
	p := large(t)
	p.sh("echo 'still text eol=crlf' >.gitattributes; rm still; git checkout -q still")
	equal(t, p.exported(p.snapshot(), "still"), files{"still": "still words\r\n"})
}

func TestOnlyFilesThatAreAsTheIndexSaysGoUnread(t *testing.T) {
	t.Parallel()
	p := large(t)
	p.write(files{
		".gitattributes": "lines eol=crlf\nfiltered filter=rot\n", "lines": "two\nlines\n", "filtered": "plain words\n",
		"odd\n  size: 1\tname": "odd words\n", "program": "program words\n", "edited": "first words\n",
	})
	p.sh(`git config filter.rot.clean 'tr a-z n-za-m'; git config core.fileMode false; ln -s still link
		git add -A; git commit -qm More; rm lines; git checkout -q lines; chmod +x program; git status -s
		touch -r edited ../time; echo other words >edited; touch -r ../time edited; echo new words >new; git add -N new
		git config --remove-section filter.rot; git config filter.lfs.required true`)
	p.settleIndex()

	unread := map[string]bool{}
	check(t, p.store.Create())
	for _, file := range p.index().Files(t.Context()) {
		unread[file.Name] = true
	}
	for name, want := range map[string]bool{
		"still": true, "many/0": true, "odd\n  size: 1\tname": true, "lines": false, "filtered": false, "edited": false, "link": false, "new": false,
	} {
		if unread[name] != want {
			t.Errorf("%q goes unread: %t", name, unread[name])
		}
	}
	spared := p.snapshot()
	check(t, os.Chtimes(p.index().Path, time.Time{}, time.Unix(1, 0)))
	reader := open(t, p.Dir, t.TempDir())
	equal(t, len(reader.index().Files(t.Context())), 0)
	equal(t, spared, reader.snapshot())
}

// settleIndex makes the files all settled, as far as the index's time goes.
func (p project) settleIndex() {
	check(p.t, os.Chtimes(p.index().Path, time.Time{}, time.Now().Add(time.Minute)))
}

// Files that are written together share a change time, and moving their folder does not alter it.
func TestAFolderThatTakesAnothersPlaceIsRead(t *testing.T) {
	t.Parallel()
	p := large(t)
	p.sh("mkdir old new; for i in $(seq 50); do echo one >old/$i; echo two >new/$i; done; git add .; rm -r old; mv new old")
	p.settleIndex()
	for name, content := range p.exported(p.snapshot(), "old") {
		if content != "two\n" {
			t.Errorf("the snapshot has %q in %s", content, name)
		}
	}
}

func TestAFileThatAFilterOnceConvertedIsRead(t *testing.T) {
	t.Parallel()
	for filter, content := range map[string]string{"rot": "plain words\n", "lfs": strings.Repeat("a", 128)} {
		p := large(t)
		p.write(files{".gitattributes": "filtered filter=" + filter, "filtered": content})
		p.sh("git config filter." + filter + ".clean 'tr a-z n-za-m'; git add .; git rm -qf .gitattributes")
		p.settleIndex()
		equal(t, p.exported(p.snapshot(), "filtered"), files{"filtered": content})
	}
}

func TestAnIdThatGitHasReplacedIsRead(t *testing.T) {
	t.Parallel()
	p := large(t)
	p.write(files{"marked": "$Id: " + strings.Repeat("0", 40) + " $"})
	p.sh("git add .; echo marked ident >.gitattributes; rm marked; git checkout -q marked")
	p.settleIndex()
	equal(t, p.exported(p.snapshot(), "marked"), files{"marked": "$Id: " + p.sh("git rev-parse :marked") + " $"})
}

func TestARunThatBeganBeforeAnythingWasBorrowedKeepsItsDiff(t *testing.T) {
	t.Parallel()
	p := committed(t, files{"changed": "first words\n"})
	first := p.snapshot()
	p.sh(fmt.Sprintf("echo second words >changed; mkdir many; (cd many; seq %d | xargs touch); git add .", fewestToBorrow))
	wantLines(t, p.diffAlone(first, p.snapshot()), "-first words", "+second words")
}

func TestPruneDropsTheReferenceWithTheLastRun(t *testing.T) {
	t.Parallel()
	p := large(t)
	p.snapshot()
	p.write(files{"changed": "second words\n"})
	second := p.snapshot()
	equal(t, p.stores("first words"), true)
	p.prune(false, Needs{})
	equal(t, p.stores("first words"), false)
	equal(t, p.snapshot(), second)
	equal(t, p.exported(second, "changed", "still"), files{"changed": "second words\n", "still": "still words\n"})
}

func TestAFolderThatLosesItsRepositoryBorrowsNoLonger(t *testing.T) {
	t.Parallel()
	p := large(t)
	first := p.settledSnapshot()
	p.sh("rm -rf .git")
	p = p.at(".")
	equal(t, p.snapshot(), first)
	p.write(files{"changed": "second words\n"})
	wantLines(t, p.diffAlone(first, p.snapshot()), "-first words", "+second words")
}

// A partial clone's index may name such content, and so may that of a clone whose alternates are gone.
func TestWhatTheRepositoryLacksIsNotBorrowed(t *testing.T) {
	t.Parallel()
	p := large(t)
	p.sh("rm -f " + p.looseFile("changed"))
	first := p.snapshot()
	p.write(files{"changed": "second words\n"})
	wantLines(t, p.diffAlone(first, p.snapshot()), "-first words", "+second words")
}

func TestAPatchedTreeOwnsBothSidesOfItsEdits(t *testing.T) {
	t.Parallel()
	p := large(t)
	first := p.snapshot()
	edits, err := p.store.putFiles(plainProject(t, files{"changed": "second words\n"}).Dir, []string{"changed", "deleted"})
	check(t, err)
	patched, err := p.Patch(t.Context(), first, edits)
	check(t, err)
	wantLines(t, p.diffAlone(first, patched), "-first words", "+second words", "-deleted words")
}

// Two runs that begin together each make a reference, and `rein clean` drops one whose repository is away.
func TestAFoldersSnapshotsKeepTheirDiffWhenAnotherMakesTheReference(t *testing.T) {
	t.Parallel()
	p := large(t)
	first := p.snapshot()
	check(t, os.Remove(p.referencePath()))
	other := filepath.Join(t.TempDir(), "other")
	p.sh("git worktree add -q " + other + "; cd " + other + "; echo other words >changed; git commit -qam Change")
	open(t, other, p.state).snapshot()
	p.write(files{"changed": "second words\n"})
	wantLines(t, p.diffAlone(first, p.snapshot()), "-first words", "+second words")
}

func TestBorrowedContentThatIsForgedOrGoneIsNamed(t *testing.T) {
	t.Parallel()
	p := large(t)
	first := p.snapshot()
	p.sh("cp -f " + p.looseFile("deleted") + " " + p.looseFile("changed") + "; rm -f " + p.looseFile("still"))
	refused(t, p.Export(t.Context(), first, t.TempDir(), "changed"), "changed is not what its id says")
	refused(t, p.Export(t.Context(), first, t.TempDir(), "still"), "is gone, as when")
}

// looseFile is where the repository keeps a committed file's content.
func (p project) looseFile(name string) string {
	id := p.sh("git rev-parse HEAD:" + name)
	return filepath.Join(".git", "objects", id[:2], id[2:])
}
