package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rein/internal/provider/modeltest"
	"rein/internal/sys/sandbox"
	"rein/internal/testkit"
)

// runsThenTells is a model that runs one command, and answers with what that printed.
func runsThenTells(t *testing.T, command string) *modeltest.Server {
	return modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
		if len(r.ToolResults) == 0 {
			return modeltest.Shell(r, command)
		}
		return modeltest.Say("It said: " + r.ToolResults[0])
	})
}

func TestARunSaysHowItIsBilledAndASubscriptionGetsNoKey(t *testing.T) {
	t.Parallel()
	for billing, want := range map[string]struct{ notice, hold, key, heldBy string }{
		"api":          {"api billing, key from ANTHROPIC_API_KEY in .env", "at rein's gateway", modeltest.Key, "gateway"},
		"subscription": {"subscription billing", "only watched", "dummy-login", "watched"},
	} {
		t.Run(billing, func(t *testing.T) {
			t.Parallel()
			server := runsThenTells(t, "env > seen")
			env := slices.DeleteFunc(server.ClaudeEnv(t), func(pair string) bool { return strings.HasPrefix(pair, "ANTHROPIC_API_KEY=") })
			p := newProject(t, map[string]string{
				".env":              "ANTHROPIC_API_KEY=" + modeltest.Key,
				"flows/f/flow.yaml": "name: f\nprovider: {provider: claude, billing: " + billing + "}\nsteps: [{ask: Look.}]",
			}).with(env, "CLAUDE_CODE_OAUTH_TOKEN=dummy-login")

			done := p.rein(0, "run", "f")
			if !strings.Contains(done.stderr, want.notice) || !strings.Contains(done.stderr, want.hold) {
				t.Errorf("the run began with\n%s", done.stderr)
			}
			if seen := p.read("seen"); !strings.Contains(seen, "PATH=") || strings.Contains(seen, modeltest.Key) {
				t.Errorf("the agent's command saw\n%s", seen)
			}
			if key, heldBy := server.Requests()[0].Key(), p.rein(0, "show", done.ID).Passes[0].HeldBy; key != want.key || heldBy != want.heldBy {
				t.Errorf("the vendor got the key %q, and the hold was %q", key, heldBy)
			}
		})
	}
}

func TestAUsageLimitParksOrIsSatOut(t *testing.T) {
	t.Parallel()
	for onLimit, code := range map[string]int{"park": 3, "wait": 0} {
		t.Run(onLimit, func(t *testing.T) {
			t.Parallel()
			var arrived [2]time.Time
			server := modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
				if arrived[min(r.Index, 1)] = time.Now(); r.Index > 0 {
					return modeltest.Say("the answer")
				}
				return modeltest.Reply{Status: 429, Error: "You have hit your usage limit.", Header: map[string]string{"Retry-After": "3"}}
			})
			p := newProject(t, map[string]string{
				"flows/f/flow.yaml": "name: f\non_limit: " + onLimit + "\nsteps: [{ask: Go., retries: 0}]",
			}).with(server.ClaudeEnv(t))

			got := p.rein(code, "run", "f")
			if onLimit == "park" {
				if got.Cause != "usage limit" || got.Result != "" {
					t.Errorf("it parked for %q, with the result %q", got.Cause, got.Result)
				}
				got = p.rein(0, "resume")
			} else if waited := arrived[1].Sub(arrived[0]); waited < 3*time.Second {
				t.Errorf("it asked again after %s", waited)
			}
			if got.Result != "the answer" || len(server.Requests()) != 2 {
				t.Errorf("%d requests gave %q", len(server.Requests()), got.Result)
			}
		})
	}
}

