//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"rein/internal/run/temporalhost"
)

func (p *project) pruned(more ...string) temporalhost.Pruned {
	p.t.Helper()
	cleaning := p.start(append([]string{"clean"}, more...)...)
	var said struct {
		Stores []temporalhost.Pruned `json:"pruned_stores"`
	}
	if cleaning.wait().code != 0 || json.Unmarshal(cleaning.stdout.Bytes(), &said) != nil || len(said.Stores) != 1 || said.Stores[0].Skipped != "" {
		p.t.Fatalf("clean said %s%s", &cleaning.stdout, &cleaning.stderr)
	}
	return said.Stores[0]
}

func testPrune(t *testing.T, server *temporalServer) {
	// Every run has the same first commit and the same long text.
	f := server.fleet(t, map[string]string{"flows/f/flow.yaml": `
inputs: {then: {}}
steps:
  - {id: long, run: seq 1000; echo $REIN_RUN_ID > work.txt}
  - {approve: "Go?", if: inputs.then == "park"}
  - {run: "test {{ inputs.then }} != fail && tail -n 1", stdin: "{{ long.text }}"}`})
	first := f.worker(nil)
	run := func(p *project, code int, then string) report {
		return p.rein(code, "run", "f", "--input", "then="+then)
	}
	other := f.machine()
	other.dir = f.dir
	done, parked, failed, theirs := run(f.project, 0, "end"), run(f.project, 3, "park"), run(f.project, 2, "fail"), run(other, 0, "end")
	f.rein(0, "show", theirs.ID)
	refs := func(id string) string {
		return f.git("-C", f.store, "for-each-ref", "refs/rein/runs/"+id+"/commits", "refs/rein/runs/"+id+"/files")
	}
	all := f.git("-C", f.store, "for-each-ref")

	planned := f.pruned("--older-than", "0s", "--dry-run")
	if f.git("-C", f.store, "for-each-ref") != all {
		t.Error("a dry run changed the store")
	}
	pruned := f.pruned("--older-than", "0s")
	if fmt.Sprint(planned) != fmt.Sprint(pruned) || !slices.Equal(pruned.Runs, []string{done.ID}) || len(pruned.Branches) > 0 || refs(done.ID) != "" {
		t.Errorf("it planned %+v, and did %+v", planned, pruned)
	}
	wantText(t, fmt.Sprint(pruned.Kept), done.Branch+" has work", failed.ID+" it can be resumed", theirs.ID+" the server still has it")
	if listed := f.machine().start("runs"); listed.Wait() != nil || strings.Contains(listed.stdout.String()+listed.stderr.String(), done.ID) {
		t.Errorf("another machine then lists %s%s", &listed.stdout, &listed.stderr)
	}
	f.git("-C", f.store, "gc", "--quiet", "--prune=now")

	// A worker with nothing cached carries the parked run on, from refs as the first release kept them.
	first.kill()
	for line := range strings.Lines(refs(parked.ID)) {
		fields := strings.Fields(line)
		f.git("-C", f.store, "update-ref", strings.Replace(fields[2], "runs/"+parked.ID+"/", "", 1), fields[0])
		f.git("-C", f.store, "update-ref", "-d", fields[2])
	}
	f.worker(nil)
	if result := f.rein(0, "approve", parked.ID).Result; strings.TrimSpace(result) != "1000" {
		t.Errorf("the parked run gave %q", result)
	}
	f.machine().rein(0, "show", failed.ID)

	// The server deletes a run when its retention ends, as this does.
	expire := server.command("workflow", "delete", "--workflow-id", theirs.ID)
	expire.Stdin = strings.NewReader("y\n")
	if said, err := expire.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	f.git("merge", "-q", done.Branch)
	until(t, "the server has forgotten both runs", func() bool {
		time.Sleep(250 * time.Millisecond)
		return server.command("workflow", "describe", "--workflow-id", theirs.ID).Run() != nil &&
			server.command("workflow", "describe", "--workflow-id", done.ID).Run() != nil
	})
	pruned = f.pruned()
	if !slices.Equal(pruned.Runs, []string{theirs.ID}) || !slices.Equal(pruned.Branches, []string{done.Branch}) {
		t.Errorf("it did %+v", pruned)
	}
	if left := f.git("-C", f.store, "for-each-ref"); strings.Contains(left, done.ID) || !strings.Contains(left, "refs/heads/"+theirs.Branch) || refs(failed.ID) == "" {
		t.Errorf("the store has\n%s", left)
	}
}
