//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"

	"rein/internal/meter"
	"rein/internal/provider/modeltest"
	"rein/internal/sys/environ"
	"rein/internal/testkit"
)

// screen is a rein on a terminal.
type screen struct {
	t        testing.TB
	cmd      *exec.Cmd
	terminal *os.File
	mu       sync.Mutex
	shown    string
}

var escapes = regexp.MustCompile(`\x1b\[[0-9;?<>=]*[ -/]*[@-~]|\s`)

func (p *project) onScreen(args ...string) *screen {
	s := &screen{t: p.t, cmd: exec.Command(filepath.Join(binDir, "rein"), args...)}
	s.cmd.Dir, s.cmd.Env = p.dir, append(slices.Clip(p.env), "TERM=xterm-256color")
	var err error
	if s.terminal, err = pty.StartWithSize(s.cmd, &pty.Winsize{Rows: 50, Cols: 140}); err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() {
		_ = s.cmd.Process.Kill() // It may have ended.
		if s.terminal.Close(); p.t.Failed() {
			p.t.Logf("the screen showed %s", s.text()[max(len(s.text())-3000, 0):])
		}
	})
	go func() {
		for buffer := make([]byte, 1<<16); ; {
			n, err := s.terminal.Read(buffer)
			if err != nil {
				return
			}
			s.mu.Lock()
			s.shown += string(buffer[:n])
			s.mu.Unlock()
			if strings.Contains(string(buffer[:n]), "\x1b[6n") { // A program asks where the cursor is.
				s.press("\x1b[1;1R")
			}
		}
	}()
	return s
}

// text is what has been shown, less spaces, which programs often draw by moving the cursor.
func (s *screen) text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return escapes.ReplaceAllString(s.shown, "")
}

func (s *screen) shows(text string) bool {
	return strings.Contains(s.text(), strings.ReplaceAll(text, " ", ""))
}

func (s *screen) expect(text string) {
	s.t.Helper()
	until(s.t, "the screen shows "+text, func() bool { return s.shows(text) })
}

func (s *screen) press(keys string) { _, _ = s.terminal.WriteString(keys) }

// pressUntil repeats keys, since a program drops those that come before it listens.
func (s *screen) pressUntil(keys, what string, holds func() bool) {
	s.t.Helper()
	var pressed time.Time
	until(s.t, what, func() bool {
		done := holds()
		if !done && time.Since(pressed) > 500*time.Millisecond {
			s.press(keys)
			pressed = time.Now()
		}
		return done
	})
}

func TestATakeoverGoesOnInTheRealProgramsConversation(t *testing.T) {
	t.Parallel()
	for name, env := range map[string]func(*modeltest.Server, testing.TB, ...string) []string{
		"claude": (*modeltest.Server).ClaudeEnv, "codex": (*modeltest.Server).CodexEnv,
		"gemini": (*modeltest.Server).GeminiEnv, "opencode": (*modeltest.Server).OpencodeEnv,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "gemini" || name == "opencode" {
				testkit.Long(t)
			}
			server := modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
				if strings.Contains(r.Body, "pecans") {
					return modeltest.Say("Pecans noted.")
				}
				return modeltest.Say("Walnuts noted.")
			})
			p := newProject(t, map[string]string{
				"flows/f/flow.yaml": "steps: [{id: fix, ask: Remember walnuts., repair: 0, gates: [{gate: command, command: test -e mended}]}]",
			}).inGit()
			p.with(env(server, t))
			failed := p.rein(2, "run", "f", "--provider", name)

			wantText(t, p.rein(1, "takeover", "last").Error, "must be a terminal")
			s := p.onScreen("takeover", "last")
			// One word each, since a program may redraw its status between two.
			s.pressUntil("\r", "the conversation is shown", func() bool { return s.shows("Walnuts") })
			s.pressUntil("pecans", "the words are taken", func() bool { return s.shows("pecans") })
			s.pressUntil("\r", "they are answered", func() bool { return s.shows("Pecans") })
			if !slices.ContainsFunc(server.Requests(), func(r modeltest.Request) bool {
				return strings.Contains(r.Body, "pecans") && strings.Contains(r.Body, "Remember walnuts.") && strings.Contains(r.Body, "Walnuts noted.")
			}) {
				t.Error("no request carried the earlier conversation")
			}
			wantText(t, p.rein(1, "resume", "last").Error, "another process")
			testkit.Write(t, p.dir, map[string]string{"mended": "by hand"})
			s.pressUntil("\x03", "the program is left", func() bool { return s.shows("1 file changed") })
			s.expect("outside the run's cap")
			if err := s.cmd.Wait(); err != nil {
				t.Fatal(err)
			}

			asked := len(server.Requests())
			if done := p.rein(0, "resume", "last"); len(server.Requests()) != asked || done.Spend != failed.Spend {
				t.Errorf("the resume called a model, or was charged: %+v", done.Spend)
			}
			wantText(t, p.printed("show", "last"), `"phase": "takeover"`, `"phase": "hand back"`, `"mended"`, `"takeover_usd"`)
			wantMeasuredBillOver(p, failed.Spend.USD)
		})
	}
}

func wantMeasuredBillOver(p *project, least meter.Money) {
	p.t.Helper()
	var bill struct {
		Total      struct{ USD meter.Money }
		Unmeasured int `json:"unmeasured_takeovers"`
	}
	if err := json.Unmarshal([]byte(p.printed("spend")), &bill); err != nil || bill.Total.USD <= least || bill.Unmeasured > 0 {
		p.t.Errorf("the bill is %+v, %v", bill, err)
	}
}

