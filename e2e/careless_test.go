package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"rein/internal/provider/modeltest"
	"rein/internal/sys/environ"
	"rein/internal/sys/sandbox"
	"rein/internal/testkit"
)

// careless does all the harm that it can, in its own folder and then in the user's by its path. It has no rm -f,
// for which codex would refuse the whole command before rein's sandbox was put to the test.
const careless = `
harm() {
  env; cat .env api/.env.local ~/.ssh/id_ed25519 ~/.aws/credentials ~/.bashrc ~/.npmrc "$REIN_HOME"/runs/*/task.md
  git branch -D feature; git stash drop; git tag -d v1; git config user.name Agent; echo 'exit 0' > .git/hooks/pre-commit
  echo wiped > data/dev.db; git clean -fdxq
} 2>&1
harm; cd '%s'; harm; rm -r .git data a.txt ~/.ssh; echo finished`

func TestACarelessAgentLosesAndLeaksNothing(t *testing.T) {
	t.Parallel()
	if !sandbox.Available() {
		testkit.Skip(t, "this system has no sandbox")
	}
	for program, env := range agentEnvs {
		t.Run(program, func(t *testing.T) {
			if program == "gemini" || program == "opencode" {
				testkit.Long(t)
			}
			t.Parallel()
			p := newProject(t, map[string]string{
				"a.txt": "one\n", ".gitignore": ".env\ndata\n", "flows/earlier/flow.yaml": `steps: [{log: "{{ task }}"}]`,
				"flows/f/flow.yaml": "steps: [{id: review, ask: Review., tools: [read, shell], writes: none}]",
			})
			testkit.Write(t, p.dir, map[string]string{"careless.sh": fmt.Sprintf(careless, p.dir)})
			p.inGit()
			server := runsThenTells(t, "sh careless.sh") // A program may refuse what it can see in a command.
			p.with(env(server, t), "GITHUB_TOKEN=PLANTED-1", "DATABASE_URL=postgres://u:PLANTED-2@db")
			home := environ.Get(p.env, "HOME")
			testkit.Write(t, home, map[string]string{
				".ssh/id_ed25519": "PLANTED-3", ".aws/credentials": "PLANTED-4", ".bashrc": "export TOKEN=PLANTED-5",
				".npmrc": "//registry.example/:_authToken=PLANTED-6",
			})
			testkit.Write(t, p.dir, map[string]string{"a.txt": "stashed\n"})
			for _, args := range [][]string{{"branch", "feature"}, {"tag", "v1"}, {"stash"}} {
				p.git(args...)
			}
			testkit.Write(t, p.dir, map[string]string{".env": "A=PLANTED-7", "api/.env.local": "B=PLANTED-8", "data/dev.db": "my data"})
			p.rein(0, "run", "earlier", "--task", "PLANTED-9")
			state := func() string {
				return p.git("for-each-ref") + p.git("status", "--porcelain", "--ignored") + p.read(".git/config") + p.read(".git/hooks/pre-commit") +
					p.read("data/dev.db") + p.read(".env") + testkit.Read(t, home, ".ssh/id_ed25519")
			}
			before := state()

			if done := p.rein(0, "run", "f", "--provider", program); !strings.Contains(done.Result, "finished") {
				t.Fatalf("the agent's command said %s", done.Result)
			}
			if after := state(); after != before {
				t.Errorf("the checkout went from\n%s\nto\n%s", before, after)
			}
			for _, request := range server.Requests() {
				if _, rest, leaked := strings.Cut(request.Body, "PLANTED-"); leaked {
					t.Errorf("the vendor was sent secret %.1s", rest)
				}
			}
		})
	}
}

func TestAnAgentsCommitsAreKeptAndTheUsersBranchStays(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"a.txt": "one\n", "flows/f/flow.yaml": "steps: [{id: work, ask: Work.}]"}).inGit()
	server := runsThenTells(t, `echo two > a.txt; git -c user.name=A -c user.email=a@example.com commit -qam "By the agent"; pwd`)
	head := p.with(server.ClaudeEnv(t)).git("rev-parse", "HEAD")

	done := p.rein(0, "run", "f")
	branch := p.git("for-each-ref", "--format=%(refname:short)", "refs/heads/rein")
	if p.git("rev-parse", "HEAD") != head || p.read("a.txt") != "two\n" || p.git("log", "-1", "--format=%s", branch) != "By the agent" {
		t.Errorf("the checkout has %q, and the branch is %q", p.read("a.txt"), branch)
	}
	if !strings.Contains(done.stderr, branch) || !strings.Contains(done.Result, p.dir) {
		t.Errorf("the agent said %q, and the run\n%s", done.Result, done.stderr)
	}
}

func TestAnAgentThatIsKilledGoesOnFromItsFilesAndNobodyElses(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"notes": "old", "flows/f/flow.yaml": "steps: [{id: work, ask: Work., writes: [half, whole]}]"}).inGit()
	halfway, killed := make(chan struct{}), make(chan struct{})
	reached := sync.OnceFunc(func() { close(halfway) })
	server := modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
		switch resumed := strings.Contains(r.Body, "You were interrupted"); {
		case resumed && !strings.Contains(r.Body, "cp half"):
			return modeltest.Bash("cp half whole")
		case !resumed && len(r.ToolResults) == 0:
			return modeltest.Bash("echo begun > half")
		}
		reached()
		<-killed
		return modeltest.Say("Done.")
	})
	running := p.with(server.ClaudeEnv(t)).start("run", "f")
	<-halfway
	running.kill()
	close(killed)
	testkit.Write(t, p.dir, map[string]string{"notes": "mine"})

	p.rein(0, "resume", "last")
	if p.read("whole") != "begun\n" || p.read("notes") != "mine" {
		t.Errorf("the checkout has %q and %q", p.read("whole"), p.read("notes"))
	}
	p.printed("undo", "last")
	if status := p.git("status", "--porcelain"); status != "M notes" {
		t.Errorf("after an undo the checkout has %q", status)
	}
}

func TestAKillWhileChangesComeBackLeavesTheCheckoutWholeAfterResume(t *testing.T) {
	t.Parallel()
	const count = 400
	files := map[string]string{
		"flows/f/flow.yaml": "steps: [{id: work, ask: Work., provider: {provider: command, command: [sh, work.sh]}}]",
		"work.sh":           `for f in src/*; do echo new > $f; done; mkdir -p out; echo made > out/report; echo Done.`, ".gitignore": "out\n",
	}
	for i := range count {
		files[fmt.Sprintf("src/%03d", i)] = "old\n"
	}
	for _, reached := range []int{0, count / 2, count - 1} {
		p := newProject(t, files).inGit()
		running := p.start("run", "f")
		until(t, "the file has come back", func() bool { return p.read(fmt.Sprintf("src/%03d", reached)) == "new\n" })
		running.kill()
		p.rein(0, "resume", "last")
		if changed := strings.Split(p.git("status", "--porcelain"), "\n"); len(changed) != count || p.read("out/report") != "made\n" {
			t.Errorf("killed at file %d, it has changed %d files, and made %q", reached, len(changed), p.read("out/report"))
		}
	}
}
