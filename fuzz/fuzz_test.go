// Package fuzz feeds one text to each of the small parsers. None may panic or hang,
// and what one reads must survive being written back. The large parsers have targets of their own.
package fuzz

import (
	"bytes"
	"strings"
	"testing"

	"rein/internal/flow"
	"rein/internal/gate"
	"rein/internal/risk"
	"rein/internal/schedule/timetable"
	"rein/internal/team/json5"
	"rein/internal/team/recipe"
	"rein/internal/textfile"
	"rein/internal/wire/sse"
	"rein/internal/work/contract"
	"rein/internal/work/frontmatter"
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
	"\xff\xfea\x00\r\x00\n\x00",
}

func FuzzSmallParsers(f *testing.F) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for range sse.Events(bytes.NewReader(data)) { //nolint:revive // reading them is the test
		}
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
		_, _ = json5.Open("file", text)
		_, _ = frontmatter.Parse("file", text)
		_, _ = contract.ParseReport(text, "work-item-001")
		_, _ = contract.ParseTerms(text, 1)
		_ = timetable.Check(strings.TrimSpace(text))
		recipe.Parse("file", text)
		contract.ParseTask("task-02.md", text, "work-item-001", func(string) bool { return true })
		memory.Parse(text, "")
		risk.ParseRanking(text).Hot(text, 0)
	})
}
