package server_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"rein/internal/forge"
	"rein/internal/forge/forgetest"
)

func TestChangesComeFileByFile(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{
		"old.txt": "one\ntwo\nthree\n", "gone.txt": "x\n", "link": "y\n", "tool": "z\n",
		"flows/f/flow.yaml": `steps:
  - {id: think, ask: Think.}
  - id: edit
    run: |
      mv old.txt 'nëw name.txt'; rm gone.txt link; ln -s tool link; chmod +x tool; printf '\0' > a.bin
      echo locked > a.lock; seq 6000 > long; echo 'diff --git a/x b/x' > trap`,
	})
	run := r.rehearse("f")
	r.get(run+"/changes").has("files.*.path", "[a.bin a.lock gone.txt link long nëw name.txt tool trap]").
		has("files.*.change", "[added added deleted modified added renamed modified added]").
		has("files.0.binary", "true").has("files.1.generated", "true").has("files.1.hunks", "").
		mentions("files.3.hunks", "+tool").has("files.4.omitted", "true").has("files.6.mode", "100644 → 100755").
		has("files.7.hunks", "@@ -0,0 +1 @@\n+diff --git a/x b/x\n")
	r.get(run+"/changes?file=1").has("files.*.hunks", "[@@ -0,0 +1 @@\n+locked\n]")
	r.get(run+"/changes?file=4").mentions("files.0.hunks", "+6000\n")
	r.call(http.StatusNotFound, "GET "+run+"/changes?file=8", "")
	r.call(http.StatusBadRequest, "GET "+run+"/changes?since=1", "").mentions("error", "no revision 1")

	if err := os.WriteFile(filepath.Join(r.dir, "trap"), []byte("mine\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	r.get(run+"/redo?from=edit").has("files.#", "9").has("edited", "[trap]")
	r.get(run+"/undo").has("left", "[trap]").has("dry_run", "true")
	r.call(http.StatusOK, "POST "+run+"/undo", "").mentions("files", "old.txt")
	r.call(http.StatusBadRequest, "POST "+run+"/pull-request", "").mentions("error", "no branch to push")
}

func TestAFileCanBeReadWhole(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"a": "1\n2\n3\n4\n5\n", "flows/f/flow.yaml": "steps: [{ask: Think.}, {run: echo 6 >> a}]"})
	run := r.rehearse("f")
	r.get(run+"/changes?file=0").has("files.0.hunks", "@@ -3,3 +3,4 @@\n 3\n 4\n 5\n+6\n")
	r.get(run+"/changes?file=0&whole").has("files.0.hunks", "@@ -1,5 +1,6 @@\n 1\n 2\n 3\n 4\n 5\n+6\n")
}

func TestJobsAreNamed(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"flows/f/flow.yaml": `steps:
  - {id: work, each: '["roof", "door"]', keep_going: true, workers: 1, run: "touch {{ item }}", gates: [{gate: command, command: test ! -e door}]}`})
	run := r.rehearse("f")
	r.get(run+"/jobs").has("jobs.*.path", "[work[0] work[1]]").has("jobs.*.name", "[roof door]").has("jobs.*.fate", "[ok failed]")
	r.get(run+"/jobs?files").has("jobs.0.files", "[roof]")
}

func TestCommentsGoBackAsOneRevision(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"flows/f/flow.yaml": "steps: [{id: do, ask: Do.}]"})
	run := r.rehearse("f")
	revise := "POST " + run + "/revise"
	r.call(http.StatusBadRequest, revise, `{"comments": [{"path": "a.go", "text": "No."}]}`).mentions("error", "comments[0]")
	r.call(http.StatusBadRequest, revise, `{"note": "No.", "max_cost": 0.0000001}`).mentions("error", "has spent")
	body := `{"revisions": 0, "note": "Nearly.", "comments": [{"path": "a.go", "line": 3, "code": "x := 1", "text": "Name it."}]}`
	r.drive(run+"/revise", body)
	r.call(http.StatusConflict, revise, body)
	r.get(run+"/outcome").has("revisions", "1")
	r.get(run+"/overview").has("revisions.*.note.text", "[Nearly.\n\na.go:3\n> x := 1\nName it.]").has("prose", "true")
}

