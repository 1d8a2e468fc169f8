package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rein/internal/flow"
	"rein/internal/testkit"
)

var instant = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)

// behaviour runs a flow to its end, approving whatever waits, and gives all that a
// person could see of it, less what differs between any two runs.
func (p *project) behaviour(t *testing.T, args ...string) string {
	t.Helper()
	r := p.start(append([]string{"run"}, args...)...).wait()
	for approvals := 0; r.code == 3 && approvals < 10; approvals++ {
		r = p.start("approve", "last").wait()
	}
	if r.code != 0 {
		t.Fatalf("%v exited with %d: %s %s\n%s", args, r.code, r.Error, r.Message, r.stderr)
	}
	seen := flow.Format([]any{r.Result, r.Steps, r.Spend.Calls, prompts(t, r), p.read("posted"), p.read(specialsLog), p.read(postLog)})
	return instant.ReplaceAllString(strings.NewReplacer(r.Dir, "DIR", r.ID, "RUN", filepath.Dir(p.dir), "TEAMS", `\n`, "\n").Replace(seen), "NOW")
}

// brokenSamples have a mistake of their own.
var brokenSamples = map[string]string{"label-pipe.armaflow.json": "/pipe has no script", "doc-review-pipe.armaflow.json": "/pipe has no script"}

func TestEverySampleConvertsAndRunsTheSame(t *testing.T) {
	t.Parallel()
	workflows, scripts := testkit.Samples(t, "recipes", "workflows", "*.workflow.json"), testkit.Samples(t, "armaflow", "*", "*.armaflow*")
	for _, sample := range append(workflows, scripts...) {
		t.Run(filepath.Base(sample), func(t *testing.T) {
			t.Parallel()
			file, answers := filepath.Base(sample), "--provider=fake"
			if strings.HasSuffix(file, ".workflow.json") {
				file, answers = workflowsDir+file, "--replies=replies.yaml"
			}
			source, converted := sampleProject(t, file, sample), sampleProject(t, file, sample)
			if cause, broken := brokenSamples[file]; broken {
				if r := converted.rein(1, "convert", file, "flows/converted"); !strings.Contains(r.Error, cause) {
					t.Errorf("it is refused with: %s", r.Error)
				}
				return
			}
			converted.rein(0, "convert", file, "flows/converted")
			if diff := cmp.Diff(source.behaviour(t, file, answers), converted.behaviour(t, "converted", answers)); diff != "" {
				t.Errorf("(-source +converted):\n%s", diff)
			}
		})
	}
}
