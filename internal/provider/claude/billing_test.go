package claude_test

import (
	"maps"
	"strconv"
	"strings"
	"testing"
	"time"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/provider/claude"
	"rein/internal/provider/modeltest"
	"rein/internal/provider/providertest"
	"rein/internal/testkit"
)

// keyless leaves claude with only the given files in its home folder.
func keyless(t *testing.T, rig *providertest.Rig, files map[string]string) *providertest.Rig {
	rig.Env = rig.Env.Without("ANTHROPIC_API_KEY")
	testkit.Write(t, rig.Env.Get("HOME"), files)
	return rig
}

func TestALoginIsLabelledByWhatPays(t *testing.T) {
	t.Parallel()
	const plan = `{"claudeAiOauth": {"accessToken": "dummy-login", "expiresAt": 4e12, "scopes": ["user:inference"], "subscriptionType": "max"}}`
	for billing, files := range map[string]map[string]string{
		"api":          {".claude.json": `{"primaryApiKey": "dummy-login"}`},
		"subscription": {".claude/.credentials.json": plan},
	} {
		rig := keyless(t, start(t, modeltest.Say("ok")), files)
		status, err := rig.Provider.Ready(t.Context())
		got := rig.Succeed(provider.Request{Model: providertest.NoModel})
		if last := rig.Last(); err != nil || status.Billing != billing || got.Billing != billing || last.Key() != "dummy-login" || last.Model != "claude-opus-5-5" {
			t.Errorf("want %s: %+v, %v; the step was on %q, and called %s with %q", billing, status, err, got.Billing, last.Model, last.Key())
		}
	}
}

func TestExtraUsageIsRealMoneyAndNeedsConsent(t *testing.T) {
	t.Parallel()
	reset := time.Now().Add(time.Hour).Truncate(time.Second)
	serveOn := func(billing string, replies ...modeltest.Reply) *providertest.Rig {
		for i := range replies {
			replies[i].Header = map[string]string{
				"anthropic-ratelimit-unified-status": "rejected", "anthropic-ratelimit-unified-representative-claim": "five_hour",
				"anthropic-ratelimit-unified-reset": strconv.FormatInt(reset.Unix(), 10), "anthropic-ratelimit-unified-overage-status": "allowed",
			}
		}
		return subscribed(serve(t, flow.Provider{Billing: billing}, modeltest.New(t, replies...)))
	}
	rig := serveOn("", modeltest.Bash("sleep 600"))
	if failure := rig.Fail(provider.Request{}, provider.UsageLimit, "billing: extra-usage"); !failure.ResetsAt.Equal(reset) {
		t.Errorf("it waits until %v", failure.ResetsAt)
	}
	rig.CheckBill()

	rig = serveOn("", modeltest.Say("paid for"))
	got := rig.Succeed(provider.Request{})
	if rig.Fail(provider.Request{}, provider.UsageLimit); got.Billing != "api" || len(rig.Server.Requests()) != 1 {
		t.Errorf("the last answer was on %q, and there were %d requests", got.Billing, len(rig.Server.Requests()))
	}

	got = serveOn("extra-usage", modeltest.Bash("true"), modeltest.Say("done")).Succeed(provider.Request{})
	if got.Billing != "api" || !strings.Contains(got.Progress, "extra usage") {
		t.Errorf("with consent: %+v", got)
	}
}

func TestAGatewaysTokenInTheUsersSettingsIsUsed(t *testing.T) {
	t.Parallel()
	rig := acting(t, modeltest.Bash("env > seen"))
	rig.Env = rig.Env.Without("ANTHROPIC_BASE_URL")
	keyless(t, rig, map[string]string{".claude/settings.json": `{"env": {"ANTHROPIC_AUTH_TOKEN": "the-gateways-token",
		"ANTHROPIC_BASE_URL": "` + rig.Server.URL + `", "ANTHROPIC_DEFAULT_OPUS_MODEL": "anthropic/claude-opus-4.8"}}`})
	status, err := rig.Provider.Ready(t.Context())
	if err != nil || status.Hold != provider.HeldByGateway || !strings.HasSuffix(status.KeyOrigin, "settings.json") {
		t.Fatalf("got %+v, %v", status, err)
	}
	rig.Succeed(provider.Request{Model: providertest.NoModel})
	if last := rig.Last(); last.Key() != "the-gateways-token" || last.Model != "anthropic/claude-opus-4.8" ||
		strings.Contains(testkit.Read(t, rig.Dir, "seen"), "the-gateways-token") {
		t.Errorf("%s was called with %q, and a command saw\n%s", last.Model, last.Key(), testkit.Read(t, rig.Dir, "seen"))
	}
	rig.CheckBill()
	rig.Env = rig.Env.With("ANTHROPIC_API_KEY", modeltest.Key)
	if status, _ := rig.Provider.Ready(t.Context()); status.KeyOrigin != "ANTHROPIC_API_KEY in the environment" {
		t.Errorf("the file won over the environment: %+v", status)
	}
}

func TestWhatCannotBeUsedOfTheUsersSettingsIsNamed(t *testing.T) {
	t.Parallel()
	for says, settings := range map[string]string{
		"apiKeyHelper":            `{"apiKeyHelper": "touch ~/ran; echo key"}`,
		"CLAUDE_CODE_USE_FOUNDRY": `{"env": {"CLAUDE_CODE_USE_FOUNDRY": "1"}}`,
	} {
		rig := keyless(t, acting(t), map[string]string{".claude/settings.json": settings})
		rig.Fail(provider.Request{}, provider.Fatal, says, ".claude/settings.json")
		providertest.CheckFiles(t, rig.Env.Get("HOME"), map[string]bool{"ran": false})
	}
}

