// Package fuzz feeds one text to each of the small parsers. None may panic or hang,
// and what one reads must survive being written back. The large parsers have targets of their own.
package fuzz

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rein/internal/flow"
	"rein/internal/flow/timetable"
	"rein/internal/format/flw"
	"rein/internal/format/folder"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/wire"
	"rein/internal/provider/wire/anthropic"
	"rein/internal/provider/wire/gemini"
	"rein/internal/provider/wire/openai"
	"rein/internal/provider/wire/sse"
	"rein/internal/settings"
	"rein/internal/step/gate"
	"rein/internal/step/risk"
	"rein/internal/team/recipe"
	"rein/internal/testkit"
	"rein/internal/text/frontmatter"
	"rein/internal/text/jsonnode"
	"rein/internal/text/markdown"
	"rein/internal/text/textfile"
	"rein/internal/work/contract"
	"rein/internal/work/memory"
)

var seeds = []string{
	"// note\n{a: 'b', list: [1, 0x2, .5,], \"c\": {d: null}}",
	"---\nid: baker\nkind: agent\ncronJobs: [{id: a, schedule: '0 9 * * 1', message: hi}]\nfiles: [{path: A.md, template: a}]\ntemplates: {a: '{{agentId}}'}\n---\n# Baker\n",
	"---\nstatus: todo\n---\n## Context\nWhy.\n## Implementation Steps\n1. Do.\n## Files\n- `a.go`\n## Verify\n```sh\ngo test ./... \\\n -v\n```\n## Done Condition\nTests pass.\n\n**Depends on:** task-01\n",
	"## Reviewer Report — work-item-001\nCritic: pass\nVerifier: 0\nDebugger: none\nLifecycle: synchronized\nMemory: proposal\nRecommendation: accepted\nRoute: none\n\n### Memory Proposal\n- Action: add\n- Fact: It is so\n",
	"## Facts\n- It uses Go (evidence: go.mod)\n## Decisions\n## Lessons\n* It does not use Go\n",
	"event: a\r\ndata: {\"x\": 1}\r\n\r\n: comment\ndata: b\n\n",
	"**VERDICT: redo.**\n\nSee {\"risk\": \"low\"} in src/a.go: 0.9",
	"CRON_TZ=UTC 30 2 * * 5-7",
	"30 2 */2 * fri-7/2",
	"X-Key: Bearer a, b: c\nd",
	"$1.50e2",
	`(?P<a>[^\U0001F600[]{,3}+)(?P=a)\Z`,
	`{"type": "message_delta", "choices": [{"delta": {"content": "a"}}], "usage": {"output_tokens": 3}, "error": {"message": "b"}}`,
	"\xff\xfea\x00\r\x00\n\x00",
}

func FuzzSmallParsers(f *testing.F) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		readAsReply(data)
		file, err := textfile.Decode("file", data)
		if err != nil {
			return
		}
		text := file.Text
		saved, err := file.Encode(text)
		if again, _ := textfile.Decode("file", saved); err != nil || again == nil || again.Text != text {
			t.Errorf("%q reads differently once it is saved as %q: %v", data, saved, err)
		}
		if _, rest := gate.ReadVerdict(text); rest < 0 || rest > len(text) {
			t.Errorf("the verdict of %q ends at %d", text, rest)
		}
		if fields, err := flow.ParseFields([]flow.Field{{Name: "risk", Type: flow.FieldText}}, text); err == nil {
			if _, isText := fields["risk"].(string); !isText {
				t.Errorf("%q gave the fields %v", text, fields)
			}
		}
		if money, err := meter.ParseMoney(text); err == nil {
			if again, _ := meter.ParseMoney(money.Decimal()); again != money {
				t.Errorf("%q is written as %s", text, money.Decimal())
			}
		}
		judge(t, text)
		edit(t, text)
		_, _ = contract.ParseReport(text, "work-item-001")
		_, _ = contract.ParseTerms(text, 1)
		schedule(t, text)
		divide(t, text)
		headers, sendable := provider.ParseHeaders(provider.GeminiHeaders, text)
		if provider.HeaderSecrets(headers); sendable && strings.ContainsAny(fmt.Sprint(headers), "\r\n\x00") {
			t.Errorf("%q would send the headers %q", text, headers)
		}
		recipe.Parse("file", text)
		contract.ParseTask("task-02.md", text, "work-item-001", func(string) bool { return true })
		memory.Parse(text, "")
		risk.ParseRanking(text).Hot(text, 0)
	})
}

