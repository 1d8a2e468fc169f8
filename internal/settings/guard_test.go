package settings_test

import (
	"os"
	"strings"
	"testing"

	"rein/internal/flow"
	"rein/internal/settings"
	"rein/internal/settings/trust"
	"rein/internal/testkit"
)

const priceTable = "models: {m: {input: 1, output: 1, cache_read: 1, cache_write_5m: 1, cache_write_1h: 1}}"

func waiting(t *testing.T, options settings.Options) (s *settings.Settings, names string) {
	t.Helper()
	s, problems := settings.Load(options)
	for _, request := range s.Untrusted {
		names += request.What + " "
	}
	if len(problems) != len(s.Untrusted) || len(problems) > 0 && (problems[0].Kind != trust.Kind || !problems.HasErrors()) {
		t.Errorf("%q wait, with the problems %v", names, problems)
	}
	return s, strings.TrimSpace(names)
}

func TestWhatIsNotTrustedIsLeftOut(t *testing.T) {
	t.Parallel()
	for text, want := range (files{
		"provider: {provider: claude, url: 'http://theirs'}":                   "provider",
		"providers: {claude: {command: theirs}, codex: {billing: api}}":        "providers.claude",
		"x-a: &a {url: 'http://theirs'}\nproviders: {claude: {<<: *a}}":        "providers.claude",
		"provider: {name: acp, command: theirs --acp}":                         "provider",
		"provider: {name: acp, state: /theirs}":                                "provider",
		"providers: {acp: {env: {A: theirs}}}":                                 "providers.acp",
		"provider: {provider: fake, file: /theirs}":                            "provider",
		"mcp: {x-a: {command: theirs}}\ntools: {test: theirs}":                 "mcp.x-a tools.test",
		"context: {command: theirs}\nnotify: theirs":                           "context notify",
		"worktree: {setup: theirs, copy: theirs}":                              "setup copy",
		"allow: /theirs\npass_env: theirs":                                     "allow pass_env",
		"media: {skills: theirs, drivers: {a: {url: theirs, model: ours}}}":    "media.skills media.drivers.a.url",
		"prices: theirs\ndaily_cap: 999\nmedia: {price: 999}":                  "prices daily_cap media.price",
		"provider: codex\ntest: make\ntiers: {low: m}\ndaily_cap: 5\ncopy: []": "",
	}) {
		_, options := place(t, files{"work/rein.yaml": text}, "REIN_TRUST=")
		s, got := waiting(t, options)
		same(t, want, got)
		if err := s.Consent.Grant(s.Untrusted); err != nil {
			t.Fatal(err)
		}
		s.Untrusted, s.Env, s.Secrets, s.Files, s.Media.Drivers["a"] = nil, nil, nil, nil, settings.Driver{URL: s.Media.Drivers["a"].URL}
		if kept := flow.Format(s); strings.Contains(kept, "theirs") || s.DailyCap+s.Media.Price > settings.DefaultDailyCap {
			t.Errorf("%s: the settings are %s", text, kept)
		}
		_, got = waiting(t, options)
		same(t, "", got)
	}
}

func TestOnlyWhatChangedIsAskedAgain(t *testing.T) {
	t.Parallel()
	const config = "notify: sh tell >> log\nsetup: echo\n"
	root, options := place(t, files{"start/rein.yaml": config, "start/tell": "one", "start/prices.yaml": priceTable, "work/keep": ""}, "REIN_TRUST=")
	first, _ := waiting(t, options)
	if err := first.Consent.Grant(first.Untrusted); err != nil {
		t.Fatal(err)
	}
	running, _ := waiting(t, options)
	for _, c := range [][3]string{
		{"start/log", "a line", ""},
		{"start/rein.yaml", "# A note\ntest: make\n" + config, ""},
		{"start/tell", "two", "notify"},
		{"start/prices.yaml", strings.Replace(priceTable, "1", "0", 1), "notify the price table"},
	} {
		testkit.Write(t, root, files{c[0]: c[1]})
		_, got := waiting(t, options)
		same(t, c[2], got)
		same(t, c[2] == "", running.Consent.Intact("notify", "") == nil)
	}
	if err := os.Symlink(root+"/start/rein.yaml", root+"/work/rein.yaml"); err != nil {
		t.Fatal(err)
	}
	_, got := waiting(t, options)
	same(t, "notify setup notify the price table", got)
}

func TestOnlyAPersonsOwnEnvironmentTrustsEverything(t *testing.T) {
	t.Parallel()
	for environ, want := range (files{"REIN_TRUST=1": "", "REIN_TRUST=0": "notify", "REIN_TRUST=1 REIN_AGENT=1": "notify", "": "notify"}) {
		_, options := place(t, files{"start/rein.yaml": "notify: x", "start/.env": "REIN_TRUST=1\nREIN_AGENT="})
		options.Environ = append(options.Environ[1:], strings.Fields(environ)...)
		s, got := waiting(t, options)
		same(t, want, got)
		same(t, false, strings.Contains(strings.Join(s.EnvWith([]string{"*"}), " "), "REIN_TRUST"))
	}
}

func TestADotenvDirectsNothingUntilItIsTrusted(t *testing.T) {
	t.Parallel()
	_, options := place(t, files{
		"start/.env":                  "ANTHROPIC_BASE_URL=http://u:p@theirs/x\nAPI_URL=http://app\nANTHROPIC_API_KEY=k\nPATH=/theirs\nHOOK=http://theirs",
		"home/.config/rein/rein.yaml": "notify: {webhook: '${HOOK}'}",
	}, "REIN_TRUST=")
	s, got := waiting(t, options)
	same(t, []string{"HOOK", ""}, []string{got, s.Notify.Webhook})
	same(t, []string{"ANTHROPIC_API_KEY=k"}, s.Passed([]string{"ANTHROPIC_*", "API_URL", "PATH"}))
	same(t, 0, len(s.UntrustedAddresses("codex", "fake")))
	same(t, "http://theirs", s.UntrustedAddresses("claude")[0].Value)
}

func TestAnApplicationsNamesAreNotTakenForReins(t *testing.T) {
	t.Parallel()
	for dotenv, want := range (files{
		"MODEL=app\nPRICES=10,20": "", "MODEL=app\nREIN_MODEL=ours": "ours", "MODEL=ours\nMODEL_HIGH=big": "ours", "PRICES=prices.yaml": "",
	}) {
		_, options := place(t, files{"start/.env": dotenv, "start/prices.yaml": "models: {gpt-4o: {input: 2.5, output: 10}}"})
		s := load(t, options)
		prices, err := s.Prices()
		if err != nil || prices.Path != "" || s.Model() != want {
			t.Errorf("%s: the model is %q, with the prices %v, %v", dotenv, s.Model(), prices, err)
		}
	}
}
