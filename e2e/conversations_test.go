package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rein/internal/provider/modeltest"
	"rein/internal/sys/sandbox"
	"rein/internal/testkit"
)

func TestARunsConversationsAreItsOwnAndGoWithIt(t *testing.T) {
	t.Parallel()
	if !sandbox.Available() {
		testkit.Skip(t, "this system has no sandbox")
	}
	server := modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
		if strings.Contains(r.Prompt(), "Pry.") && len(r.ToolResults) == 0 {
			return modeltest.Bash(`cat "$(cat target)"; echo tried`)
		}
		return modeltest.Say("ok")
	})
	p := newProject(t, map[string]string{
		"flows/f/flow.yaml": "steps: [{ask: Remember walnuts.}]", "flows/g/flow.yaml": "steps: [{ask: Pry.}]",
	}).inGit()
	p.with(server.ClaudeEnv(t))
	first := p.rein(0, "run", "f")
	sessions, _ := filepath.Glob(filepath.Join(p.home, "providers", "runs", first.ID, "claude", "projects", "*", "*.jsonl"))
	if len(sessions) != 1 || !strings.Contains(testkit.Read(t, sessions[0]), "walnuts") {
		t.Fatalf("the run's sessions are %q", sessions)
	}
	testkit.Write(t, p.dir, map[string]string{"target": sessions[0]})
	p.rein(0, "run", "g")
	requests := server.Requests()
	if last := requests[len(requests)-1]; strings.Contains(last.Body, "walnuts") || !strings.Contains(last.Body, "denied") {
		t.Errorf("the next run's agent got %q", last.ToolResults)
	}
	wantText(t, p.printed("clean", "--older-than", "0"), filepath.Join("providers", "runs", first.ID))
	if left, _ := os.ReadDir(filepath.Join(p.home, "providers", "runs")); len(left) > 0 {
		t.Errorf("%v are left", left)
	}
}

func TestTheJournalsOwnFileHasTheRunsAndALackOfThemIsReported(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"flows/f/flow.yaml": "steps: [{run: 'true'}]"})
	putBack := func(journal string) {
		for _, name := range []string{"rein.db-wal", "rein.db-shm"} {
			os.Remove(filepath.Join(p.home, name))
		}
		testkit.Write(t, p.home, map[string]string{"rein.db": journal})
	}
	first := p.rein(0, "run", "f")
	early := testkit.Read(t, p.home, "rein.db")
	second := p.rein(0, "run", "f")
	putBack(early)
	wantText(t, p.printed("runs"), first.ID, "the journal lacks "+second.ID)
}
