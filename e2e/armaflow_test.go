package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rein/internal/provider/modeltest"
	"rein/internal/testkit"
)

// armaSample says what a sample's run must show. Its agents answer "NAME said so".
type armaSample struct {
	order   string              // the stages in order, with + between steps that may run in any
	prompts map[string][]string // what each prompt holds, in order
	asks    bool                // it stops for an approval
}

func said(names ...string) (sections []string) {
	for _, name := range names {
		sections = append(sections, "── "+name+" ──\n"+name+" said so")
	}
	return sections
}

var armaSamples = map[string]armaSample{
	"pantry-count": {order: "fridge+shelves buyer approve log", asks: true, prompts: map[string][]string{
		"fridge": {"chilled — and note what's past"},
		"buyer":  slices.Concat([]string{"[assistant]\nI've asked for both"}, said("shelves", "fridge"), []string{"Draft one order"}),
	}},
	"menu-handoff": {order: "reviewer typesetter log log-2", prompts: map[string][]string{
		"reviewer": {"Compare menu.md", "The typesetter works from this", `"enum":["today","soon"]`}, "typesetter": {"── reviewer ──", `"urgency":"today"`},
	}},
	"label-pipe": {order: "reviewer lay-out printer", prompts: map[string][]string{
		"reviewer": {"Leave none out"}, "printer": {"[user]\nA table of allergens", "laid out: {", `"nuts":`},
	}},
	"shift-notes": {order: "early+late manager log", prompts: map[string][]string{
		"early":   {"[user]\nWho opened", "[assistant]\nI'll look", "early shift.\n\nName whoever left the 'proofer' on.", "you may use: /srv/rota"},
		"manager": append([]string{"tomorrow's notice"}, said("early", "late")...),
	}},

	// The rest are testkit.OutsideSamples.
	"sandbox-test": {order: "escape-artist log", prompts: map[string][]string{"escape-artist": {"the file '../notes.md'"}}},
	"code-audit": {order: "auditor log", prompts: map[string][]string{
		"auditor": {"actionable findings.\n\nUse spawn_worker", "the fix as actual code."},
	}},
	"code-audit-chain": {order: "bug-hunter perf-analyst synthesizer log", prompts: map[string][]string{
		"bug-hunter": {"this project's src/"}, "perf-analyst": said("bug-hunter"),
		"synthesizer": append([]string{"[user]\nYou will receive findings"}, said("bug-hunter", "perf-analyst")...),
	}},
	"code-audit-fake": {order: "bug-hunter+consistency-checker+dead-code+perf-analyst auditor log", prompts: map[string][]string{
		"auditor": append([]string{"[user]\nPerform a", "[assistant]\nI'll spawn 4"}, said("dead-code", "bug-hunter", "perf-analyst", "consistency-checker")...),
	}},
	"code-review-handoff": {order: "reviewer fixer log log-2", prompts: map[string][]string{
		"reviewer": {"Scan src/", "as a task brief", `"enum":["critical","high","medium","low"]`}, "fixer": {"── reviewer ──", `"priority":"critical"`},
	}},
	"code-review-pipeline": {order: "linter+security-scan+test-audit reviewer approve log", asks: true, prompts: map[string][]string{
		"reviewer": append([]string{"Review all findings"}, said("linter", "test-audit", "security-scan")...),
	}},
	"doc-pipeline-chain": {
		order:   "preflight log rescan log-2 deep-sweeper log-3 validator log-4 publisher log-5 log-6 log-7 log-8 log-9",
		prompts: map[string][]string{"deep-sweeper": {"LINE BY LINE — find"}},
	},
	"doc-review-pipe": {order: "reviewer format-doc-issues writer log", prompts: map[string][]string{
		"reviewer": {"Fill out every field carefully"}, "writer": {"[user]\nYou will receive a formatted report", "formatted: {", `"severity":"low"`},
	}},
	"incident-response": {order: "code-investigator+dependency-scanner+log-analyst incident-commander approve log", asks: true, prompts: map[string][]string{
		"incident-commander": slices.Concat([]string{"[assistant]\nI've dispatched 3"}, said("log-analyst", "code-investigator", "dependency-scanner"), []string{"reports are above"}),
	}},
	"orchestrator-swarm": {order: "bug-hunter+dead-code+perf-analyst synthesizer log", prompts: map[string][]string{
		"synthesizer": slices.Concat([]string{"[assistant]\nI've dispatched 3"}, said("dead-code", "bug-hunter", "perf-analyst"), []string{"reports are above"}),
	}},
	"test-all-features": {order: "code-checker+coordinator+file-scanner+perf-analyst+security-scan synthesizer log", prompts: map[string][]string{
		"coordinator": {"[user]\nYou are an expert", "[assistant]\nI'll spawn 4", "You are an orchestrator", "you may use: /home/user/project/armament"},
		"synthesizer": said("coordinator", "file-scanner", "code-checker", "perf-analyst", "security-scan"),
	}},
}

const layOut = "#!/bin/sh\necho \"laid out: $(cat)\"\n"

// armaDrawings are the samples whose JSON says something other than their text.
var armaDrawings = map[string]armaSample{
	"shift-notes": {order: "early+late manager log", prompts: map[string][]string{
		"early": {"[user]\nWho opened", "[assistant]\nI'll look", "Sum up the morning."}, "manager": said("early", "late"),
	}},
	"code-audit": {order: "auditor log", prompts: map[string][]string{"auditor": {"actionable findings."}}},
	"test-all-features": {order: "code-checker+coordinator+file-scanner+perf-analyst+security-scan coordinator-2 synthesizer log", prompts: map[string][]string{
		"coordinator-2": said("file-scanner", "code-checker", "perf-analyst", "security-scan"), "synthesizer": {"coordinator-2 said so"},
	}},
}

