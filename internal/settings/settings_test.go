package settings_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rein/internal/flow"
	"rein/internal/settings"
	"rein/internal/testkit"
	"rein/internal/text/diag"
	"rein/internal/text/secret"
)

type files = map[string]string

// place makes the folders home, start and work.
func place(t *testing.T, tree files, environ ...string) (root string, options settings.Options) {
	t.Helper()
	root = testkit.Folder(t, tree)
	return root, settings.Options{Environ: slices.Concat([]string{"REIN_TRUST=1", "HOME=" + root + "/home"}, environ), StartDir: root + "/start", Workdir: "../work"}
}

func load(t *testing.T, options settings.Options) *settings.Settings {
	t.Helper()
	s, problems := settings.Load(options)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return s
}

func same(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheStrongestSourceWins(t *testing.T) {
	t.Parallel()
	root, options := place(t, files{
		"start/.env": "A=start\nB=start", "work/.env": "A=work\nB=work\nC=work",
		"start/rein.yaml":             "tiers: {low: start}\nproviders: {claude: {billing: api}}",
		"work/Rein.yml":               "tiers: {low: work, mid: work}\nprovider: openai",
		"home/.config/rein/rein.yaml": "tiers: {low: user, mid: user, high: user}\nprovider: {provider: fake, reply: x}\nproviders: {claude: {command: ~/claude}}",
	}, "A=environment")
	s := load(t, options)
	for name, want := range map[string][2]string{"A": {"environment", "the environment"}, "B": {"start", ".env"}, "C": {"work", root + "/work/.env"}, "D": {}} {
		value, origin := s.Lookup(name)
		same(t, want, [2]string{value, origin})
	}
	same(t, options.Environ[1:], s.Env)
	same(t, files{"low": "start", "mid": "work", "high": "user"}, s.Tiers)
	claude := s.Providers["claude"]
	same(t, []string{"openai", "", "api", root + "/home/claude"}, append([]string{s.Provider.Name, s.Provider.Reply, claude.Billing}, claude.Command...))
	same(t, 5, len(s.Files))

	options.NoProject, options.Environ = true, append(options.Environ, "REIN_PROVIDER=fake")
	s = load(t, options)
	same(t, []string{root + "/home/.config/rein/rein.yaml"}, s.Files)
	same(t, []string{"user", "fake", "x"}, []string{s.Tiers["low"], s.Provider.Name, s.Provider.Reply})
}

func TestEveryKey(t *testing.T) {
	t.Parallel()
	root, options := place(t, files{"work/rein.yaml": "\ufeff" + strings.ReplaceAll(`
providers:
  Local: {provider: openai, url: "http://localhost:1", tiers: {high: big}}
  command: {command: ./ask --fast, x-note: ignored}
mcp:
  files: {command: my server, args: [-v], env: {LEVEL: "${LEVEL:-3}"}}
  web: {url: "https://example.com", headers: {Authorization: "Bearer ${PASS}"}}
context: {command: [rank], arguments: {top: 5}}
media: {image: pics, price: 0.25, skills: skills, drivers: {pics: {model: m, url: u}}}
notify: https://example.com/hook/abcdef
allow: [~/cache, ../shared]
copy: .env
worktree: {setup: npm ci}
tools: {lint: [make, lint]}
daily_cap: $20
x-note: ignored
`, "\n", "\r\n"), "work/.env": "SOME_KEY=shadowed-value"}, "PASS=open-sesame", "SOME_KEY=")
	s := load(t, options)
	same(t, `["openai","big",["./ask","--fast"],`+
		`{"files":{"command":["my server","-v"],"env":{"LEVEL":"3"}},"web":{"url":"https://example.com","headers":{"Authorization":"Bearer open-sesame"}}},`+
		`"hotspots",{"top":5},"m","u","pics",["/work/skills"],0.25,`+
		`"https://example.com/hook/abcdef",["/home/cache","/shared"],[".env"],["sh","-c","npm ci"],{"lint":["make","lint"]},20]`,
		strings.ReplaceAll(flow.Format([]any{
			s.Providers["local"].Name, s.Providers["local"].Tiers["high"], s.Providers["command"].Command, s.MCP, s.Context.Tool, s.Context.Arguments,
			s.Media.Drivers["pics"].Model, s.Media.Drivers["pics"].URL, s.Media.Defaults["image"].Text, s.Media.Skills, s.Media.Price,
			s.Notify.Webhook, s.Allow, s.Copy, s.Setup, s.Tools, s.DailyCap,
		}), root, ""))
	for _, value := range []string{"open-sesame", "shadowed-value", s.Notify.Webhook} {
		if secret.NewRedactor(s.Secrets).String(value) == value {
			t.Errorf("%s is not redacted", value)
		}
	}
}

func TestMistakes(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"notfy: x":                            `1:1 unknown_key did you mean "notify"?`,
		"tiers: {hihg: x}":                    `1:9 unknown_key did you mean "high"?`,
		"providers: {cluade: {}}":             `1:13 unknown_provider did you mean "claude"?`,
		"providers: {local: {url: x}}":        "1:13 unknown_provider say which",
		"providers: {claude: {biling: api}}":  `1:22 unknown_key did you mean "billing"?`,
		"providers: {claude: {tier: {}}}":     `1:22 unknown_key did you mean "tiers"?`,
		"providers: {openai: {billing: api}}": "1:22 no_effect its options are url,",
		"{copy: [a], worktree: {copy: [b]}}":  "1:24 conflicting_keys",
		"mcp: {a: {}}":                        "1:7 bad_server",
		"mcp: {a: {command: x, env: {A: $B}}": "",
		"notify: {webhook: '${HOOK}'}":        "1:19 unset_variable",
		"notify: {webhook: example.com}":      "1:19",
		"context: {tool: x}":                  "1:1 missing_key",
		"daily_cap: lots":                     "1:12",
		"daily_cap: 0":                        "1:12",
		"allow: {a: b}":                       "1:8",
		"provider: [a]":                       "1:11",
		"- a":                                 "1:1",
	} {
		root, options := place(t, files{"start/rein.yaml": text})
		_, problems := settings.Load(options)
		if len(problems) != 1 {
			t.Errorf("%s: got %v", text, problems)
			continue
		}
		p := problems[0]
		if got := p.Pos.String() + " " + p.Kind + " " + p.Hint; !strings.HasPrefix(got, root+"/start/rein.yaml:"+want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestDotenv(t *testing.T) {
	t.Parallel()
	_, options := place(t, files{"work/.env/pyvenv.cfg": "", "start/.env": `# a comment
A=old
export A = a$HOME#b # why
B="two
lines \"q\"\n"
C='$x # y'
D= # nothing
just-a-secret
E="unclosed
F=x=y`})
	s, problems := settings.Load(options)
	for name, want := range (files{"A": "a$HOME#b", "B": "two\nlines \"q\"\n", "C": "$x # y", "D": "", "E": "", "F": "x=y"}) {
		got, _ := s.Lookup(name)
		same(t, want, got)
	}
	if text := problems.Error(); problems.Count(diag.Warning) != 2 || problems.HasErrors() || !strings.Contains(text, "line 8") || strings.Contains(text, "just-a") {
		t.Errorf("got %v", problems)
	}
}

func TestPrices(t *testing.T) {
	t.Parallel()
	const table = "models: {m: {input: 1, output: 1, cache_read: 1, cache_write_5m: 1, cache_write_1h: 1}}"
	tree := files{"start/a.yaml": table, "work/b.yaml": table}
	for _, c := range []struct{ file, text, want string }{
		{"start/other", "", "."},
		{"start/prices.yaml", table, "prices.yaml"},
		{"work/rein.yaml", "prices: b.yaml", "b.yaml"},
		{"start/.env", "PRICES=a.yaml", "a.yaml"},
	} {
		tree[c.file] = c.text
		_, options := place(t, tree)
		prices, err := load(t, options).Prices()
		if err != nil {
			t.Fatal(err)
		}
		same(t, c.want, filepath.Base(prices.Path))
		options.NoProject = true
		prices, _ = load(t, options).Prices()
		same(t, "", prices.Path)
	}
}

func TestHome(t *testing.T) {
	t.Parallel()
	for environ, want := range (files{
		"HOME=/h XDG_STATE_HOME=/x REIN_HOME=~/r": "/h/r",
		"HOME=/h XDG_STATE_HOME=/x":               "/x/rein",
		"HOME=/h XDG_STATE_HOME=relative":         "/h/.local/state/rein",
		"":                                        "",
	}) {
		if got, err := settings.Home(strings.Fields(environ)); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", environ, got, err)
		}
	}
}
