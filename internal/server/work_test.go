package server_test

import (
	"net/http"
	"testing"
)

func TestWorkRoutesRefuseWhatTheyCannotStart(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.get("/api/work/outlook").mentions("obstacle", "git init").has("as_is", "false")
	r.call(http.StatusNotFound, "GET /api/work/outlook?item=7", "")
	r.call(http.StatusNotFound, "GET /api/work/7/plan", "")
	r.call(http.StatusBadRequest, "GET /api/work/..%2Fx/plan", "")
	r.call(http.StatusNotFound, "POST /api/work", `{"item": "7"}`)
	r.call(http.StatusBadRequest, "POST /api/work", `{}`).mentions("error", "goal")
	r.call(http.StatusBadRequest, "POST /api/work", `{"item": "7", "goal": "More"}`).mentions("error", "its terms already")
	r.call(http.StatusBadRequest, "POST /api/work", `{"ticket": "7"}`).mentions("error", "go together")
}