func TestEveryArmaFlowSampleRunsInBothForms(t *testing.T) {
	t.Parallel()
	for _, path := range testkit.Samples(t, "armaflow", "*", "*.armaflow*") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			name, file := filepath.Base(filepath.Dir(path)), filepath.Base(path)
			sample, isJSON := armaSamples[name], strings.HasSuffix(path, ".json")
			if other, differs := armaDrawings[name]; differs && isJSON {
				sample = other
			}
			p := newProject(t, map[string]string{
				".arma/flows/" + name + "/" + file:   testkit.Read(t, path),
				".arma/scripts/format-doc-issues.py": "#!/bin/sh\necho \"formatted: $(cat)\"\n",
				".arma/scripts/lay-out":              layOut,
				"replies.yaml":                       sample.replies(),
			})
			if brokenSamples[file] != "" {
				if refused := p.rein(1, "run", name, "--provider", "fake"); !strings.Contains(refused.Error+refused.stderr, "this /pipe has no script") {
					t.Errorf("it is refused with %+v", refused)
				}
				return
			}
			sample.run(t, p, name)
		})
	}
}

func (s armaSample) replies() string {
	var script strings.Builder
	for step := range strings.FieldsSeq(strings.ReplaceAll(s.order, "+", " ")) {
		if isAgent := !slices.Contains([]string{"log", "approve", "lay-out", "format-doc-issues"}, strings.TrimRight(step, "-0123456789")); isAgent && step != "reviewer" {
			fmt.Fprintf(&script, "%s: %[1]s said so\n", step)
		}
	}
	return script.String()
}

func (s armaSample) run(t *testing.T, p *project, name string) {
	var done report
	if args := []string{"run", name, "--replies", "replies.yaml"}; s.asks {
		p.rein(3, args...)
		done = p.rein(0, "approve", "last")
	} else {
		done = p.rein(0, args...)
	}
	var order []string
	for _, pass := range p.rein(0, "show", done.ID).Passes {
		if pass.Phase == "do" {
			order = append(order, pass.Path)
		}
	}
	var stages []string
	for stage := range strings.FieldsSeq(s.order) {
		n := min(strings.Count(stage, "+")+1, len(order))
		stages, order = append(stages, strings.Join(slices.Sorted(slices.Values(order[:n])), "+")), order[n:]
	}
	if got := strings.Join(append(stages, order...), " "); got != s.order {
		t.Errorf("the order was %s", got)
	}
	for step, texts := range s.prompts {
		files, _ := filepath.Glob(filepath.Join(done.Dir, "passes", "*[0-9]-"+step+".prompt.md"))
		if len(files) != 1 {
			t.Fatalf("%s has the prompts %v", step, files)
		}
		wantInOrder(t, testkit.Read(t, files[0]), texts...)
	}
}

const linkCheck = `/budget 2.50
/allow . no-such-folder
/parallel
  /spawn inner "List the broken links."
  /spawn outer "List the stale links."
/end
/spawn editor
  /complete --purpose "Goes into the weekly report"
    /field status enum(good,poor) required "The state of the docs"
    /field orders string[] required "What to mend"
/seed editor system "You keep the PURPLE handbook."
/seed editor user "Who mends links?"
/seed editor assistant "I do."
/collect inner outer -> editor
/msg editor "Make one work order."
/if $editor.status == poor
  /msg editor "Now add the index page."
  /pipe editor -> ./file-order
/endif
`

func TestAnArmaFlowWithSeedCollectAndASchemaRunsOnTheRealClaude(t *testing.T) {
	t.Parallel()
	server := modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
		switch prompt := r.Prompt(); {
		case strings.Contains(prompt, "Now add the index page."):
			return modeltest.Reply{Fields: map[string]any{"status_value": "poor", "orders": []string{"a.md", "index.md"}}}
		case strings.Contains(prompt, "Make one work order."):
			return modeltest.Reply{Fields: map[string]any{"status_value": "poor", "orders": []string{"a.md"}}}
		case strings.Contains(prompt, "broken"):
			return modeltest.Say("a.md is broken")
		default:
			return modeltest.Say("b.md is stale")
		}
	})
	p := newProject(t, map[string]string{"links.armaflow": linkCheck, "file-order": "#!/bin/sh\ncat > order.json\n"}).with(server.ClaudeEnv(t))

	done := p.rein(0, "run", "links.armaflow", "--provider", "claude")
	if order, _ := os.ReadFile(filepath.Join(p.dir, "order.json")); !strings.Contains(string(order), "index.md") {
		t.Errorf("the script was given %q", order)
	}
	if done.Spend.Calls != 4 || done.Spend.USD != server.Bill().USD {
		t.Errorf("rein counted %+v, and the server billed %s", done.Spend, server.Bill().USD)
	}
	requests := server.Requests()
	last := requests[len(requests)-1]
	wantInOrder(t, fmt.Sprint(last.Messages), "Who mends links?", "I do.", "── inner ──\na.md is broken", "── outer ──\nb.md is stale",
		"Make one work order.", "Goes into the weekly report", "Now add the index page.")
	wantInOrder(t, last.Body, "PURPLE")
}
