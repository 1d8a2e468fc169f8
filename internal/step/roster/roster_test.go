package roster_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"rein/internal/flow"
	"rein/internal/format/folder"
	"rein/internal/settings"
	"rein/internal/step/roster"
	"rein/internal/testkit"
)

func parse(t testing.TB, text string) *flow.Flow {
	t.Helper()
	f, problems := folder.Load(folder.Source{FS: fstest.MapFS{"flow.yaml": {Data: []byte(text)}}, Name: "main"}, folder.Options{})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return f
}

func configured(t *testing.T, text, environ string) *settings.Settings {
	t.Helper()
	s, problems := settings.Load(settings.Options{Environ: strings.Fields("REIN_TRUST=1 " + environ), StartDir: testkit.Folder(t, map[string]string{"rein.yaml": text})})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return s
}

func TestWhoAnswers(t *testing.T) {
	t.Parallel()
	const local = "providers: {local: {provider: openai, model: llama, tiers: {low: tiny}}}\ntiers: {high: top}\n"
	script := map[string][]flow.Reply{}
	for _, c := range []struct {
		flow, step, settings, environ string
		run                           roster.Options
		want                          string // name, model, asked and from
	}{
		{want: "claude   default"},
		{environ: "MODEL=m", want: "claude m m settings"},
		{flow: "tiers: {worker: low}", environ: "MODEL=m", want: "claude m low flow"},
		{flow: "tiers: {worker: low}", step: "model: high", want: "claude claude-opus-5-5 high step"},
		{step: "model: high", environ: "MODEL=m MODEL_HIGH=h", settings: local, want: "claude h high step"},
		{step: "model: high", settings: local, want: "claude top high step"},
		{flow: "provider: {model: own}", step: "model: high", settings: "provider: openai", want: "openai own own provider"},
		{flow: "provider: {model: own}", run: roster.Options{ModelFor: map[string]string{"worker": "x"}}, want: "claude x x run"},
		{run: roster.Options{ModelFor: map[string]string{"worker": "x", "a": "low"}}, want: "claude claude-haiku-5-5 low run"},
		{flow: "provider: {provider: openai, model: own}", step: "provider: anthropic", want: "anthropic   default"},
		{step: "provider: local, model: low", settings: local, want: "openai tiny low step"},
		{step: "provider: local, model: high", settings: local, want: "openai llama high step"},
		{environ: "REIN_PROVIDER=local", settings: local + "provider: fake", want: "openai llama llama settings"},
		{flow: "provider: cli", settings: "providers: {claude: {model: m}}", want: "claude m m settings"},
		{flow: "provider: {provider: cli, command: other}", want: "cli   default"},
		{step: "provider: {provider: openai, model: own}", run: roster.Options{Provider: "OpenAI"}, want: "openai own own provider"},
		{step: "provider: {provider: openai, model: own}", run: roster.Options{Provider: "claude"}, want: "claude   default"},
		{step: "provider: openai", run: roster.Options{Replies: script}, want: "fake   default"},
		{run: roster.Options{Replies: script, Provider: "claude"}, want: "leave out --provider"},
		{step: "provider: locl", settings: local, want: `no provider named "locl"`},
	} {
		f := parse(t, fmt.Sprintf("%s\nsteps: [{id: a, role: worker, ask: x, %s}]", c.flow, c.step))
		c.run.Settings = configured(t, c.settings, c.environ)
		choice, err := roster.New(c.run).For(f, f, f.Steps[0])
		got := strings.Join([]string{choice.Name, choice.Model, choice.Asked, choice.From}, " ")
		if err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func withSubflow(t *testing.T) *flow.Flow {
	t.Helper()
	root := parse(t, "provider: openai\nsteps: [{id: a, role: worker, ask: x}, {ask: x, provider: openai, model: low}, {id: cmd, run: ls}]")
	root.Subflows = map[string]*flow.Flow{"sub": parse(t, "steps: [{id: inner, ask: x}, {ask: x, provider: {provider: openai, url: 'http://localhost:1'}}]")}
	return root
}

func TestOneProviderForEachConfiguration(t *testing.T) {
	t.Parallel()
	root, r := withSubflow(t), roster.New(roster.Options{})
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			used, err := r.Used(root)
			named, _ := r.Named("openai")
			if err != nil || len(used) != 2 || used[0].Provider != named || used[1].Name != "openai" {
				t.Errorf("got %v, %v", used, err)
			}
		})
	}
	group.Wait()
}

func TestOptionsReachTheProvider(t *testing.T) {
	t.Parallel()
	r := roster.New(roster.Options{Settings: configured(t, "providers: {local: {provider: openai, url: 'http://localhost:1/v1'}}", "OPENAI_API_KEY=dummy")})
	p, err := r.Named("local")
	if err != nil {
		t.Fatal(err)
	}
	status, err := p.Ready(t.Context())
	if err != nil || !strings.Contains(status.Program, "localhost:1") || status.KeyOrigin != "OPENAI_API_KEY in the environment" {
		t.Errorf("got %+v, %v", status, err)
	}
	if names := strings.Join(r.Names(), " "); !strings.Contains(names, "local") || !strings.Contains(names, "claude") {
		t.Errorf("got %s", names)
	}
}

func TestParseModelFor(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]string{
		"worker=low, inner=my-model;a=high": `{"a":"high","inner":"my-model","worker":"low"}`,
		"wroker=low":                        `did you mean "worker"?`,
		"cmd=low":                           "no role or agent step",
		"a=low;a=high":                      "twice",
		"a=":                                "write ROLE=MODEL",
		"high":                              "write ROLE=MODEL",
	} {
		models, err := roster.ParseModelFor(strings.Split(values, ";"), withSubflow(t))
		if got := fmt.Sprint(flow.Format(models), err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", values, got, want)
		}
	}
}

func BenchmarkFor(b *testing.B) {
	f, r := parse(b, "steps: [{ask: x, model: low}]"), roster.New(roster.Options{})
	for b.Loop() {
		if _, err := r.For(f, f, f.Steps[0]); err != nil {
			b.Fatal(err)
		}
	}
}
