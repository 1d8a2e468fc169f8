package server_test

import (
	"net/http"
	"testing"

	"rein/internal/testkit"
)

func TestComparisonsAreListedAndShown(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.get("/api/comparisons").has("comparisons.#", "0")
	testkit.Write(t, r.app.Runs.Home, map[string]string{"comparisons/one/comparison.json": `{
		"version": 1, "id": "one", "rounds": 1, "cases": [{"name": "c"}], "contenders": [{"name": "a", "answerers": []}, {"name": "b", "answerers": []}],
		"trials": [
			{"contender": "a", "case": "c", "round": 1, "verdict": "passed", "cost": {"usd": 2}},
			{"contender": "b", "case": "c", "round": 1, "verdict": "failed", "cost": {"usd": 1}}
		]}`})
	r.get("/api/comparisons").has("comparisons.*.status", "[finished]")
	r.get("/api/comparisons/one").has("scores.*.cost_per_pass", "[2 <nil>]").has("spent.usd", "3")
	r.call(http.StatusNotFound, "GET /api/comparisons/two", "")
}
