package e2e

import (
	"slices"
	"strings"
	"testing"

	"rein/internal/provider/modeltest"
	"rein/internal/testkit"
)

func TestAnACPProgramRunsAFlowThroughTheGateway(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	server := runsThenTells(t, "echo made | tee made.txt")
	p := newProject(t, map[string]string{
		"rein.yaml": "provider: {provider: acp, command: gemini --acp --skip-trust, vendor: google}",
		"flows/f/flow.yaml": `steps:
  - {id: make, ask: Make it., gates: [{gate: command, command: [grep, made, made.txt]}]}
  - {id: tell, ask: And again., continues: make}`,
	}).with(server.GeminiEnv(t))

	if p.rein(0, "doctor", "--provider", "acp"); len(server.Requests()) > 0 {
		t.Error("doctor called a model")
	}
	done := p.rein(0, "run", "f")
	if !strings.Contains(done.Result, "made") || done.Spend.USD != server.Bill().USD {
		t.Errorf("the run gave %q for %s; the server billed %s", done.Result, done.Spend.USD, server.Bill().USD)
	}
	last := server.Requests()[len(server.Requests())-1]
	if !slices.ContainsFunc(last.Messages, func(m modeltest.Message) bool { return m.Role == "assistant" }) || strings.Contains(last.Body, "another session") {
		t.Errorf("the second step did not continue the session: %q", last.Messages)
	}
	if first := p.rein(0, "show", done.ID).Passes[0]; first.HeldBy != "gateway" {
		t.Errorf("the record says %+v", first)
	}
	wantNoRecordOf(t, p, modeltest.Key)
}