func TestAQuestionSaysWhatARejectionDoes(t *testing.T) {
	t.Parallel()
	for steps, want := range map[string]string{
		`{id: q, approve: "Go?"}`:                                         "fails_run <nil>",
		`{id: do, ask: Do.}, {id: q, approve: "Go?", on_redo: do}`:        "sends_back do",
		`{id: do, ask: Do.}, {id: call, flow: inner, on_redo: do}`:        "sends_back do",
		`{id: q, approve: "Go?"}, {id: other, log: No., needs: q.failed}`: "fails_step q",
		`{id: job, each: '["roof"]', flow: inner, keep_going: true}`:      "fails_job job[0]",
		`{id: call, flow: inner, retries: 2}`:                             "tries_again call",
	} {
		r := newRig(t, map[string]string{
			"flows/f/flow.yaml": "steps: [" + steps + "]", "flows/inner/flow.yaml": `steps: [{id: q, approve: "Go?"}]`,
		})
		asked := r.get(r.rehearse("f") + "/overview")
		if got := asked.at("waiting.0.rejection.effect") + " " + asked.at("waiting.0.rejection.step"); got != want {
			t.Errorf("%s: a rejection %s, want %s", steps, got, want)
		}
	}
}

func TestStepsAreSeenWithThoseAroundThem(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{
		"flows/f/flow.yaml":   "steps: [{id: work, each: 1..2, flow: job, keep_going: true, with: {n: '{{ item }}'}}]",
		"flows/job/flow.yaml": "inputs: {n: {}}\nsteps: [{id: a, run: 'sleep 0.1; test {{ inputs.n }} = 1'}, {id: b, log: Done.}]",
	})
	run := r.rehearse("f")
	r.get(run+"/steps?parent=work[1]").has("steps.*.status", "[failed unreached]")
	r.get(run+"/outcome").has("jobs.*.path", "[work[1] work[0]]")
	r.get(run+"/redo?from=work[1]").has("files", "[]")
	seconds := func(path string) float64 {
		n, _ := strconv.ParseFloat(r.get(run+"/step?path="+path).at("step.seconds"), 64)
		return n
	}
	if outer, inner := seconds("work"), seconds("work[0]/a"); outer < inner-0.001 || inner == 0 {
		t.Errorf("a step took %v s, and one inside it %v s", outer, inner)
	}
}

func TestRunsAreFoundByTheirSubject(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{
		"flows/asks/flow.yaml": "steps: [{approve: '{{ task }}'}]", "flows/says/flow.yaml": "steps: [{log: '{{ task }}'}]",
	})
	r.drive("/api/runs", `{"flow": "asks", "task": "Очистить Корзину\nin the café"}`)
	r.drive("/api/runs", `{"flow": "says", "task": "Two"}`)
	r.drive("/api/runs", `{"flow": "says", "task": "Three, 100%"}`)
	for query, want := range map[string]string{
		"waiting_first": "[Очистить Корзину Three, 100% Two]", "waiting_first&limit=1": "[Очистить Корзину]",
		"waiting_first&limit=1&offset=1": "[Three, 100%]", "waiting_first&limit=2&offset=2": "[Two]",
		"find=CAFE+корзину": "[Очистить Корзину]", "find=%25": "[Three, 100%]", "find=says&offset=1": "[Two]",
		"project=/elsewhere": "[]", "find=two&project=" + r.dir: "[Two]",
	} {
		r.get("/api/runs?"+query).has("runs.*.title", want)
	}
	r.get("/api/projects").has("projects", "["+r.dir+"]")
	r.get("/api/inbox?find=cafe").has("total", "1").has("approvals.0.run.project", r.dir).has("approvals.0.prose", "false")
	r.get("/api/inbox?find=two").has("total", "0")
}

func TestAPullRequestIsOpened(t *testing.T) {
	t.Parallel()
	site := forgetest.Start(t, forge.GitHub)
	owner := site.User("owner")
	r := newRig(t, map[string]string{"flows/f/flow.yaml": "worktree: true\nsteps: [{run: echo new > new}]"}, site.Variables(owner)...)
	site.Publish(owner, "shop", r.dir)
	run := r.rehearse("f")
	r.get(run+"/overview").has("can.propose", "true").has("can.undo", "false")
	r.call(http.StatusBadRequest, "POST "+run+"/pull-request", `{"rounds": 2}`).mentions("error", "needs follow")
	r.drive(run+"/pull-request", "")
	r.get(run+"/overview").has("status", "ok").has("pull_requests.*.state", "[open]")
}
