package server_test

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"rein/internal/server"
	"rein/internal/testkit"
)

func TestARunIsStartedListedAndBilled(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{
		"flows/greet/flow.yaml": "inputs: {who: {}}\nsteps: [{ask: Greet.}, {run: 'echo {{ task }} {{ inputs.who }}'}]",
		"flows/bad/flow.yaml":   "steps: [{fail: No good.}]",
	})
	r.get("/api/flows").mentions("flows.*.name", "greet")
	id := r.drive("/api/runs", `{"flow": "greet", "provider": "fake", "task": "Hello", "inputs": {"who": "Zoë"}, "max_cost": 3}`).at("id")
	r.get("/api/runs/last/overview").has("id", id).mentions("result.text", "Hello Zoë").has("task.text", "Hello").has("counts.ok", "2")
	r.get("/api/runs/"+id).has("status", "ok").has("max_cost", "3").has("passes.#", "2")

	r.rehearse("bad")
	r.get("/api/runs/last/overview").has("flow", "bad").has("cause", "fail step")
	r.get("/api/runs").has("runs.*.flow", "[bad greet]").has("more", "false")
	r.get("/api/runs?limit=1").has("runs.*.flow", "[bad]").has("more", "true")
	r.get("/api/runs?offset=1").has("runs.*.flow", "[greet]")
	r.get("/api/runs?status=failed").has("runs.*.flow", "[bad]")
	r.get("/api/runs?flow=greet").has("runs.*.flow", "[greet]")
	r.get("/api/runs?waiting").has("runs.#", "0")
	r.get("/api/runs?waiting=false&status=&status=ok&status=failed").has("runs.#", "2")
	r.get("/api/spend?days=2").has("total.calls", "0").has("fake.calls", "1").has("flows.*.name", "[greet (fake)]")
}

func TestAQueryThatCannotBeHonouredIsRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.rehearse("minimal")
	for route, want := range map[string]string{
		"/api/runs?staus=failed":           `no key "staus"; did you mean "status"?`,
		"/api/runs?status=faild":           `no status "faild"`,
		"/api/runs?waiting=perhaps":        "must be true or false",
		"/api/runs?flow=a&flow=b":          "gives flow more than once",
		"/api/spend?days=0":                "at least 1",
		"/api/runs?flow=%zz":               "invalid URL escape",
		"/api/runs/last?limit=1":           `takes no query, and was given "limit"`,
		"/api/runs/last/steps?status=done": `no status "done"`,
	} {
		r.call(http.StatusBadRequest, "GET "+route, "").mentions("error", want)
	}
	r.call(http.StatusNotFound, "GET /api/runs/last/steps?parent=nobody", "")
}

func TestABodyThatCannotBeHonouredStartsNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	for end, want := range map[string]string{
		`, "max_cost": 0}`:                 "a cap must be more than 0",
		`, "max_cost": 1, "max_cost": 50}`: `"max_cost" is already set`,
		`} {"max_cost": 1}`:                "line 1",
	} {
		r.call(http.StatusBadRequest, "POST /api/runs", `{"flow": "minimal", "provider": "fake"`+end).mentions("error", want)
	}
	r.get("/api/runs").has("runs.#", "0")
}

func TestTheInboxIsPagedAndEachQuestionIsAnsweredOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"flows/ask/flow.yaml": `
workers: 1 # so that the questions come in one order
steps:
  - {id: two, approve: Second, choices: [a, b]}
  - {id: draft, run: echo a draft, needs: []}
  - {id: one, approve: First, on_redo: draft}`})
	older, newer := r.rehearse("ask"), r.rehearse("ask")
	r.get("/api/inbox?limit=0").has("total", "4").has("approvals.#", "0")
	r.get("/api/inbox?offset=1&limit=2").has("approvals.*.step", "[one two]").mentions("approvals.0.show.text", "a draft").
		has("approvals.1.run.id", strings.TrimPrefix(newer, "/api/runs/")).has("approvals.1.choices", "[a b]")

	first := fmt.Sprintf(`{"step": "one", "asking": %s, "note": "Again"}`, r.get(older+"/step?path=one").at("waiting.0.asking"))
	r.drive(older+"/reject", first)
	r.call(http.StatusConflict, "POST "+older+"/approve", first) // the step now asks about a new draft
	r.drive(older+"/approve", `{"step": "one"}`)
	r.drive(older+"/approve", `{"step": "two", "choice": "b"}`)
	r.get(older).has("status", "ok").has("steps.0.outcome", "b")

	r.call(http.StatusOK, "POST "+newer+"/cancel", "").has("status", "cancelled")
	r.get("/api/inbox").has("total", "0")
}

