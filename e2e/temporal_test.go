//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"rein/internal/engine/protocol"
	"rein/internal/meter"
	"rein/internal/provider/modeltest"
	"rein/internal/sys/paths"
	"rein/internal/testkit"
)

func TestTemporal(t *testing.T) {
	t.Parallel()
	server := startTemporal(t)
	for name, test := range map[string]func(*testing.T, *temporalServer){
		"both hosts do the same":             testConformance,
		"both hosts keep the same promises":  testPromises,
		"both hosts deliver":                 testDelivery,
		"clean prunes the store":             testPrune,
		"setup gives an agent no credential": testSetupOnAnAgentsFiles,
		"a store that is away is waited for": testStoreAway,
		"a killed worker's step moves on":    testKilledWorker,
		"one cap holds across workers":       testCapAcrossWorkers,
		"a lone worker drains an agent":      testDrainAlone,
		"keys in .env stay at home":          testDotenvStays,
		"a worker puts back its own secrets": testSecretsOnAFleet,
		"no worker yet, and a branch in use": testBranchInUse,
		"approve while no worker is up":      testApproveWithNoWorker,
		"files and large outputs travel":     testFilesTravel,
		"a worker drains, and has metrics":   testDrain,
		"a wide fan-out continues as new":    testWideFanOut,
		"at most 1,000 steps are in flight":  testMostInFlight,
		"cancel and resume from a stranger":  testCancelAndResume,
		"a finished job is on the branch":    testFinishedJobOnAFleet,
		"two resumes at once":                testTwoResumes,
		"detach and attach":                  testDetachOnAFleet,
		"TLS and an API key":                 testTLS,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, server)
		})
	}
}

func testKilledWorker(t *testing.T, server *temporalServer) {
	ledger := filepath.Join(t.TempDir(), "ledger")
	f := server.fleet(t, map[string]string{"flows/f/flow.yaml": `
steps:
  - {id: paid, ask: Think.}
  - run: echo first $NAME >> $LEDGER; echo kept > file.txt
  - run: echo second $NAME >> $LEDGER; while [ $NAME = doomed ] && kill -0 $PPID; do sleep 0.1; done; cat file.txt`})
	hasty := f.machine("REIN_HEARTBEAT_TIMEOUT=1s")
	hasty.dir = f.dir
	wantText(t, hasty.rein(1, "run", "f", "--provider", "fake").Error, "REIN_HEARTBEAT_TIMEOUT", "at least 3s")
	doomed := f.worker([]string{"NAME=doomed", "LEDGER=" + ledger})
	running := f.start("run", "f", "--provider", "fake", "--max-cost", "0.01")
	read := func() string { content, _ := os.ReadFile(ledger); return string(content) }
	until(t, "the second step runs", func() bool { return strings.Contains(read(), "second") })
	f.worker([]string{"NAME=heir", "LEDGER=" + ledger})
	if err := doomed.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	killed := time.Now()
	done := running.wait()
	t.Logf("the run ended %.1f s after the kill", time.Since(killed).Seconds())
	if done.Result != "kept\n" || done.Spend.Calls != 1 || done.Spend.USD > meter.Dollar/100 || read() != "first doomed\nsecond doomed\nsecond heir\n" {
		t.Errorf("the run gave %q for %+v by\n%s%s", done.Result, done.Spend, read(), done.stderr)
	}
	history, err := server.command("workflow", "show", "--workflow-id", done.ID, "--output", "json").Output()
	if wantText(t, string(history), `"heartbeatTimeout": "6s"`); err != nil {
		t.Error(err)
	}
}

