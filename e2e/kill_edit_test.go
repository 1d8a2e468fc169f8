package e2e

import (
	"strings"
	"testing"
	"time"

	"rein/internal/testkit"
)

func TestWhatAPersonEditsAfterAKillIsNotTheRuns(t *testing.T) {
	t.Parallel()
	const script = `cat >/dev/null; [ -e half ] && echo whole > whole && echo Done. && exit; echo half > half; while echo . >&2; do sleep 0.05; done`
	for name, c := range map[string]struct {
		step    string
		resumes bool
	}{
		"an agent in place":       {"{id: work, ask: Work., in_place: true, protect: [notes]}", true},
		"a command":               {"{id: work, run: sh work.sh}, {ask: Rest., provider: fake, tools: []}", true},
		"a command, with no more": {"{id: work, run: sh work.sh}, {ask: Rest., provider: fake, tools: []}", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, map[string]string{
				"notes": "old", "work.sh": script, "flows/f/flow.yaml": "steps: [" + c.step + "]",
				"rein.yaml": "provider: {provider: command, command: sh work.sh}",
			}).inGit()
			running := p.start("run", "f")
			until(t, "the step has written", func() bool { return p.read("half") != "" })
			running.kill()
			time.Sleep(2100 * time.Millisecond) // Until then, a change may be the dying step's. No program can set a change time.
			testkit.Write(t, p.dir, map[string]string{"notes": "mine", "new": "mine"})

			said := ""
			if c.resumes {
				said = p.rein(0, "resume", "last").stderr
			}
			wantIn(t, said+p.printed("undo", "last"), "counts as yours: new, notes")
			if status := strings.Fields(p.git("status", "--porcelain")); strings.Join(status, " ") != "M notes ?? new" {
				t.Errorf("after an undo the checkout has %q", status)
			}
		})
	}
}