func TestARunIsResumedSignalledAndRedone(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"flows/wait/flow.yaml": "steps: [{ask: Think.}, {id: built, wait: built}, {id: note, run: 'echo {{ built.text }}'}]"})
	run := "/api/runs/" + r.drive("/api/runs", `{"flow": "wait", "provider": "fake", "max_cost": 0.000001}`).at("id")
	r.get(run+"/overview").has("status", "over_budget")
	r.drive(run+"/resume", `{"max_cost": 5}`)
	r.get(run+"/overview").has("max_cost", "5").has("events", "[built]").has("waiting.*.event", "[built]")
	r.drive(run+"/signal", `{"event": "built", "data": "v7"}`)
	r.drive(run+"/resume", `{"from": "note"}`)
	r.get(run).has("status", "ok").mentions("result", "v7")
	r.get(run+"/step?path=note").has("passes.*.outcome", "[ok ok]")
}

func TestAFailedJobIsListedAndTriedAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{
		"flows/jobs/flow.yaml": "steps: [{each: 1..2, keep_going: true, run: 'test {{ item }} = 1 || test -e mended'}, {run: touch mended}]",
	})
	run := "/api/runs/" + r.drive("/api/runs", `{"flow": "jobs"}`).at("id")
	r.get("/api/runs?failed").has("runs.*.status", "[ok]").has("runs.*.jobs.failed", "[1]")
	r.drive(run+"/resume", `{"failed": true}`)
	r.get(run+"/overview").has("jobs.ok", "2")
	r.get("/api/runs?failed").has("runs", "[]")
}

func TestTheGraphHasItemsSubFlowsAndSendBacks(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{
		"flows/inner/flow.yaml": "steps: [{id: a, ask: One.}, {id: b, log: Two.}]",
		"flows/outer/flow.yaml": `
steps:
  - {id: make, run: echo x >> made}
  - {id: check, run: test $(wc -l < made) -eq 2, on_redo: make}
  - {id: parts, each: '["x", "y"]', flow: inner}`,
	})
	run := r.rehearse("outer")
	r.get(run+"/graph").has("nodes.*.path", "[make check parts]").has("nodes.*.rounds", "[2 2 1]").has("nodes.2.inside", "map[ok:2]").
		has("nodes.2.usd", r.get(run).at("spend.usd")).
		has("edges.*.kind", "[needs redo needs]").has("edges.*.to", "[check make parts]")
	r.get(run+"/graph?step=parts[1]/b").has("scope", "parts[1]").has("nodes.*.path", "[parts[1]/a parts[1]/b]").has("edges.#", "1")
	r.get(run+"/steps?parent=parts").has("steps.*.path", "[parts[0] parts[1]]")
	r.get(run+"/steps?limit=1&offset=1").has("steps.*.path", "[check]").has("total", "9")
	r.get(run+"/steps?status=failed").has("total", "0")
	r.get(run+"/step?path=parts[0]/a").has("parent", "parts[0]")
	r.get(run+"/step?path=check").has("passes.*.outcome", "[failed ok]")
	r.get(run+"/timeline?limit=4").has("passes.*.path", "[make check make check]")
}

func longFlow(steps int) map[string]string {
	return map[string]string{"flows/long/flow.yaml": "steps:\n" + strings.Repeat("  - log: Hello.\n", steps)}
}