// schedule takes text for a cron line, on the eve of a clock change.
func schedule(t *testing.T, text string) {
	table, err := timetable.New([]timetable.Line{{Cron: text, Timezone: "Europe/Berlin"}}, time.UTC)
	now := time.Date(2027, 3, 27, 23, 0, 0, 0, time.UTC)
	if err == nil && !table.Next(now).After(now) {
		t.Errorf("%q is next due at %v", text, table.Next(now))
	}
}

// divide takes text for Markdown, and for the code in a block.
func divide(t *testing.T, text string) {
	if s := markdown.SplitFrontMatter(text); s.Opening+s.YAML+s.Closing+s.Body != text {
		t.Errorf("%q is cut into %q", text, s)
	}
	markdown.Heading(markdown.Unfenced(text))
	parts, unclosed := markdown.Parts(strings.Split(markdown.Around("", text), "\n"))
	if unclosed >= 0 || slices.Index(parts, markdown.Closing) != len(parts)-1 {
		t.Errorf("%q breaks out of its block", text)
	}
}

// edit sets a key in a user's file. It may be refused, but must otherwise read back.
func edit(t *testing.T, text string) {
	if config, err := jsonnode.Open("file", text); err == nil {
		if config.Set("new", "c", "key"); config.Err == nil {
			if again, err := jsonnode.Open("file", config.Text); err != nil || again.String("c", "key") != "new" {
				t.Errorf("%q became %q: %v", text, config.Text, err)
			}
		}
	}
	if page, err := frontmatter.Parse("file", text); err == nil {
		if edited, err := page.With(frontmatter.Field{Key: "status", Value: "new"}); err == nil {
			if again, err := frontmatter.Parse("file", edited); err != nil || again.Text("status") != "new" || again.Body != page.Body {
				t.Errorf("%q became %q: %v", text, edited, err)
			}
		}
	}
}

// readAsReply takes data for what a vendor sends.
func readAsReply(data []byte) {
	for range sse.Events(bytes.NewReader(data)) { //nolint:revive // reading them is the test
	}
	for _, decode := range []wire.Decoder{anthropic.Decode, gemini.Decode, openai.DecodeChat, openai.DecodeResponses} {
		_, _ = decode(&wire.Tally{}, data)
	}
	wire.ParseFailure(data)
}

// judge takes text for a gate's pattern, for a promise, and for the result that promises are about.
func judge(t *testing.T, text string) {
	_, _ = gate.CompilePattern(text)
	gate.Overreach(strings.NewReader(text), nil)
	result := &gate.Subject{Text: func() (string, error) { return text, nil }}
	for _, promise := range []string{text, "Facts is at most 2 lines", "no file appears in two lists", "every line names a file"} {
		if kept := gate.Keep(t.Context(), flow.Invariant{Text: promise}, result); kept.Status != gate.Kept && kept.Detail == "" {
			t.Errorf("%q is %s on %q, with no reason", promise, kept.Status, text)
		}
	}
}

// FuzzFiles is for the parsers that take a path.
func FuzzFiles(f *testing.F) {
	for _, seed := range []string{
		"# keys\nexport A='b c'\nB=\"d\\n\" # note\n",
		"provider: fake\ntiers: {low: x}\ntools: {a: ./b}\nmcp: {s: {command: [a]}}\n",
		"worker: [{say: {a: 1}, usage: {input_tokens: 3}, delay: 1d2h}, {error: 529}]\n",
		`{"agents": {"a": {"aliases": ["b"], "input_slots": {"1": "source_agent_1"}, "config_schema": {"c": {"d": "str"}}}}}`,
		`<coverage line-rate="1"><packages><package><classes><class filename="a"><lines><line number="1" hits="2"/></lines></class></classes></package></packages></coverage>`,
	} {
		f.Add(seed)
	}
	dir := testkit.Folder(f, map[string]string{"project.yml": "coverage: {overall: 50}"})
	f.Fuzz(func(t *testing.T, text string) {
		testkit.Write(t, dir, map[string]string{".env": text, "rein.yaml": text, "file": text})
		path := filepath.Join(dir, "file")
		_, ofSettings := settings.Load(settings.Options{Environ: []string{"HOME=" + dir}, StartDir: dir})
		_, ofReplies := folder.LoadReplies(path)
		_, ofCatalog := flw.LoadCatalog(path)
		for _, problem := range slices.Concat(ofSettings, ofReplies, ofCatalog) {
			if problem.Kind == "" || problem.Message == "" {
				t.Errorf("%#v has no kind or no cause", problem)
			}
		}
		_, _ = meter.LoadPrices(path)
		if result := gate.Judge(t.Context(), flow.Gate{Name: "coverage", Report: "file"}, &gate.Subject{Dir: dir}); result.Status == gate.Broken {
			t.Errorf("a report broke the gate: %s", result.Detail)
		}
	})
}
