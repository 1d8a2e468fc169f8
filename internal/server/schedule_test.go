package server_test

import (
	"net/http"
	"testing"
	"time"

	"rein/internal/testkit"
)

const night = `{"job": "night"}`

func TestAJobRunsNowUnderTheDailyCapAndNeverTwiceAtOnce(t *testing.T) {
	t.Parallel()
	otherDay := time.Now().AddDate(0, 0, 3).Weekday().String()
	r := newRig(t, map[string]string{
		"rein.yaml":             "provider: fake\ndaily_cap: 3",
		"flows/night/flow.yaml": "cron: '@daily'\nschedule: " + otherDay + "\nmax_cost: 4\nsteps: [{ask: '{{ task }}'}, {approve: Fine}]",
	})
	r.get("/api/schedule/outlook?job=night").has("max_cost", "4").has("needs_task", "true").has("workdir", r.dir)
	r.call(http.StatusBadRequest, "POST /api/schedule/run", night).mentions("error", "task")
	id := r.drive("/api/schedule/run", `{"job": "night", "task": "Once"}`).at("id")
	r.get("/api/runs/"+id).has("max_cost", "3").has("task", "Once")
	r.get("/api/schedule").has("jobs.*.enabled", "[false]").has("jobs.0.last_run.id", id).has("jobs.0.last_run.status", "parked")
	r.call(http.StatusConflict, "POST /api/schedule/run", `{"job": "night", "task": "Twice"}`).mentions("error", id)
	r.get("/api/schedule/outlook?job=night").has("task", "<nil>")

	r.call(http.StatusOK, "POST /api/schedule/enable", `{"job": "night", "task": "Nightly", "max_cost": 1}`).has("enabled", "true")
	r.get("/api/schedule/outlook?job=night").has("task", "Nightly").has("max_cost", "1")
	r.call(http.StatusOK, "POST /api/schedule/disable", night).has("enabled", "false").has("next.#", "3")
	for _, verb := range []string{"enable", "disable", "run"} {
		r.call(http.StatusNotFound, "POST /api/schedule/"+verb, `{"job": "flows/night"}`)
	}
}

func TestAnEnabledJobWhoseCommandHasChangedAsksForTrust(t *testing.T) {
	t.Parallel()
	flowWith := func(command string) map[string]string {
		return map[string]string{"flows/night/flow.yaml": "cron: '@daily'\nsteps: [{run: " + command + "}]"}
	}
	r := newRig(t, flowWith("echo one"), "REIN_TRUST=")
	r.drive("/api/schedule/run", night)
	r.call(http.StatusOK, "POST /api/schedule/enable", night)
	testkit.Write(t, r.dir, flowWith("echo two"))
	refused := r.call(http.StatusUnprocessableEntity, "POST /api/schedule/run", night).mentions("untrusted.requests.0.value", "echo two")
	r.call(http.StatusOK, "POST /api/trust", yes(refused.at("untrusted.digest")))
	r.drive("/api/schedule/run", night)
	r.get("/api/schedule").has("jobs.0.last_run.status", "ok")
}
