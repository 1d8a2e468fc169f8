package providertest

import (
	"maps"
	"strings"
	"testing"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/provider/modeltest"
	"rein/internal/testkit"
)

// The tests in this file catch what a new version of a program may change without a word.

// Wrapped is the command of a pinned program behind a line of shell, in which "$0" is that program.
func Wrapped(t *testing.T, name, script string) []string {
	return []string{"sh", "-c", `[ "$1" != --version ] || exec "$0" "$1"; ` + script, testkit.Agent(t, name)}
}

// WithoutModel is a script for Wrapped that leaves the model to the program.
const WithoutModel = `for word; do shift; [ "$word" = --model ] || [ "$last" = --model ] || set -- "$@" "$word"; last=$word; done; exec "$0" "$@"`

func (a Agent) keepsItsModels(t *testing.T) {
	rig := a.Start(t, modeltest.Say("ok"))
	models := map[string]string{NoModel: a.UsualModel}
	if !testing.Short() {
		for model := range maps.Values(rig.Provider.Capabilities().Tiers) {
			models[model] = model
		}
	}
	for asked, want := range models {
		if rig.Succeed(provider.Request{Model: asked}); rig.Last().Model != want {
			t.Errorf("asked for %s, it called %s", asked, rig.Last().Model)
		}
	}
	rig.CheckBill()
}

// The other tests show that the program starts with rein's flags. That proves nothing if it passes over unknown ones.
func (a Agent) hasLostNoFlag(t *testing.T) {
	testkit.Long(t)
	with := func(flags ...string) *Rig {
		script := `first=$1; shift; exec "$0" "$first" ` + strings.Join(flags, " ") + ` "$@"`
		if a.Strict == nil {
			script = `exec "$0" "$@" ` + strings.Join(flags, " ")
		}
		return a.Serve(t, flow.Provider{Command: Wrapped(t, a.Name, script)}, modeltest.New(t, modeltest.Say("ok")))
	}
	if rig := with("--unheard-of"); rig.Ask(provider.Request{}).Err == nil || len(rig.Server.Requests()) > 0 {
		t.Error("the program passes over a flag that it does not know")
	}
	if a.Strict != nil {
		rig := with(a.Strict...)
		testkit.Write(t, rig.Dir, map[string]string{"server": mcpServer})
		servers := map[string]provider.Server{"notes": {Command: []string{rig.Dir + "/server"}}}
		rig.Succeed(provider.Request{Effort: "low", MCP: servers})
	}
}
