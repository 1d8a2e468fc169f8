package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rein/internal/testkit"
)

const (
	workflowsDir = "shared-context/workflows/"
	specialsLog  = "shared-context/SPECIALS.md"
	postLog      = "shared-context/marketing/POST_LOG.md"
)

// sampleProject holds a sample, with stand-ins for all that the samples call.
func sampleProject(t *testing.T, name, sample string) *project {
	t.Helper()
	p := newProject(t, map[string]string{
		"workspace-social-team/" + workflowsDir + "publish.json": `{"id": "social-media-publish", "nodes": [{"id": "post", "type": "tool",
			"config": {"tool": "marketing.post_all", "args": {"caption": "{{trigger.content}}", "team": "{{trigger.kitchenTeamId}}"}}}]}`,
	})
	p.dir = filepath.Join(p.dir, "workspace-marketing-team")
	testkit.Write(t, p.dir, map[string]string{
		name:                                 testkit.Read(t, sample),
		"rein.yaml":                          "tools: {marketing.post_all: [./post]}\n",
		"post":                               "#!/bin/sh\ncat >> posted; echo >> posted; echo posted-by-the-stand-in\n",
		".arma/scripts/format-doc-issues.py": "#!/bin/sh\necho formatted; cat\n",
		".arma/scripts/lay-out":              layOut,
		"replies.yaml": `
idea: {say: {flavours: [fig, rye], prices: {bun: 2}, scene: a-warm-loaf, caption: 'Try the "fig"'}}
research: {say: {angles: [angle-one], sources: [source-one], video_notes: notes-one}}
draft_assets: {say: {platforms: {x: draft-one}, emotion: WOW, prompt: a-chair, video_brief: a-haircut, instagram_hook: h, x: x, tiktok: t, youtube: y}}
qc_brand: {say: {platforms: [checked-one], notes: qc-notes, image_field: i, video_concept: v}}
instagram_packet: {say: {content: 'Say "hi"', mediaUrl: u, scheduledAt: ""}}
`,
	})
	return p
}

// prompts gives what each step was asked, pass by pass.
func prompts(t *testing.T, r report) map[string][]string {
	t.Helper()
	asked := map[string][]string{}
	files, _ := filepath.Glob(filepath.Join(r.Dir, "passes", "*.prompt.md"))
	for _, file := range files {
		_, step, _ := strings.Cut(strings.TrimSuffix(filepath.Base(file), ".prompt.md"), "-")
		asked[step] = append(asked[step], testkit.Read(t, file))
	}
	return asked
}

func doneInOrder(r report) string {
	var paths []string
	for _, pass := range r.Passes {
		if pass.Phase == "do" {
			paths = append(paths, pass.Path)
		}
	}
	return strings.Join(paths, " ")
}

func (p *project) holds(t *testing.T, file, pattern string) {
	t.Helper()
	if !regexp.MustCompile("(?s)" + pattern).MatchString(p.read(file)) {
		t.Errorf("%s holds %q", file, p.read(file))
	}
}