func testCapAcrossWorkers(t *testing.T, server *temporalServer) {
	model := modeltest.New(t, modeltest.Reply{Text: "done", Usage: &meter.Usage{Input: 10, Output: 1000}})
	f := server.fleet(t, map[string]string{"flows/f/flow.yaml": `steps: [{ask: "Do {{ item }}.", each: 1..60, model: mid}]`})
	keys := []string{"ANTHROPIC_BASE_URL=" + model.URL, "ANTHROPIC_API_KEY=" + modeltest.Key}
	f.worker(keys)
	f.worker(keys)
	done := f.rein(4, "run", "f", "--provider", "anthropic", "--max-cost", "0.20")
	if bill := model.Bill().USD; bill > meter.Dollar/5 || bill < meter.Dollar/8 || bill != done.Spend.USD {
		t.Errorf("under a cap of $0.20 the server billed %s, and rein counted %s", bill, done.Spend.USD)
	}
	history := server.payloads(done.ID)
	if !strings.Contains(history, "claude-sonnet") || strings.Contains(history, modeltest.Key) {
		t.Error("the history is unreadable, or holds the key")
	}
}

func testDotenvStays(t *testing.T, server *temporalServer) {
	f := server.fleet(t, map[string]string{"tracked/.env": "A=committed\n", "flows/f/flow.yaml": `steps: [{run: "cat tracked/.env; test ! -e .env"}]`})
	testkit.Write(t, f.dir, map[string]string{".env": "KEY=mine\n", "tracked/.env": "A=mine\n"})
	f.worker(nil)
	if done := f.rein(0, "run", "f"); done.Result != "A=committed\n" {
		t.Errorf("the worker read %q", done.Result)
	}
}

func testSecretsOnAFleet(t *testing.T, server *temporalServer) {
	const password = "hunter2hunter2"
	f := server.fleet(t, map[string]string{"flows/f/flow.yaml": `steps: [{run: echo $DB_PW}, {approve: "Go?"}, {run: tr 2 3}]`})
	first := f.worker([]string{"DB_PW=" + password})
	id := f.rein(3, "run", "f").ID
	first.kill()

	other := f.worker([]string{"DB_PW=another-one-99"})
	wantText(t, f.rein(2, "approve", id).Message, "has no variable DB_PW with that value")
	other.kill()

	f.worker([]string{"DB_PW=" + password})
	if done := f.rein(0, "resume", id); done.Result != "hunter3hunter3\n" || strings.Contains(server.payloads(id), password) {
		t.Errorf("the command gave %q, or the history holds the password", done.Result)
	}
}

func testBranchInUse(t *testing.T, server *temporalServer) {
	f := server.fleet(t, map[string]string{"flows/f/flow.yaml": `steps: [{approve: "Go?"}, {run: echo late > late.txt}]`})
	running := f.start("run", "f")
	until(t, "the run is handed over", func() bool {
		listed, _ := server.command("workflow", "list", "--query", "TaskQueue = '"+t.Name()+"'").Output()
		return strings.Contains(string(listed), "Running")
	})
	f.worker(nil)
	parked := running.wait()
	if !strings.Contains(parked.stderr, "no worker is up") {
		t.Errorf("with no worker, run said: %s", parked.stderr)
	}
	f.git("checkout", "-q", parked.Branch)
	if said := f.rein(0, "approve", parked.ID).stderr; !strings.Contains(said, "lacks the run's latest work") {
		t.Errorf("git cannot move a branch that is checked out, and approve said: %s", said)
	}
}

func testApproveWithNoWorker(t *testing.T, server *temporalServer) {
	f := server.fleet(t, map[string]string{"flows/f/flow.yaml": `steps: [{id: ok, approve: "Go?"}, {run: echo went}]`})
	first := f.worker(nil)
	parked := f.rein(3, "run", "f")
	first.kill()

	stranger := f.machine()
	if shown := stranger.rein(0, "show", parked.ID); shown.Status != "parked" {
		t.Fatalf("with no worker, another machine sees the run as %s", shown.Status)
	}
	if said := stranger.rein(0, "approve", parked.ID).stderr; !strings.Contains(said, "No worker is up") {
		t.Errorf("approve said: %s", said)
	}
	f.worker(nil)
	until(t, "the run goes on", func() bool { return f.rein(0, "show", parked.ID).Result == "went\n" })

	checkThePage(t, f.machine(), f.rein(3, "run", "f").ID)
}

