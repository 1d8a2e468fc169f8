package workspace

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rein/internal/git/repo"
	"rein/internal/testkit"
)

// bench is a user's repository, and a run with a branch of its own. Scripts find its worktree in $W.
type bench struct {
	*Set
	t *testing.T
}

func newBench(t *testing.T) bench {
	t.Helper()
	dir, home := testkit.Folder(t, map[string]string{"a": "a\n", "b": "b\n", "NEWS": "News\n\nOld\n", ".gitignore": "out\n"}), t.TempDir()
	b := bench{&Set{RunID: "r", Home: home, Isolated: true, Base: &repo.Folder{Dir: dir}}, t}
	b.sh("git init -qb main; git config user.name Una; git config user.email u@example.com; git add -A; git commit -qm Start")
	var err error
	b.Base, err = repo.Open(dir, home)
	b.ok(err)
	b.ok(b.open())
	return b
}

func (b bench) sh(script string) string {
	b.t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir, command.Env = b.Base.Dir, append(os.Environ(), "W="+b.pathOf(nil))
	output, err := command.CombinedOutput()
	if err != nil {
		b.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.Join(strings.Fields(string(output)), " ")
}

func (b bench) want(script, want string) {
	b.t.Helper()
	if got := b.sh(script); got != want {
		b.t.Errorf("%s: got %q, want %q", script, got, want)
	}
}

func (b bench) ok(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b bench) fails(err error, part string) {
	b.t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		b.t.Fatalf("got %v, want an error with %q", err, part)
	}
}

func (b bench) open() error {
	_, err := b.Open(b.t.Context(), nil)
	return err
}

func (b bench) commit(message string) error {
	_, err := b.Commit(b.t.Context(), nil, message)
	return err
}

func (b bench) stop() { b.ok(b.Release(b.t.Context())) }

func TestAPersonCanRewriteTheBranchOfAStoppedRun(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.sh("echo one > $W/a; echo kept > $W/out")
	b.ok(b.commit("One"))
	b.sh("echo pending > $W/c")
	b.stop()
	b.sh("git switch -q rein/r; echo amended > a; git commit -qa --amend -m Amended; git switch -q main")
	b.ok(b.open())
	b.want("cd $W; cat a out; git status -sb", "amended kept ## rein/r ?? c")
	b.ok(b.commit("Two"))
	b.want("git log --format=%s rein/r", "Two Amended Start")
}

func TestACheckoutOfTheBranchFollowsItOrIsLeftAlone(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.stop()
	b.sh("git switch -q rein/r; rm -rf $W")
	b.ok(b.open())
	b.sh("echo theirs > p; git add p; git commit -qm Person; echo unsaved > b; echo one > $W/a")
	b.ok(b.commit("One"))
	b.want("cat a b $W/p; git status -s; git log --format=%s", "one unsaved theirs M b One Person Start")

	b.sh("echo two > $W/b")
	b.fails(b.commit("Two"), "commit or stash")
	b.want("cat b $W/b; git log -1 --format=%s", "unsaved two One")
	b.sh("git checkout -q b; git rebase -q --exec false HEAD~ || true")
	b.fails(b.commit("Two"), "rebase")
	b.sh("git rebase --continue; echo mine > out; echo > $W/.gitignore; echo its > $W/out")
	b.fails(b.commit("Two"), "cannot follow")
	b.sh("rm out")
	b.ok(b.commit("Two"))
	b.want("cat b; git status -s; git log --format=%s", "two Two One Person Start")
}

func TestUncommittedWorkThatClashesWithAPersonsCommitIsKept(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.sh("echo its > $W/a")
	b.stop()
	b.sh("git switch -q rein/r; echo mine > a; git commit -qam Person")
	b.fails(b.open(), "git stash pop")
	b.want("cat a $W/a", "mine its")
	b.sh("cd $W; git add -A && git stash && git switch --detach rein/r && git stash pop || echo both > a")
	b.ok(b.commit("Both"))
	b.want("cat a; git log --format=%s", "both Both Person Start")
}