func TestALongRunComesInParts(t *testing.T) {
	t.Parallel()
	r := newRig(t, longFlow(450))
	run := r.rehearse("long")
	r.get(run+"/overview").has("steps.#", "0").has("counts.ok", "450")
	r.get(run+"/graph").has("total", "450").has("nodes.#", "300").has("edges.#", "299").has("nodes.0.path", "log-1")
	r.get(run+"/graph?step=log-440").has("nodes.299.path", "log-450")
	r.get(run+"/timeline?offset=400").has("total", "450").has("passes.#", "50")
	r.get(run+"/steps?offset=9000").has("steps.#", "0")
}

func TestAPassHasItsTextsInBoundedPieces(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("€", 200_000)
	r := newRig(t, map[string]string{
		"long.txt": long, "flows/talk/flow.yaml": `
steps:
  - {id: write, ask: Write the notes., writes: [notes.md], gates: [{gate: command, command: "true"}]}
  - {id: print, run: cat long.txt}`,
		"rein.yaml": "provider: {provider: fake, replies: {write: [{say: Written., writes: {notes.md: a note}}]}}",
	})
	run := "/api/runs/" + r.drive("/api/runs", `{"flow": "talk"}`).at("id")
	passOf := func(step string) string { return run + "/passes/" + r.get(run+"/step?path="+step).at("passes.0.seq") }
	r.get(passOf("write")+"/prompt").mentions("text", "Write the notes.")
	r.get(passOf("write")+"/answer").has("text", "Written.")
	r.get(passOf("write")+"/diff").mentions("text", "+a note")
	r.get(passOf("print")+"/prompt").has("size", "0")
	r.get(passOf("print")+"/answer?from=9999999").has("text", "")
	r.get(run+"/overview").has("result.next", "262143").has("result.size", "600000")
	for _, name := range []string{"answer", "log"} {
		var whole strings.Builder
		for range 3 {
			whole.WriteString(r.get(fmt.Sprintf("%s/%s?from=%d", passOf("print"), name, whole.Len())).at("text"))
		}
		if whole.String() != long {
			t.Errorf("the pieces of the %s do not add up: %d bytes", name, whole.Len())
		}
	}
}

func TestChangesArePushedUntilTheServerStops(t *testing.T) {
	t.Parallel()
	r := newRig(t, longFlow(1))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	served := make(chan error, 1)
	go func() { served <- server.New(r.app, token, nil).Serve(ctx, listener) }()

	req := request("GET /api/events", "")
	req.RequestURI, req.URL.Host = "", listener.Addr().String()
	response, err := (&http.Client{Timeout: time.Minute}).Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	expectChange := func() {
		t.Helper()
		for lines.Scan() {
			if lines.Text() == "event: changed" {
				return
			}
		}
		t.Fatalf("no change was announced: %v", lines.Err())
	}
	expectChange()
	r.rehearse("long")
	expectChange()
	stop()
	if err := <-served; err != nil {
		t.Error(err)
	}
}

func BenchmarkRunOf10000Steps(b *testing.B) {
	r := newRig(b, longFlow(10_000))
	run := r.rehearse("long")
	for b.Loop() {
		r.get("/api/runs/last/overview") // under another name, so that the next request replays it
		r.get(run + "/graph")
	}
}

func BenchmarkListOf10000Runs(b *testing.B) {
	r := newRig(b, longFlow(1))
	for range 10_000 {
		r.rehearse("long")
	}
	for b.Loop() {
		r.get("/api/runs").has("runs.#", "50").has("week.0.runs", "10000")
	}
}

func TestADamagedJournalIsTheServersOwnFault(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	testkit.Write(t, r.app.Runs.Home, map[string]string{"rein.db": strings.Repeat("not a database ", 100)})
	r.call(http.StatusInternalServerError, "GET /api/runs", "").mentions("error", "the file is damaged")
	r.call(http.StatusBadRequest, "POST /api/runs", "{")
}
