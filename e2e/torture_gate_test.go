//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"rein/internal/testkit"
)

func TestAStopDuringAGateDoesNotAskTheAgentAgain(t *testing.T) {
	t.Parallel()
	const gate = `touch "$SIGNS/began"; until [ -e "$SIGNS/go" ]; do sleep 0.05; done`
	for name, reply := range map[string]string{"writes": "a: {say: Done., writes: {made: x}}", "answers": "a: Done."} {
		for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
			t.Run(name+"/"+signal.String(), func(t *testing.T) {
				t.Parallel()
				signs := folderInTmp(t)
				p := newProject(t, map[string]string{
					"flows/f/flow.yaml": "pass_env: [SIGNS]\nsteps: [{id: a, ask: Edit., gates: [{gate: command, command: '" + gate + "'}]}]",
					"replies.yaml":      reply,
				}).inGit()
				p.env = append(p.env, "SIGNS="+signs)
				running := p.start("run", "f", "--replies", "replies.yaml")
				until(t, "the gate has begun", func() bool { _, err := os.Stat(filepath.Join(signs, "began")); return err == nil })
				p.must(running.Process.Signal(signal))
				running.wait()
				testkit.Write(t, signs, map[string]string{"go": ""})
				if done := p.rein(0, "resume", "last"); done.Spend.Calls != 1 || done.Result != "Done." {
					t.Errorf("it took %d calls to say %q", done.Spend.Calls, done.Result)
				}
			})
		}
	}
}