func TestAbsorb(t *testing.T) {
	t.Parallel()
	b, ctx := newBench(t), t.Context()
	b.sh("echo base > b; git commit -qam Moved")
	b.ok(b.Absorb(ctx, nil, "main", "Merge"))
	b.want("cat $W/b; git log --format=%s rein/r", "base Moved Start")

	b.sh(`printf 'News\nbase\n\nOld\n' > NEWS; git commit -qam News; printf 'News\nrun\n\nOld\n' > $W/NEWS; echo run > $W/a`)
	b.ok(b.commit("Run"))
	b.sh("echo pending > $W/c")
	b.ok(b.Absorb(ctx, nil, "main", "Merge"))
	b.want("cd $W; cat NEWS; git status -s; git log --merges --format='%s %an'", "News run base Old ?? c Merge Una")

	b.sh("echo base > a; echo later > b; git commit -qam Clash")
	if err := b.Absorb(ctx, nil, "main", "Merge"); !errors.As(err, new(*repo.ConflictError)) {
		t.Fatal(err)
	}
	b.want("cat $W/a $W/b", "run base")
	for range 2 {
		if names, err := b.AbsorbWithMarkers(ctx, nil, "main", "Merge"); err != nil || strings.Join(names, " ") != "a" {
			t.Fatal(names, err)
		}
		b.stop()
	}
	b.fails(b.commit("Settle"), "markers remain")
	b.sh("echo both > $W/a")
	b.ok(b.commit("Settle"))
	b.want("cd $W; cat b; git status -s; git log -1 --format=%s HEAD^2", "later Clash")

	b.Set = &Set{RunID: "s", Home: b.Home, Base: b.Base, Isolated: true, From: b.sh("git rev-parse main~")}
	b.ok(b.open())
	b.want("git log -1 --format=%s rein/s", "News")
}

func TestCommitsAreTheUsersAndAreSigned(t *testing.T) {
	keys, err := os.MkdirTemp("", "keys") // The agent's socket needs a short path.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(keys) })
	t.Setenv("GNUPGHOME", keys)
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(keys, "config"))
	testkit.Program(t, "gpg")
	testkit.Program(t, "ssh-keygen")
	b := newBench(t)
	defer b.sh("gpgconf --kill all")
	b.sh(`K=$GNUPGHOME; git config --remove-section user
		git config -f $K/work user.name Wanda; git config -f $K/work user.email w@example.com
		git config --global "includeIf.gitdir:$PWD/.git.path" $K/work
		gpg -q --batch --passphrase '' --quick-gen-key 'Wanda <w@example.com>' ed25519
		ssh-keygen -qt ed25519 -N '' -f $K/open; ssh-keygen -qt ed25519 -N phrase -f $K/locked
		echo "w@example.com $(cat $K/open.pub)" > $K/allowed; git config gpg.ssh.allowedSignersFile $K/allowed
		git config commit.gpgSign yes; git config gpg.program false; echo 1 > $W/a`)
	b.ok(b.commit("By gpg"))
	b.want("git config --unset gpg.program; git log -1 --format='%an %ce %G? %b' rein/r", "Wanda w@example.com G")

	b.sh("git config gpg.format ssh; git config user.signingKey $GNUPGHOME/open; git config format.signOff true; echo 2 > $W/a")
	b.ok(b.commit("By ssh"))
	b.want("git log -1 --format='%G? %b' rein/r", "G Signed-off-by: Wanda <w@example.com>")

	b.sh("git config user.signingKey $GNUPGHOME/locked; echo 3 > $W/a")
	b.ok(b.commit("Locked"))
	b.want("git log -1 --format='%s %G?' rein/r", "Locked N")
	if notes := b.TakeUnsigned(); notes == "" || b.TakeUnsigned() != "" {
		t.Errorf("got %q", notes)
	}
}

func TestOmittedNamesWhatACommitLeavesOut(t *testing.T) {
	t.Parallel()
	b, ctx := newBench(t), t.Context()
	b.sh("echo generated > out")
	b.Set = &Set{RunID: "s", Home: b.Home, Base: b.Base, Isolated: true}
	folder, err := b.Open(ctx, nil)
	b.ok(err)
	b.sh("cd $W; echo '*.log' > .gitignore")
	rules, err := b.Base.Snapshot(ctx)
	b.ok(err)
	edits, err := folder.Read(".gitignore")
	b.ok(err)
	rules, err = folder.Patch(ctx, rules, edits)
	b.ok(err)
	b.sh("cd $W; touch new x.log forced.log; git add -f forced.log")
	omitted, err := folder.Omitted(ctx, rules, []string{"forced.log", "new", "out", "x.log"})
	if err != nil || strings.Join(omitted, " ") != "x.log out" {
		t.Errorf("got %q, %v", omitted, err)
	}
	b.ok(b.commit("Work"))
	b.want("git diff --name-only main rein/s", ".gitignore forced.log new")
}