// checkThePage has the API of a machine that has never seen a parked run list it, show it and approve it.
func checkThePage(t *testing.T, p *project, id string) {
	address := freeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	p.env = append(p.env, "REIN_TOKEN=token")
	defer p.start("serve", "--port", port).kill()
	api := func(method, path string) string {
		request, _ := http.NewRequestWithContext(t.Context(), method, "http://"+address+"/api"+path, strings.NewReader("{}"))
		request.Header.Set("Authorization", "Bearer token")
		return bodyOf(http.DefaultClient.Do(request))
	}
	until(t, "the page lists the run", func() bool { return strings.Contains(api("GET", "/runs?status=parked"), id) })
	wantText(t, api("GET", "/runs/"+id), `"status":"parked"`, `"question":"Go?"`)
	wantText(t, api("GET", "/inbox"), id, `"question":"Go?"`)
	wantText(t, api("POST", "/runs/"+id+"/approve"), `"id":"`+id)
	until(t, "the page shows the result", func() bool { return strings.Contains(api("GET", "/runs/"+id+"/overview"), `"text":"went\n"`) })
	wantText(t, api("POST", "/runs/"+id+"/approve"), "is not waiting")
}

func testFilesTravel(t *testing.T, server *temporalServer) {
	f := server.fleet(t, map[string]string{"old.txt": "old\n", "flows/f/flow.yaml": `
steps:
  - {id: big, run: head -c 20000000 /dev/zero | tr '\0' x}
  - {id: left, run: wc -c | tr -d ' ' > size.txt; rm old.txt}
  - {id: right, needs: [big], run: cat uncommitted.txt > copy.txt}
  - {needs: [left, right], run: cat *.txt}`, "flows/clash/flow.yaml": `
steps: [{each: 1..2, run: "sleep 1; echo {{ item }} > same.txt"}]`})
	testkit.Write(t, f.dir, map[string]string{"uncommitted.txt": "mine\n"})
	f.worker(nil, "--steps", "1")
	f.worker(nil, "--steps", "1")

	done := f.rein(0, "run", "f")
	if done.Result != "mine\n20000000\nmine\n" || f.git("show", done.Branch+":size.txt") != "20000000" || f.read("old.txt") == "" {
		t.Errorf("the run gave %q", done.Result)
	}
	if f.git("merge-base", "main", done.Branch) != f.git("rev-parse", "main") {
		t.Error("the branch does not follow from the user's own")
	}
	if changed := strings.Join(f.changedFiles(done.ID), " "); changed != "copy.txt old.txt size.txt" {
		t.Errorf("the diff has %s", changed)
	}
	elsewhere := f.machine().rein(0, "show", done.ID)
	if info, err := os.Stat(filepath.Join(elsewhere.Dir, "outputs", "big.md")); err != nil || info.Size() != 20_000_000 {
		t.Errorf("another machine does not have the large output: %v", err)
	}
	if clash := f.rein(2, "run", "clash"); clash.Cause != "merge conflict" || !strings.Contains(clash.Message, "same.txt") {
		t.Errorf("a clash gave %s: %s", clash.Cause, clash.Message)
	}
}

func get(address string) string { return bodyOf(http.Get("http://" + address)) }