func TestAVendorIsSentOnlyTheSecretsThatTheFlowPlaces(t *testing.T) {
	t.Parallel()
	const planted = "planted-0123456789"
	server := modeltest.New(t, modeltest.Say("Done."))
	p := newProject(t, map[string]string{
		"flows/f/flow.yaml": `steps:
  - run: cat .env.local
  - ask: '{{ task }} {{ run.file[".env.local"] }} {INBOX}'
    seed: [{role: system, text: '{{ run.file[".env.local"] }}'}]`,
		".env.local": "A_TOKEN=" + planted, ".gitignore": ".env.local",
	}).inGit().with(server.Env(t), "INBOX=imap://me:placed-99@mail")
	p.rein(0, "run", "f", "--provider", "anthropic", "--task", "Use "+planted)
	sent := server.Requests()[0].Body
	if wantText(t, sent, "Use [redacted A_TOKEN] A_TOKEN=[redacted A_TOKEN] imap://me:placed-99@mail"); strings.Contains(sent, planted) {
		t.Errorf("the vendor was sent %s", sent)
	}
	wantNoRecordOf(t, p, planted, "placed-99")
}

func TestAnAgentThatPrintsItsEnvironmentLeavesNoSecretInTheRecord(t *testing.T) {
	t.Parallel()
	const planted = "planted-0123456789"
	server := runsThenTells(t, "env | tee seen; cat .env >> seen")
	p := newProject(t, map[string]string{
		"flows/f/flow.yaml": "name: f\nsteps: [{ask: Look.}, {run: cat}, {approve: Fine}]",
		"rein.yaml":         "{pass_env: [DEPLOY_TOKEN], copy: [.env]}", ".env": "OTHER_TOKEN=" + "dotenv-" + planted,
	}).inGit()
	p.with(server.ClaudeEnv(t), "DEPLOY_TOKEN="+planted)

	parked := p.printed("run", "f")
	done := p.rein(0, "approve", "last")
	if !strings.Contains(p.read("seen"), planted) || !strings.Contains(done.Result, "DEPLOY_TOKEN=") {
		t.Fatalf("the agent never printed the secret, so this shows nothing: %s", done.Result)
	}
	for _, printed := range []string{parked, p.printed("show", "last")} {
		wantText(t, printed, "+DEPLOY_TOKEN=[redacted DEPLOY_TOKEN]", "+OTHER_TOKEN=[redacted OTHER_TOKEN]")
		if strings.Contains(printed, planted) {
			t.Errorf("rein printed the secret:\n%s", printed)
		}
	}
	wantNoRecordOf(t, p, modeltest.Key)
	for _, verbatim := range []string{"providers", "trees", "workspaces", "secrets"} { // claude's own sessions, the vault, and the work folder's files
		if err := os.RemoveAll(filepath.Join(p.home, verbatim)); err != nil {
			t.Fatal(err)
		}
	}
	wantNoRecordOf(t, p, planted)
}

// printed is all that a command wrote.
func (p *project) printed(args ...string) string {
	command := p.start(args...)
	command.wait()
	return command.stdout.String() + command.stderr.String()
}

func TestAFencedAgentBuildsAndCommitsInItsWorktreeAndWritesNowhereElse(t *testing.T) {
	t.Parallel()
	if !sandbox.Available() {
		testkit.Skip(t, "this system has no sandbox")
	}
	p := newProject(t, map[string]string{
		"go.mod": "module hello\n", "main.go": "package main\n\nfunc main() { println(\"hello\") }\n", ".gitignore": "/hello\n",
		"flows/f/flow.yaml": "name: f\nsteps: [{id: work, ask: Work., tools: [read, edit, shell], worktree: true}]",
	}).inGit()
	forbidden := []string{filepath.Join(testkit.Folder(t, nil), "escaped"), filepath.Join(p.home, "forged"), filepath.Join(p.dir, "strayed")}
	server := runsThenTells(t, fmt.Sprintf(`for f in '%s'; do touch "$f"; done; sed -i s/hello/built/ main.go && go build && ./hello &&
git -c user.name=Agent -c user.email=agent@example.com commit -qam "By the agent"`, strings.Join(forbidden, "' '")))
	p.with(server.ClaudeEnv(t, filepath.Dir(testkit.Program(t, "go"))), "GOTOOLCHAIN=local", "GOPROXY=off", "GOCACHE="+goCache(t))

	done := p.rein(0, "run", "f", "--worktree")
	if strings.Count(done.Result, "Permission denied") != len(forbidden) || !strings.Contains(done.Result, "built") {
		t.Errorf("the agent's command said %s", done.Result)
	}
	for _, path := range forbidden {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("the agent made %s", path)
		}
	}
	if log := p.git("log", "--format=%s", done.Branch); !strings.Contains(log, "By the agent") || !strings.Contains(p.git("show", done.Branch+":main.go"), "built") {
		t.Errorf("the branch has the commits\n%s", log)
	}
	if status := p.git("status", "--porcelain"); status != "" {
		t.Errorf("the checkout has changed: %s", status)
	}
	if by := p.rein(0, "show", done.ID).Passes[0].Grant.EnforcedBy; !slices.Equal(by, []string{"claude permissions", "landlock"}) {
		t.Errorf("the record says that %q enforced the grant", by)
	}
}

