package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// withFileLimit runs rein where no file can grow past the given number of KiB,
// which to a program is what a full disk is like.
func (p *project) withFileLimit(kib string, args ...string) (said string, code int) {
	p.t.Helper()
	script := `trap '' XFSZ; ulimit -f ` + kib + `; exec "$@"`
	command := exec.Command("bash", append([]string{"-c", script, "bash", filepath.Join(binDir, "rein")}, args...)...)
	command.Dir, command.Env = p.dir, p.env
	output, _ := command.CombinedOutput() // the exit code tells
	return string(output), command.ProcessState.ExitCode()
}

func TestAFullDiskStopsARunAndLosesNothingRecorded(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ step, want string }{
		"the journal": {`{each: 1..300, workers: 1, run: 'echo {{ item }} >> tally; head -c 900 /dev/zero | tr "\0" x'}`, "free some space"},
		"an output":   {`{run: 'echo 1 >> tally; head -c 900000 /dev/zero | tr "\0" x'}`, "storing an output"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, map[string]string{"flows/f/flow.yaml": "name: f\nsteps:\n  - {run: echo first >> tally}\n  - " + c.step})
			said, code := p.withFileLimit("300", "run", "f")
			if code != 2 || !strings.Contains(said, c.want) || !strings.Contains(said, "rein resume") || strings.Contains(said, "goroutine") {
				t.Fatalf("rein exited with %d, saying:\n%s", code, said[max(len(said)-2000, 0):])
			}
			p.rein(0, "resume")
			seen, repeats := map[string]bool{}, 0
			for line := range strings.Lines(p.read("tally")) {
				if seen[line] {
					repeats++
				}
				seen[line] = true
			}
			if repeats > 1 || strings.Count(p.read("tally"), "first") != 1 {
				t.Errorf("%d steps were repeated", repeats)
			}
		})
	}
}
