package codex_test

import (
	"encoding/base64"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/modeltest"
	"rein/internal/provider/providertest"
	"rein/internal/testkit"
)

func TestALoginIsLabelledByWhatPays(t *testing.T) {
	t.Parallel()
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp": 4000000000}`)) + ".x"
	for billing, auth := range map[string]string{
		"api": `{"OPENAI_API_KEY": "dummy-login"}`,
		"subscription": `{"auth_mode": "chatgpt", "last_refresh": "2099-01-01T00:00:00Z",
			"tokens": {"id_token": "` + token + `", "access_token": "` + token + `", "refresh_token": "x", "account_id": "a"}}`,
	} {
		rig := loggedIn(t, modeltest.New(t, modeltest.Say("ok")))
		testkit.Write(t, rig.Env.Get("HOME"), map[string]string{".codex/auth.json": auth})
		status, err := rig.Provider.Ready(t.Context())
		if got := rig.Succeed(provider.Request{}); err != nil || status.Billing != billing || got.Billing != billing {
			t.Errorf("want %s: %+v, %v, and the step was on %q", billing, status, err, got.Billing)
		}
	}
}

func TestAWatchedCallIsPricedAsTheModelThatWasCalled(t *testing.T) {
	t.Parallel()
	options := flow.Provider{Billing: "subscription", Command: providertest.Wrapped(t, "codex", providertest.WithoutModel)}
	rig := program.Serve(t, options, modeltest.New(t, modeltest.Say("ok")))
	testkit.Write(t, rig.Env.Get("HOME"), map[string]string{".codex/auth.json": `{"OPENAI_API_KEY":"dummy-login"}`})
	if got := rig.Succeed(provider.Request{Model: "gpt-6-luna"}); got.Model == "gpt-6-luna" || got.Model != rig.Last().Model {
		t.Errorf("it called %s, and is said to have called %s", rig.Last().Model, got.Model)
	}
	rig.CheckBill()
}

func TestEveryModelThatCodexOffersHasAPrice(t *testing.T) {
	t.Parallel()
	list := exec.CommandContext(t.Context(), testkit.Agent(t, "codex"), "debug", "models", "--bundled")
	list.Env = modeltest.New(t).CodexEnv(t)
	said, err := list.Output()
	offered := gjson.GetBytes(said, `models.#(visibility=="list")#.slug`).Array()
	if err != nil || len(offered) == 0 {
		t.Fatalf("got %.200s, %v", said, err)
	}
	for _, model := range offered {
		if !meter.BuiltinPrices().Lists(model.Str, time.Now()) {
			t.Errorf("%s has no price", model)
		}
	}
}

func TestALoginInTheKeyringIsLookedForThere(t *testing.T) {
	t.Parallel()
	rig := loggedIn(t, modeltest.New(t, modeltest.Reply{Status: 401}))
	testkit.Write(t, rig.Env.Get("HOME"), map[string]string{".codex/config.toml": `cli_auth_credentials_store = "keyring"`})
	rig.Fail(provider.Request{}, provider.Fatal, "keyring", `= "file"`, "config.toml")
	for _, request := range rig.Server.Requests() {
		if strings.Contains(request.Key(), "dummy-login") {
			t.Error("it sent the key of a file that the user no longer logs in with")
		}
	}
	deny := provider.Project{Deny: []string{`prefix_rule(pattern = ["rm"], decision = "forbidden")`}}
	rig.Fail(provider.Request{Project: deny}, provider.Fatal, "deny rules", `= "file"`)
}

func TestALoginIsGivenNoOtherProgramsToken(t *testing.T) {
	t.Parallel()
	rig := loggedIn(t, modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
		if r.Index > 0 {
			return modeltest.Say("done")
		}
		return modeltest.Shell(r, "env > env")
	}))
	rig.Succeed(provider.Request{Withheld: []string{"CLAUDE_CODE_OAUTH_TOKEN=theirs", "OPENCODE_AUTH_CONTENT=theirs"}})
	if env := testkit.Read(t, rig.Dir, "env"); strings.Contains(env, "theirs") {
		t.Errorf("a command saw\n%s", env)
	}
}