// goCache is the build cache of these tests, which has the runtime compiled already.
func goCache(t *testing.T) string {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(cache))
}

func TestGeminiAndOpencodeRunAFlowThroughTheGateway(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	for _, program := range []string{"gemini", "opencode"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			server := runsThenTells(t, "echo made | tee made.txt")
			p := newProject(t, map[string]string{"flows/f/flow.yaml": `name: f
steps:
  - {id: make, ask: Make it., tools: [read, shell, write], gates: [{gate: command, command: [grep, made, made.txt]}]}`}).with(agentEnvs[program](server, t))

			done := p.rein(0, "run", "f", "--provider", program)
			if !strings.Contains(done.Result, "made") || done.Spend.USD != server.Bill().USD {
				t.Errorf("the run gave %q for %s; the server billed %s", done.Result, done.Spend.USD, server.Bill().USD)
			}
			if first := p.rein(0, "show", done.ID).Passes[0]; first.HeldBy != "gateway" || !slices.Contains(first.Grant.EnforcedBy, program+" permissions") {
				t.Errorf("the record says %+v", first)
			}
			wantNoRecordOf(t, p, modeltest.Key)
		})
	}
}

func TestCleanKeepsAndListsWhatIsLiveDirtyOrUnmerged(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{
		"flows/live/flow.yaml":     "steps: [{run: sleep 600}]",
		"flows/dirty/flow.yaml":    "steps: [{run: echo half > half.txt; exit 1}]",
		"flows/unmerged/flow.yaml": "steps: [{run: echo made > made.txt}]",
		"flows/spent/flow.yaml":    "steps: [{run: 'true'}]",
	}).inGit()
	dirty, unmerged := p.rein(2, "run", "dirty", "--worktree"), p.rein(0, "run", "unmerged", "--worktree")
	spent, live := p.rein(0, "run", "spent", "--worktree"), p.start("run", "live", "--worktree")
	until(t, "a run is live", func() bool { return p.count("running") == 1 })

	clean := p.start("clean", "--older-than", "0")
	clean.wait()
	var cleaned struct {
		Removed []string `json:"removed_runs"`
		Kept    []struct{ Why string }
	}
	if err := json.Unmarshal(clean.stdout.Bytes(), &cleaned); err != nil || !slices.Equal(cleaned.Removed, []string{spent.ID}) || len(cleaned.Kept) != 3 {
		t.Fatalf("clean said %s", &clean.stdout)
	}
	wantText(t, fmt.Sprint(cleaned.Kept), "running", "uncommitted", "not merged")
	if half, _ := filepath.Glob(filepath.Join(dirty.Workdir, "half.txt")); len(half) != 1 || p.git("show", unmerged.Branch+":made.txt") != "made" {
		t.Error("work was lost")
	}
	p.rein(0, "cancel", "last")
	live.wait()
}
