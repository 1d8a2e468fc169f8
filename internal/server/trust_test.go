package server_test

import (
	"net/http"
	"testing"

	"rein/internal/testkit"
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

func yes(digest string) string { return `{"digest": "` + digest + `"}` }

func TestAYesCoversTheListThatWasShownAndNoOther(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{
		"flows/a/flow.yaml": "context: {command: [sh, ctx.sh]}\nsteps: [{log: one}]", "ctx.sh": "echo one",
		"flows/b/flow.yaml": "pass_env: [B]\nsteps: [{log: one}]",
	}, "REIN_TRUST=")
	refusal := func(flow string) answer {
		return r.call(http.StatusUnprocessableEntity, "POST /api/runs", `{"flow": "`+flow+`"}`)
	}
	shown := refusal("a").has("untrusted.requests.*.what", "[context]").has("untrusted.requests.0.scripts", "[ctx.sh]")
	testkit.Write(t, r.dir, map[string]string{"ctx.sh": "echo two"})
	r.call(http.StatusOK, "POST /api/trust", yes(shown.at("untrusted.digest"))).has("granted", "1")
	r.call(http.StatusOK, "POST /api/trust", yes(refusal("a").at("untrusted.digest")))
	r.rehearse("a")
	refusal("b")

	r.call(http.StatusConflict, "POST /api/trust", yes("never shown"))
	list := r.get("/api/trust").has("trusted.*.what", "[context]").has("waiting.requests.*.what", "[pass_env]")
	r.call(http.StatusOK, "POST /api/trust", yes(list.at("waiting.digest")))
	r.rehearse("b")
	r.call(http.StatusOK, "POST /api/trust/revoke", "").has("waiting.requests.#", "2").has("everything", "false")
	refusal("b")
}

func TestAnAgentsServerTrustsNothingAndStartsNoStandingWork(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"flows/b/flow.yaml": "cron: '@daily'\npass_env: [B]\nsteps: [{log: one}]"}, "REIN_AGENT=1")
	r.call(http.StatusForbidden, "POST /api/trust", yes(r.get("/api/trust").at("waiting.digest")))
	r.call(http.StatusForbidden, "POST /api/trust/revoke", "")
	r.call(http.StatusForbidden, "POST /api/schedule/enable", `{"job": "b"}`)
	r.call(http.StatusForbidden, "POST /api/schedule/run", `{"job": "b"}`)
	r.call(http.StatusForbidden, "POST /api/work", `{"item": "1"}`)
}
