package server_test

import (
	"fmt"
	"net/http"
	"testing"

	"rein/internal/testkit"
)

const shop = "/api/teams/shop/tickets"

// shopRig has a team with tickets 1 to n in its backlog.
func shopRig(t testing.TB, n int) *rig {
	files := map[string]string{"workspace-shop/roles/baker/SOUL.md": ""}
	for i := 1; i <= n; i++ {
		files[fmt.Sprintf("workspace-shop/work/backlog/%04d-loaf.md", i)] = fmt.Sprintf("# Loaf %d\n\nOwner: lead\n", i)
	}
	return newRig(t, nil, "OPENCLAW_WORKSPACE="+testkit.Folder(t, files)+"/workspace")
}

func TestABoardComesAPageOfEachLaneAtATime(t *testing.T) {
	t.Parallel()
	r := shopRig(t, 5)
	r.get("/api/teams").has("teams.*.id", "[shop]").has("teams.0.roles", "[baker]")
	r.get(shop+"?limit=2&backlog=2").has("lanes.*.total", "[5 0 0 0]").has("lanes.0.tickets.*.title", "[Loaf 3 Loaf 4]")
	r.get(shop+"?limit=2&with=0005-loaf").has("lanes.0.tickets.*.number", "[5 1 2]")
	r.get(shop+"?find=LOAF+%234").has("lanes.0.tickets.*.number", "[4]")

	r.call(http.StatusOK, "POST "+shop+"/1/move", `{"to": "done"}`)
	r.call(http.StatusOK, "POST "+shop+"/2/move", `{"to": "done"}`)
	r.get(shop).has("lanes.3.tickets.*.number", "[2 1]")
	r.get(shop+"/2").mentions("text", "Completed: ")
	r.get(shop+"/done%2F0002-loaf").has("title", "Loaf 2").has("stage", "done")
	r.call(http.StatusNotFound, "POST "+shop+"/backlog%2F0002-loaf/move", `{"to": "testing"}`)
}

func TestABoardRefusesWhatItDoesNotHave(t *testing.T) {
	t.Parallel()
	r := shopRig(t, 1)
	r.call(http.StatusNotFound, "GET /api/teams/shpo/tickets", "")
	r.call(http.StatusNotFound, "POST "+shop+"/9/move", `{"to": "done"}`)
	r.call(http.StatusBadRequest, "GET /api/teams/..%2Fshop/tickets", "")
	r.call(http.StatusBadRequest, "GET "+shop+"?done=-1", "")
	r.call(http.StatusBadRequest, "POST "+shop+"/1/move", `{"to": "../roles"}`).mentions("error", "no lane")
	r.call(http.StatusBadRequest, "POST "+shop+"/1/assign", `{"owner": "butcher"}`).mentions("error", "baker")
	r.call(http.StatusBadRequest, "POST "+shop, `{"request": " "}`).mentions("error", "empty")
	r.get(shop).has("lanes.*.total", "[1 0 0 0]").has("lanes.0.tickets.0.owner", "lead")
}

func BenchmarkBoardOf10000Tickets(b *testing.B) {
	r := shopRig(b, 10_000)
	for b.Loop() {
		r.get(shop)
	}
}
