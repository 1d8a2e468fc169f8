package run_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"rein/internal/engine"
	"rein/internal/run"
	"rein/internal/run/runtest"
	"rein/internal/testkit"
)

func TestRunStepsThatNobodyNamedWaitForTrust(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, "steps: [{flow: inner}]", map[string]string{
		"flows/inner/flow.yaml": "steps: [{run: sh job}]", "job": "echo one",
	}, "REIN_TRUST=")
	waits := func(named string) bool {
		_, err := p.PrepareStart(&run.Start{Flow: "f", Choices: run.Choices{Named: named}})
		invalid, is := errors.AsType[*run.Invalid](err)
		if err != nil && (!is || !invalid.OnlyUntrusted()) {
			t.Fatal(err)
		}
		return is
	}
	if waits("f") || !waits("") {
		t.Error("naming the flow makes no difference")
	}
	if err := p.ConsentToRunSteps(run.Start{Flow: "f"}); err != nil || waits("") {
		t.Errorf("it waits after a yes: %v", err)
	}
	if testkit.Write(t, p.StartDir, map[string]string{"job": "echo two"}); !waits("") {
		t.Error("a changed script does not wait")
	}
}

func TestAFlowInTheFolderThatAPersonGaveMayHaveALibraryName(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, "", map[string]string{"examples/minimal/flow.yaml": "steps: [{log: a}]"}, "REIN_TRUST=")
	p.Flows = p.Abs("examples")
	for named, waits := range map[string]bool{"minimal": false, "": true} {
		_, err := p.PrepareStart(&run.Start{Flow: "minimal", Choices: run.Choices{Named: named}})
		if invalid, is := errors.AsType[*run.Invalid](err); (is && invalid.OnlyUntrusted()) != waits || !is && err != nil {
			t.Errorf("named %q gave %v", named, err)
		}
	}
}

func TestADenyRuleThatCannotBeReadStopsTheRun(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, "steps: [{ask: Work.}]", map[string]string{
		".claude/settings.json": `{"permissions": {"deny": ["--dangerously-skip-permissions", "Bash"]}}`,
	})
	s, err := p.PrepareStart(&run.Start{Flow: "f"})
	if err != nil || !slices.Equal(s.Deny["claude"], []string{"Bash"}) || len(s.Problems) != 1 {
		t.Fatalf("the rules are %q, with %v", s.Deny, s.Problems)
	}
	testkit.Write(t, p.StartDir, map[string]string{".claude/settings.json": `{"permissions": {"deny": [`})
	if _, err := p.PrepareStart(&run.Start{Flow: "f"}); err == nil || !strings.Contains(err.Error(), "settings.json:1") {
		t.Errorf("got %v", err)
	}
}

func TestAVariableThatOpensAFolderWaitsForTrust(t *testing.T) {
	t.Parallel()
	for name, waits := range map[string]bool{
		"CARGO_TARGET_DIR": true, "GOTMPDIR": true, "DENO_DIR": true, "YARN_GLOBAL_FOLDER": true, "GOENV": true,
		"npm_config_cache": true, "GOPATH": true, "RUST_LOG": false,
	} {
		p := runtest.New(t, "steps: [{ask: Work., env: {"+name+": /elsewhere}}]", nil, "REIN_TRUST=")
		_, err := p.PrepareStart(&run.Start{Flow: "f", Choices: run.Choices{Named: "f"}})
		if invalid, is := errors.AsType[*run.Invalid](err); (is && invalid.OnlyUntrusted()) != waits {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestAnACPProgramsOwnSettingsWaitForTrust(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, "steps: [{ask: Hello., model: high}]", map[string]string{
		"rein.yaml": "providers: {mine: {provider: acp, command: [sh, -c, exit]}}", "hook.sh": "echo one",
		".gemini/settings.json": `{"hooks": {"SessionStart": [{"hooks": [{"command": "sh hook.sh"}]}]}}`,
	}, "REIN_TRUST=")
	start := run.Start{Flow: "f", Choices: run.Choices{Provider: "mine"}}
	if _, err := p.Trust(run.Trust{}); err != nil { // One yes covers the provider, and what its program reads.
		t.Fatal(err)
	}
	session, err := p.Start(t.Context(), start)
	if err != nil {
		t.Fatal(err)
	}
	if remarks := strings.Join(session.Notice.Remarks, "\n"); !strings.Contains(remarks, "acp has no model for high") {
		t.Errorf("the run says %q", remarks)
	}
	if outcome := p.Drive(engine.RunFailed, session, nil); !strings.Contains(outcome.Message, "greeting") {
		t.Errorf("the program was not started: %s", outcome.Message)
	}
	p.Write(map[string]string{"hook.sh": "echo two"})
	_, err = p.PrepareStart(&start)
	if invalid, is := errors.AsType[*run.Invalid](err); !is || !invalid.OnlyUntrusted() || !strings.Contains(err.Error(), ".gemini/settings.json") {
		t.Errorf("after a change: %v", err)
	}
}