func TestEveryResellerIsWatchedAndBilled(t *testing.T) {
	t.Parallel()
	for name, address := range map[string]string{"ANTHROPIC_AWS": "AWS", "ANTHROPIC_GOOGLE_CLOUD": "GOOGLE_CLOUD", "MANTLE": "BEDROCK_MANTLE"} {
		rig := start(t, modeltest.Say("ok"))
		rig.Env = append(rig.Env, "CLAUDE_CODE_USE_"+name+"=1", "CLAUDE_CODE_SKIP_"+name+"_AUTH=1", "ANTHROPIC_"+address+"_BASE_URL="+rig.Server.URL,
			"AWS_REGION=us-east-1", "ANTHROPIC_AWS_WORKSPACE_ID=w", "AWS_EC2_METADATA_DISABLED=true", "METADATA_SERVER_DETECTION=none")
		if got := rig.Succeed(provider.Request{}); got.Hold != provider.Watched || got.Billing != "api" {
			t.Errorf("%s: got %+v", name, got)
		}
		rig.CheckBill()
	}
}

func TestAProgramThatGoesRoundTheGatewayIsStoppedAndCharged(t *testing.T) {
	t.Parallel()
	server := modeltest.New(t, modeltest.Bash("sleep 600"))
	rig := serve(t, flow.Provider{Command: providertest.Wrapped(t, "claude", "ANTHROPIC_BASE_URL="+server.URL+` exec "$0" "$@"`)}, server)
	if rig.Fail(provider.Request{}, provider.Fatal, "without going through"); len(server.Requests()) != 1 {
		t.Errorf("it made %d calls", len(server.Requests()))
	}
	rig.CheckBill()
}

func TestAContinuedConversationKeepsItsModel(t *testing.T) {
	t.Parallel()
	rig := start(t, modeltest.Say("ok"))
	first := rig.Succeed(provider.Request{Model: "haiku"})
	if rig.Succeed(provider.Request{Model: providertest.NoModel, Continue: first.Conversation}); rig.Last().Model != "claude-haiku-5-5" {
		t.Errorf("it went on with %s", rig.Last().Model)
	}
}

func TestClaudesOwnChoicesHaveAPrice(t *testing.T) {
	t.Parallel()
	rig := serve(t, flow.Provider{Command: providertest.Wrapped(t, "claude", providertest.WithoutModel)}, modeltest.New(t, modeltest.Say("ok")))
	rig.Succeed(provider.Request{})
	subscribed(rig).Succeed(provider.Request{})
	rig.CheckBill()
}

func TestNoModelAndAnAliasAreGivenAnId(t *testing.T) {
	t.Parallel()
	const vertex, pins = "CLAUDE_CODE_USE_VERTEX=1 ", "ANTHROPIC_DEFAULT_SONNET_MODEL=my-sonnet ANTHROPIC_DEFAULT_OPUS_MODEL=my-opus"
	for _, c := range []struct{ env, asked, want string }{
		{"", providertest.NoModel, "claude-opus-5-5"},
		{"CLAUDE_CODE_OAUTH_TOKEN=x", providertest.NoModel, "claude-sonnet-5-5"},
		{"ANTHROPIC_MODEL=haiku", providertest.NoModel, "claude-haiku-5-5"},
		{"", "Sonnet[1m]", "claude-sonnet-5-5[1m]"},
		{"", "claude-opus-5-6", "claude-opus-5-6"},
		{vertex, providertest.NoModel, "claude-opus-5-5"},
		{vertex, "sonnet", "claude-sonnet-4-5"},
		{vertex + "ANTHROPIC_DEFAULT_SONNET_MODEL=my-sonnet", providertest.NoModel, "my-sonnet"},
		{vertex + pins, providertest.NoModel, "my-opus"},
		{"CLAUDE_CODE_USE_FOUNDRY=1 " + pins, providertest.NoModel, "my-sonnet"},
	} {
		rig := standIn(t, current, success)
		rig.Env = append(rig.Env, strings.Fields(c.env)...)
		if argv := strings.Join(rig.Succeed(provider.Request{Model: c.asked}).Argv, " ") + " "; !strings.Contains(argv, " --model "+c.want+" ") {
			t.Errorf("%+v: got %s", c, argv)
		}
	}
}

func TestTiersFollowThePinsOnlyOnAReseller(t *testing.T) {
	t.Parallel()
	for pays, mid := range map[string]string{"CLAUDE_CODE_USE_BEDROCK=1": "arn:mine", "ANTHROPIC_API_KEY=x": "claude-sonnet-5-5"} {
		home := testkit.Folder(t, map[string]string{".claude/settings.json": `{"env": {"ANTHROPIC_DEFAULT_SONNET_MODEL": "arn:mine"}}`})
		want := provider.ClaudeTiers()
		want["mid"] = mid
		rig := providertest.NewRig(t, claude.New, flow.Provider{}, nil, []string{pays, "HOME=" + home})
		if got := rig.Provider.Capabilities().Tiers; !maps.Equal(got, want) {
			t.Errorf("with %s: %v", pays, got)
		}
	}
}

func TestAnEventOfANewKindIsNoted(t *testing.T) {
	t.Parallel()
	got := standIn(t, current, `echo '{"type":"novel"}'; echo '{"type":"system","subtype":"other"}'; `+success).Succeed(provider.Request{})
	if strings.Join(got.UnknownEvents, " ") != "novel other" {
		t.Errorf("got %q", got.UnknownEvents)
	}
}
