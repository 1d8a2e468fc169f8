//go:build unix

package e2e

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rein/internal/testkit"
)

// hook has git run a script, in which `rein` is the one under test.
func (p *project) hook(name, script string) {
	script = "#!/bin/sh\nPATH=" + binDir + ":$PATH\n" + script + "\n"
	testkit.Write(p.t, p.dir, map[string]string{".git/hooks/" + name: script})
}

// inLinkedWorktree is the project as seen from another worktree, whose hooks also get GIT_DIR.
func (p *project) inLinkedWorktree() *project {
	linked := *p
	linked.dir = testkit.Folder(p.t, nil)
	p.git("worktree", "add", "-q", "-b", "linked", linked.dir)
	return &linked
}

func TestAStepThatAHookStartsLeavesTheHooksRepositoryAlone(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		hook   string
		linked bool
	}{
		"pre-commit": {"pre-commit", false}, "pre-commit in a linked worktree": {"pre-commit", true},
		"post-merge": {"post-merge", false}, "post-merge in a linked worktree": {"post-merge", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scratch := testkit.Folder(t, map[string]string{"scratch.txt": "not the user's"})
			main := newProject(t, map[string]string{
				"a.txt":             "first\n",
				"flows/f/flow.yaml": "steps: [{run: 'cd " + scratch + " && git init -q && git add . && git config user.name A'}]",
			}).inGit()
			p := main
			if c.linked {
				p = main.inLinkedWorktree()
			}
			config := main.read(".git/config")
			main.hook(c.hook, "rein run f")

			testkit.Write(t, p.dir, map[string]string{"a.txt": "second\n"})
			p.git("commit", "-qam", "Edit")
			p.git("switch", "-qc", "behind", "HEAD~")
			p.git("merge", "-q", "-")

			if changed := p.git("diff", "--name-only", "HEAD~") + p.git("status", "--porcelain"); changed != "a.txt" {
				t.Errorf("the commit and the index have %q", changed)
			}
			if now := main.read(".git/config"); now != config {
				t.Errorf("the configuration has become:\n%s", now)
			}
			if !strings.Contains(testkit.Read(t, scratch, ".git", "index"), "scratch.txt") {
				t.Error("the step's own repository lacks its file")
			}
		})
	}
}

func TestNoChildInheritsGitsRepositoryVariables(t *testing.T) {
	t.Parallel()
	seen := testkit.Folder(t, nil)
	probe := func(child string) string { return `[sh, -c, "env > ` + filepath.Join(seen, child) + `"]` }
	p := newProject(t, map[string]string{
		"rein.yaml": "setup: " + probe("setup") + "\nnotify: {command: " + probe("notify") + "}",
		"flows/f/flow.yaml": `
steps:
  - {run: ` + probe("step") + `, gates: [{gate: command, command: ` + probe("gate") + `}]}
  - {ask: Hello, provider: {provider: command, command: [sh, -c, "env | tee ` + seen + `/agent"]}}
  - {id: server, ask: Hello, retries: 1, provider: {provider: mcp, tool: ask, command: ` + probe("server") + `}}
  - {run: 'echo $GIT_INDEX_FILE $GIT_SSH_COMMAND', env: {GIT_INDEX_FILE: own}, needs: server.failed}`,
	}).inGit()
	names := append(strings.Fields(p.git("rev-parse", "--local-env-vars")), "GIT_QUARANTINE_PATH", "GIT_NAMESPACE")
	for _, name := range names {
		p.env = append(p.env, name+"=/the/hooks")
	}
	p.env = append(p.env, "GIT_SSH_COMMAND=kept")

	if done := p.rein(0, "run", "f", "--worktree"); done.Result != "own kept\n" {
		t.Errorf("a step's own variable and another of git's are %q", done.Result)
	}
	for _, child := range []string{"setup", "step", "gate", "agent", "server", "notify"} {
		for line := range strings.Lines(testkit.Read(t, seen, child)) {
			if name, value, _ := strings.Cut(line, "="); slices.Contains(names, name) && strings.Contains(value, "/the/hooks") {
				t.Errorf("the %s inherited %s", child, name)
			}
		}
	}
}

func TestOutsideAHookGitsSettingsInTheEnvironmentAreKept(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"flows/f/flow.yaml": "steps: [{run: git config safe.directory}]"})
	p.env = append(p.env, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=safe.directory", "GIT_CONFIG_VALUE_0=/builds")
	if done := p.rein(0, "run", "f"); done.Result != "/builds\n" {
		t.Errorf("the setting is %q", done.Result)
	}
}

func TestCodeReviewInAPreCommitHookGetsTheChangesAndCanStopTheCommit(t *testing.T) {
	t.Parallel()
	main := newProject(t, map[string]string{
		"a.txt": "first\n", "gone.txt": "gone\n", "replies.yaml": "checker: {say: {review: It is wrong., worst: high}}",
	}).inGit()
	main.hook("pre-commit", "rein run code-review --replies replies.yaml --input fail_on=high")
	for _, p := range []*project{main.inLinkedWorktree(), main} {
		testkit.Write(t, p.dir, map[string]string{"a.txt": "edited\n", "staged.txt": "staged\n"})
		p.git("add", "staged.txt")
		p.git("rm", "-q", "gone.txt")
		before := p.git("status", "--porcelain")

		commit := exec.Command("git", "--literal-pathspecs", "-c", "user.name=A", "-c", "user.email=a@example.com",
			"commit", "-am", "Edit")
		commit.Dir, commit.Env = p.dir, p.env
		if said, err := commit.CombinedOutput(); err == nil || !strings.Contains(string(said), "It is wrong.") {
			t.Fatalf("the commit gave %v:\n%s", err, said)
		}
		shown := p.rein(0, "show", "last")
		wantWords(t, promptOf(t, shown, "finder"), "+edited", "+staged", "-gone")
		if after := p.git("status", "--porcelain"); after != before || shown.Workdir != p.dir {
			t.Errorf("after a review of %s, the index went from\n%s\nto\n%s", shown.Workdir, before, after)
		}
	}
}