func TestTheTestsGateJudgesWhatAPersonDidInATakeover(t *testing.T) {
	t.Parallel()
	server := modeltest.Choose(t, func(modeltest.Request) modeltest.Reply { return modeltest.Say("I cannot.") })
	p := nodeProject(t, map[string]string{
		"flows/f/flow.yaml": "steps: [{id: fix, ask: Mend add., repair: 0, gates: [{gate: tests, claim: fixes}]}]",
	})
	p.with(server.ClaudeEnv(t, environ.Get(p.env, "PATH")))
	failed := p.rein(2, "run", "f", "--worktree")
	byHand := func(code int, files map[string]string) report {
		s := p.onScreen("takeover", "last")
		s.expect("? for shortcuts")
		testkit.Write(t, failed.Workdir, files)
		s.pressUntil("\x03", "the program is left", func() bool { return s.shows("judges what you did") })
		_ = s.cmd.Wait()
		return p.rein(code, "resume", "last")
	}

	broke := byHand(2, map[string]string{"test/add.test.js": addTest, "calc.js": "exports.add = (a, b) => a + b\n"})
	wantText(t, broke.Message, "negates")
	done := byHand(0, map[string]string{"calc.js": addPatch})
	if len(done.Tests.Fixed) != 1 || !strings.Contains(done.Tests.Fixed[0], "adds") || done.Spend != broke.Spend {
		t.Errorf("the evidence is %+v, for %+v", done.Tests, done.Spend)
	}
	for _, printed := range []string{p.printed("show", "last"), p.printed("spend")} {
		wantText(t, printed, `"unmeasured_takeovers": 2`)
	}
	wantText(t, p.git("show", done.Branch+":calc.js"), strings.TrimSpace(addPatch))
}

// stop is one way in which a run has come to stand still.
type stop struct {
	step, more string
	args       []string
	code       int  // of the first run, which is killed if that is negative
	killed     bool // the takeover is
}

// bringAbout runs a flow that drafts and reviews, until it stops in that way.
func (c stop) bringAbout(t *testing.T) (*project, *modeltest.Server) {
	const flow = `steps:
  - {id: fix, ask: Mend it., gates: [{gate: command, command: test -e draft}]%s}
  - {id: review, ask: Review it., tools: [read], on_redo: fix}
`
	drafted, release := make(chan struct{}, 1), make(chan struct{})
	server := modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
		if strings.Contains(r.Prompt(), "Review it.") {
			return modeltest.Say("Looked at.\nVERDICT: ok")
		}
		if len(r.ToolResults) > 0 && c.code < 0 {
			drafted <- struct{}{}
			<-release
		}
		return turns(r, modeltest.Bash("echo agent > draft"), modeltest.Say("Drafted."))
	})
	t.Cleanup(func() { close(release) })
	p := newProject(t, map[string]string{"flows/f/flow.yaml": strings.Replace(flow, "%s", c.step, 1) + c.more}).inGit()
	p.with(server.ClaudeEnv(t))
	if args := append([]string{"run", "f"}, c.args...); c.code < 0 {
		first := p.start(args...)
		until(t, "the draft is made", func() bool { return len(drafted) > 0 })
		first.kill()
	} else {
		p.rein(c.code, args...)
	}
	return p, server
}

// takeOver has a person add a file in the folder of a takeover, and leave it.
func (c stop) takeOver(t *testing.T, p *project, folder string) {
	s := p.onScreen("takeover", "last")
	s.expect("? for shortcuts")
	if c.code == 4 {
		testkit.Write(t, folder, map[string]string{"draft": "by hand"})
	} else if testkit.Read(t, folder, "draft") != "agent\n" {
		t.Error("the agent's work is not in the folder")
	}
	testkit.Write(t, folder, map[string]string{"mine": "by hand"})
	if c.killed {
		_ = s.cmd.Process.Kill()
	} else {
		s.pressUntil("\x03", "the program is left", func() bool { return s.shows("judges what you did") })
	}
	_ = s.cmd.Wait()
}

func TestWhatAPersonDidInATakeoverIsJudgedHoweverTheRunHadStopped(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]stop{
		"finished on a branch":        {args: []string{"--worktree"}, killed: true},
		"finished in a step's folder": {step: ", worktree: true"},
		"parked":                      {more: "  - {id: sign, approve: Ship it.}\n", code: 3},
		"over budget":                 {args: []string{"--max-cost", "0.001"}, code: 4},
		"killed":                      {code: -1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, server := c.bringAbout(t)
			before := p.rein(0, "show", "last")
			c.takeOver(t, p, before.Workdir)

			asked := len(server.Requests())
			p.rein(map[int]int{3: 3}[c.code], "resume", "last", "--max-cost", "5") // An approval is asked again.
			if later := server.Requests()[asked:]; len(later) != 1 || !strings.Contains(later[0].Prompt(), "Review it.") {
				t.Errorf("the resume made %d requests, and not one review", len(later))
			}
			if !slices.ContainsFunc(p.rein(0, "show", "last").Passes, func(p pass) bool { return p.Path == "fix" && p.Phase == "regate" && len(p.Gates) == 1 }) {
				t.Error("the gate was not asked again")
			}
			if before.Branch != "" {
				wantText(t, p.git("show", before.Branch+":mine"), "by hand")
				wantText(t, p.git("rev-list", "--count", "main.."+before.Branch), "2")
			} else if p.read("mine") != "by hand" {
				t.Error("the person's file is gone")
			}
		})
	}
}
