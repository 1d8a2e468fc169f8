package server_test

import (
	"net/http"
	"testing"
)

func TestASaveTrustsOnlyWhatThePersonWrote(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{
		"flows/mine/flow.yaml": "steps: [{run: echo}]", "flows/theirs/flow.yaml": "pass_env: [A]\nsteps: [{log: one}]",
	}, "REIN_TRUST=")
	r.rehearse("mine")
	for _, name := range []string{"mine", "theirs"} {
		r.call(http.StatusOK, "PUT /api/flows/"+name, r.edit(name, `{"document": {"pass_env": ["A"], "steps": [{"log": "two"}]}}`))
	}
	r.rehearse("mine")
	r.call(http.StatusUnprocessableEntity, "POST /api/runs", `{"flow": "theirs"}`).mentions("error", "rein trust")
}
