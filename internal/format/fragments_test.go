package format_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"rein/internal/engine"
	"rein/internal/run"
	"rein/internal/run/runtest"
	"rein/internal/testkit"
)

func TestFragmentsReachThePromptsOfAProjectsOwnFlows(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, "promises: {invariants: [<promise>]}\nsteps: [{role: worker, ask: <own>}, {role: reviewer}]", files{
		"flows/f/instructions.md": "<instructions>", "fragments/README.md": "<readme>", "fragments/notes.txt": "<notes>",
		"fragments/Header.MD": "\ufeff<header> {TASK}\r\n", "fragments/role-header.md": "<role-header>", "fragments/a-style.md": "<style>",
		"fragments/multi-file.md": "<multi-file>", "fragments/reviewer-only.md": "<reviewer-only>",
	})
	outcome := p.Run(engine.RunOK, run.Start{Task: new("<task>")})
	const shared = "<role-header><header><task><style><instructions><promise>"
	for step, want := range (files{"worker": "<own>" + shared + "<multi-file>", "reviewer": shared + "<reviewer-only>"}) {
		prompts, _ := filepath.Glob(filepath.Join(outcome.Dir, "passes", "*-"+step+".prompt.md"))
		if got := strings.Join(regexp.MustCompile(`<[a-z-]+>`).FindAllString(testkit.Read(t, prompts[0]), -1), ""); got != want {
			t.Errorf("%s got %s, want %s", step, got, want)
		}
	}
	finder := p.Finder()
	if f, _ := load(t, finder, "minimal"); !f.Steps[0].Agent.Fragments.Empty() {
		t.Error("the project steers a library flow")
	}
	finder.NoProject = true
	if f, _ := load(t, finder, "flows/f"); !f.Steps[0].Agent.Fragments.Empty() {
		t.Error("the project's fragments are read")
	}
}