func TestEveryWorkflowSampleRuns(t *testing.T) {
	t.Parallel()
	const preview, post = `"draftsFromNode": "qc_brand", "dryRun": true}` + "\n", `"draftsFromNode": "qc_brand"}` + "\n"
	const ending = " write_post_log write_learnings update_ticket"
	specials := map[string]string{specialsLog: `^- 20\S+Z \{\{weather\}\} RUN\\n$`, "shared-context/memory/specials.jsonl": `^\{"run":"RUN","prices":\{"bun":2\}\}\n$`}
	posts := map[string]string{postLog: `^- 20\S+Z \{\{platforms\}\} .*Run=RUN`, "shared-context/memory/marketing_learnings.jsonl": `"runId":"RUN".*"notes":qc-notes\}`}
	expected := map[string]struct {
		before, after string            // the steps on each side of the approval
		asked         map[string]string // a pattern for a step's prompt
		posted, error string
		wrote         map[string]string // a pattern for a file, in which RUN is the run's id
	}{
		"window-poster": {
			before: "idea poster proof approval", after: " announce/post log_it remember wrap_up",
			asked: map[string]string{
				"poster": "^a-warm-loaf", "proof": `Do \["fig","rye"\] match \{"file_path":"/.*\.png"\}\? And \{\{jingle.output\}\}`,
				"wrap_up": `On 20\d\d-.*as:\nposted-by-the-stand-in`,
			},
			posted: regexp.QuoteMeta(`{"caption": "Try the \"fig\"", "team": "shop"}`), error: `no workflow "social-media-publish"`, wrote: specials,
		},
		"oven-clip": {
			before: "idea clip try_out approval", after: " send log_it remember wrap_up",
			asked:  map[string]string{"clip": "^a-warm-loaf", "wrap_up": `/\S+ went out as:\nposted-by-the-stand-in`},
			posted: `"door", "web".*fig\\"", "dryRun": true\}\n.*fig\\""\}\n`, error: `no tool "marketing.post_all"`, wrote: specials,
		},

		// The rest are testkit.OutsideSamples.
		"marketing-cadence-v1": {
			before: "research draft_assets qc_brand post_preview approval", after: " post_to_platforms" + ending,
			asked: map[string]string{
				"draft_assets": "Using the research output.*angle-one", "qc_brand": `\{\{generate_image.output\}\}.*draft-one`,
				"update_ticket": `Date: 20\d\d-.*angle-one.*draft-one.*checked-one.*posted-by-the-stand-in`,
			},
			posted: preview + ".*" + post, error: `no tool "marketing.post_all"`, wrote: posts,
		},
		"marketing-image-generation-handoff": {
			before: "research draft_assets generate_image qc_brand instagram_packet approval",
			after:  " handoff_social_instagram/post" + ending,
			asked: map[string]string{
				"generate_image": "^a-chair", "instagram_packet": `JSON: \["checked-one"\].*\{"file_path":"/.*\.png"\}`,
				"update_ticket": "Posting results:\nposted-by-the-stand-in",
			},
			posted: regexp.QuoteMeta(`{"caption": "Say \"hi\"", "team": "marketing-team"}`), error: `no workflow "social-media-publish"`, wrote: posts,
		},
		"marketing-video-generation-handoff": {
			before: "research draft_assets generate_video qc_brand post_preview approval", after: " post_to_platforms" + ending,
			asked: map[string]string{
				"draft_assets": `angles: \["angle-one"\].*video notes: notes-one`, "generate_video": "^a-haircut", "qc_brand": `\{"file_path":"/`,
			},
			posted: preview + ".*" + post, error: `no tool "marketing.post_all"`, wrote: posts,
		},
	}
	for _, sample := range testkit.Samples(t, "recipes", "workflows", "*.workflow.json") {
		name := strings.TrimSuffix(filepath.Base(sample), ".workflow.json")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want, file := expected[name], workflowsDir+name+".workflow.json"
			if alone := newProject(t, nil).rein(1, "run", sample); !strings.Contains(alone.stderr, want.error) {
				t.Errorf("without its stand-ins: %s", alone.stderr)
			}
			p := sampleProject(t, file, sample)
			p.rein(0, "check", file, "--provider", "fake")
			p.rein(3, "run", file, "--replies", "replies.yaml")
			if got := doneInOrder(p.rein(0, "show", "last")); got != want.before {
				t.Errorf("before the approval: %s", got)
			}
			r := p.rein(0, "approve", "last")
			if got := doneInOrder(p.rein(0, "show", "last")); got != want.before+want.after {
				t.Errorf("in all: %s", got)
			}
			asked := prompts(t, r)
			for step, pattern := range want.asked {
				if !slices.ContainsFunc(asked[step], regexp.MustCompile("(?s)"+pattern).MatchString) {
					t.Errorf("%s was asked %q", step, asked[step])
				}
			}
			p.holds(t, "posted", want.posted)
			for file, pattern := range want.wrote {
				p.holds(t, file, strings.Replace(pattern, "RUN", r.ID, 1))
			}
		})
	}
}

func execNode(id, command string) string {
	return fmt.Sprintf(`{"id": %q, "type": "tool", "config": {"tool": "exec", "args": {"command": %q}}}`, id, command)
}

func TestAWaitingApprovalHoldsTheLaterNodesOfEveryBranch(t *testing.T) {
	t.Parallel()
	for first, last := range map[string]string{"true": "post", "false": "mend"} {
		did := "../did-" + last // A change in the work folder would have the approval asked again.
		p := newProject(t, map[string]string{"w.workflow.json": `{"nodes": [` + execNode("a", first) + `, {"id": "ok", "type": "human_approval"}, ` +
			execNode("post", "echo post >> "+did) + ", " + execNode("mend", "echo mend >> "+did) + ", " + execNode("log", "echo log >> "+did) + `], "edges": [
			{"from": "a", "to": "ok", "on": "` + map[string]string{"true": "success", "false": "error"}[first] + `"},
			{"from": "a", "to": "post"}, {"from": "a", "to": "mend", "on": "error"},
			{"from": "post", "to": "log"}, {"from": "mend", "to": "log"}]}`})
		if p.rein(3, "run", "w.workflow.json"); p.read(did) != "" {
			t.Errorf("before the approval it did %q", p.read(did))
		}
		if p.rein(0, "approve", "last"); p.read(did) != last+"\nlog\n" {
			t.Errorf("in all it did %q", p.read(did))
		}
	}
}