func bodyOf(response *http.Response, err error) string {
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func testDrain(t *testing.T, server *temporalServer) {
	latch, listen := filepath.Join(t.TempDir(), "latch"), freeAddress(t)
	f := server.fleet(t, map[string]string{"flows/f/flow.yaml": `steps: [{run: 'until [ -e $LATCH ]; do sleep 0.1; done; echo $NAME'}]`})
	draining := f.worker([]string{"NAME=drained", "LATCH=" + latch}, "--listen", listen)
	running := f.start("run", "f")
	until(t, "the step runs", func() bool { return strings.Contains(get(listen+"/metrics"), "\nrein_steps_in_flight 1\n") })
	if health := get(listen + "/healthz"); health != "ok\n" {
		t.Errorf("a working worker is %q", health)
	}
	if err := draining.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	until(t, "it drains", func() bool { return get(listen+"/healthz") == "draining\n" })
	f.worker([]string{"NAME=other", "LATCH=" + latch})
	testkit.Write(t, filepath.Dir(latch), map[string]string{"latch": ""})
	if err := draining.Wait(); err != nil || !strings.Contains(draining.stderr.String(), `"msg":"step ended"`) {
		t.Errorf("the worker ended with %v:\n%s", err, &draining.stderr)
	}
	if done := running.wait(); done.Result != "drained\n" {
		t.Errorf("the step was done by %q", done.Result)
	}
}

// With no other worker, the one that drains must itself grant its steps their allowances.
func testDrainAlone(t *testing.T, server *temporalServer) {
	listen, f := freeAddress(t), server.fleet(t, map[string]string{"flows/f/flow.yaml": `steps: [{ask: Think.}]`})
	machine := f.machine()
	testkit.Write(t, machine.dir, map[string]string{"rein.yaml": fmt.Sprintf("setup: until [ -e '%s/latch' ]; do sleep 0.1; done", machine.dir)})
	worker := machine.start("worker", "--listen", listen, "--drain", "30s")
	f.start("run", "f", "--provider", "fake")
	until(t, "the step runs", func() bool { return strings.Contains(get(listen+"/metrics"), "\nrein_steps_in_flight 1\n") })
	if err := worker.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	until(t, "it drains", func() bool { return get(listen+"/healthz") == "draining\n" })
	testkit.Write(t, machine.dir, map[string]string{"latch": ""})
	if err := worker.Wait(); err != nil || !strings.Contains(worker.stderr.String(), `"outcome":"ok"`) {
		t.Errorf("the worker ended with %v:\n%s", err, &worker.stderr)
	}
}

func testWideFanOut(t *testing.T, server *temporalServer) {
	items := testkit.Size(2000, 300)
	f := server.fleet(t, map[string]string{"flows/f/flow.yaml": fmt.Sprintf(`
steps:
  - {id: fan, each: 1..%d, workers: 100, log: "{{ item }}"}
  - {each: "[len(fan.items)]", run: "echo {{ item }}"}`, items)})
	f.env = append(f.env, "REIN_MOST_HISTORY=4,000")
	wantText(t, f.rein(1, "run", "f").Error, "REIN_MOST_HISTORY")
	f.env = append(f.env, fmt.Sprint("REIN_MOST_HISTORY=", 2*items))
	f.worker(nil, "--steps", "25")
	f.worker(nil, "--steps", "25")
	done := f.rein(0, "run", "f")
	// A machine that is starved for seconds loses a launch, which is then rightly made again.
	finished := slices.DeleteFunc(f.rein(0, "show", done.ID).Passes, func(p pass) bool { return p.Outcome == string(protocol.EndCutOff) })
	if done.Result != fmt.Sprintln(items) || len(finished) != items+3 {
		t.Errorf("the run gave %q, in %d passes", done.Result, len(finished))
	}
	until(t, "the server lists an execution that continued as new", func() bool {
		listed, _ := server.command("workflow", "list", "--query", "WorkflowId = '"+done.ID+"'").Output()
		return strings.Contains(string(listed), "ContinuedAsNew")
	})
}

// The server would fail a workflow's task that left it more than 2,000 pending activities.
func testMostInFlight(t *testing.T, server *temporalServer) {
	f := server.fleet(t, map[string]string{"flows/f/flow.yaml": `
steps: [{each: 1..2500, workers: 2500, run: "while kill -0 $PPID; do sleep 1; done # {{ item }}"}]`})
	f.worker(nil, "--steps", "1")
	running := f.start("run", "f")
	defer running.kill()
	id := f.find()
	var described struct{ PendingActivities []any }
	until(t, "the items are scheduled", func() bool {
		said, _ := server.command("workflow", "describe", "--workflow-id", id, "--output", "json").Output()
		return json.Unmarshal(said, &described) == nil && len(described.PendingActivities) > 1
	})
	if pending := len(described.PendingActivities); pending != 1000 {
		t.Errorf("%d steps are pending", pending)
	}
}

func testCancelAndResume(t *testing.T, server *temporalServer) {
	latch := filepath.Join(t.TempDir(), "latch")
	f := server.fleet(t, map[string]string{"flows/f/flow.yaml": `
steps:
  - {id: paid, ask: Think.}
  - {run: 'test -e $LATCH || { touch $LATCH; sleep 600; }; echo ended'}`})
	f.worker([]string{"LATCH=" + latch})
	running := f.start("run", "f", "--provider", "fake")
	until(t, "the step runs", func() bool { _, err := os.Stat(latch); return err == nil })
	id := f.find()
	running.kill() // the run goes on without whoever started it

	agent := f.machine().connect()
	agent.run("read_run", fmt.Sprintf(`{"run": %q}`, id), "running")
	agent.send("callTool", fmt.Sprintf(`{"name": "read_run", "arguments": {"run": %q, "wait_seconds": 60}}`, id))

	stranger := f.machine()
	stranger.rein(0, "cancel", id)
	var waited any
	if err := agent.answers.Decode(&waited); err != nil || !strings.Contains(fmt.Sprint(waited), `"status":"cancelled"`) {
		t.Errorf("an agent on another machine waited for the run, and read %v: %v", waited, err)
	}
	if done := stranger.rein(0, "resume", id); done.Result != "ended\n" || done.Spend.Calls != 1 {
		t.Errorf("the resume gave %q for %+v", done.Result, done.Spend)
	}
	until(t, "a third machine lists the run and its cost", func() bool {
		third := f.machine()
		runs := third.start("runs")
		runs.wait()
		spend := third.start("spend")
		spend.wait()
		return strings.Contains(runs.stdout.String(), id) && strings.Contains(spend.stdout.String(), "f (fake)")
	})
}

// One resume has read the ended run's record, and is held up while another has its turn.
func testTwoResumes(t *testing.T, server *temporalServer) {
	ledger := filepath.Join(t.TempDir(), "ledger")
	f := server.fleet(t, map[string]string{"flows/f/flow.yaml": `steps: [{run: 'echo tried >> $LEDGER; [ $(wc -l < $LEDGER) -gt 1 ]'}]`})
	f.worker([]string{"LEDGER=" + ledger})
	id := f.rein(2, "run", "f").ID

	var held atomic.Bool
	turn, release := context.WithCancel(t.Context())
	defer release()
	slow := f.machine()
	slow.env = append(slow.env, server.guarded(t, func(call string) {
		if call == "SignalWithStartWorkflowExecution" {
			held.Store(true)
			<-turn.Done()
		}
	})...)
	resuming := slow.start("resume", id)
	until(t, "the first resume is held up", held.Load)
	second := f.start("resume", id).wait()
	release()
	first := resuming.wait()
	if tries := testkit.Read(t, ledger); first.code != 0 || second.code != 1 || tries != "tried\ntried\n" {
		t.Errorf("the resumes exited with %d and %d, after %q:\n%s%s", first.code, second.code, tries, first.stderr, second.stderr)
	}
	wantText(t, second.Error, "another process")
	f.rein(0, "resume", id, "--from", "run-1") // the first has given its claim up
}

func testTLS(t *testing.T, server *temporalServer) {
	f := server.fleet(t, map[string]string{"flows/f/flow.yaml": `steps: [{ask: Think.}, {run: echo $TEMPORAL_API_KEY}]`})
	f.settings = append(f.settings, server.guarded(t, func(string) {})...)
	f.env = append(f.env, f.settings...)
	f.worker(nil)
	done := f.rein(0, "run", "f", "--provider", "fake")
	if history := server.payloads(done.ID); !strings.Contains(history, "redacted") || strings.Contains(history+done.Result, temporalKey) {
		t.Errorf("the history is unreadable, or holds the key; the run gave %q", done.Result)
	}
	for setting, says := range map[string]string{"TEMPORAL_API_KEY=wrong": "Unauthorized", "TEMPORAL_TLS_SERVER_NAME=other.test": "certificate"} {
		stranger := f.machine()
		stranger.env = append(stranger.env, setting)
		wantText(t, stranger.rein(1, "runs").Error, says, "TEMPORAL_API_KEY")
	}
}

// find returns the id of the project's only run.
func (f *fleet) find() string {
	var runs []os.DirEntry
	until(f.t, "the run is recorded", func() bool {
		runs, _ = os.ReadDir(filepath.Join(f.home, "runs"))
		return len(runs) > 0
	})
	return runs[0].Name()
}

func TestARunOutlivesARestartOfTheTemporalServer(t *testing.T) {
	t.Parallel()
	server, ledger := startTemporal(t), filepath.Join(t.TempDir(), "ledger")
	f := server.fleet(t, map[string]string{"flows/f/flow.yaml": `
steps:
  - run: echo first >> $LEDGER
  - run: touch $LEDGER.began; until [ -e $LEDGER.go ]; do sleep 0.1; done
  - run: echo last >> $LEDGER`})
	f.worker([]string{"LEDGER=" + ledger})
	running := f.start("run", "f")
	until(t, "the second step runs", func() bool { _, err := os.Stat(ledger + ".began"); return err == nil })
	server.stop()
	if away := f.machine().rein(1, "runs"); !strings.Contains(away.Error, "no Temporal server answers at "+server.address) {
		t.Errorf("with the server away: %s", away.Error)
	}
	server.start()
	testkit.Write(t, filepath.Dir(ledger), map[string]string{"ledger.go": ""})
	if done := running.wait(); done.code != 0 || testkit.Read(t, ledger) != "first\nlast\n" {
		t.Errorf("the run exited with %d after %q:\n%s", done.code, testkit.Read(t, ledger), done.stderr)
	}
}

// An install runs the project's scripts, which an agent may have written by the time that another worker needs them.
func testSetupOnAnAgentsFiles(t *testing.T, server *temporalServer) {
	f := server.fleet(t, map[string]string{
		".gitignore": "installed\n", "package.json": "first\n",
		"flows/f/flow.yaml": `steps: [{id: work, ask: Work.}, {approve: "Go?"}, {run: cat installed}]`,
	})
	h := &hosted{project: f.project, doer: f.machine(), fleet: f}
	testkit.Write(t, h.doer.dir, map[string]string{"rein.yaml": "setup: echo $(cat package.json) $GITEA_TOKEN | tr 2 3 >> installed"})
	h.equip("GITEA_TOKEN=hunter2hunter2")
	parked := h.play(3, "f", replies{"work": writes("package.json", "second\n")})
	h.equip()
	if done := h.rein(0, "approve", parked.ID); done.Result != "first hunter3hunter3\nsecond\n" {
		t.Errorf("the setup wrote %q", done.Result)
	}
}

func testStoreAway(t *testing.T, server *temporalServer) {
	f := server.fleet(t, map[string]string{"flows/f/flow.yaml": `steps: [{run: "echo once >> log; mv $STORE $STORE.away"}, {run: cat log}]`})
	f.worker([]string{"STORE=" + f.store})
	running := f.start("run", "f")
	until(t, "the store is away", func() bool { return !paths.Exists(f.store) })
	time.Sleep(6 * time.Second) // This outlasts the retries of a push that is refused.
	if err := os.Rename(f.store+".away", f.store); err != nil {
		t.Fatal(err)
	}
	if done := running.wait(); done.Result != "once\n" {
		t.Errorf("the run gave %q:\n%s", done.Result, done.stderr)
	}
}
