//go:build unix

package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"
)

// conformance is what every host must do. Each command is its exit code and then its arguments.
var conformance = map[string]struct {
	flow, replies string
	files         map[string]string
	commands      []string
}{
	"branches": {flow: `
  - {id: rate, run: [echo, '{"parts": ["a", "b", "c"]}'], output: {parts: list}}
  - {id: many, condition: len(rate.parts) > 2}
  - {id: few, needs: [many.false], log: few}
  - {id: part, needs: [many.true], each: rate.parts, keep_going: true, run: "test {{ item }} != b && echo {{ item }}"}
  - {id: build, run: exit 1}
  - {id: rescue, needs: [build.failed], sleep: 0.2}
  - {join: [few, part, rescue]}`, commands: []string{"0 run"}},
	"send-backs": {flow: `
  - {id: work, ask: Work., repair: 1, gates: [{gate: command, command: test -s code.txt}]}
  - {role: reviewer, tools: [read], on_redo: work}
  - {id: ok, approve: "Ship?", on_redo: work}
  - {run: cat code.txt}`, replies: `
work: [nothing, {say: one, writes: {code.txt: "1"}}, {say: two, writes: {code.txt: "2"}}, {say: three, writes: {code.txt: "3"}}]
reviewer: ["VERDICT: redo\nno", "VERDICT: ok"]`, commands: []string{"3 run", "3 reject last --note again", "0 approve last", "1 approve last"}},
	"the cap": {
		flow: `
  - {id: work, ask: "Do {{ item }}.", each: 1..4, workers: 1}`, replies: `work: {say: done, model: claude-sonnet-5-5, usage: {output: 100000}}`,
		commands: []string{"4 run --max-cost 2.5", "0 resume last --max-cost 5"},
	},
	"failure": {
		flow: `
  - {id: a, ask: A., protect: [kept.txt]}
  - {id: news, wait: news}
  - {fail: "no: {{ news.text }}"}`, replies: `a: {say: done, writes: {kept.txt: changed}}`,
		commands: []string{"2 run", "3 resume last --accept a", "5 signal last news --data bad"},
	},
	"worktrees": {flow: `
  - {id: fix, each: '["a", "b", "a"]', workers: 1, worktree: true, run: "echo $REIN_STEP >> {{ item }}.txt"}
  - {run: cat a.txt b.txt}`, commands: []string{"0 run"}},
	"failed jobs": {
		flow: `
  - {id: work, ask: Work., each: 1..2, worktree: true, keep_going: true, gates: [{gate: regex, pattern: done}]}
  - {run: "cat *.txt || true"}`, replies: `
work[0]: [bad, {say: done, writes: {a.txt: a}}]
work[1]: [bad, bad, {say: done, writes: {b.txt: b}}]`,
		commands: []string{"2 run", "0 resume last", "0 resume last --failed", "1 resume last --failed"},
	},
	"a conflict": {flow: `
  - {id: fix, each: '["first", "second"]', worktree: true, keep_going: true, flow: edit, with: {who: "{{ item }}"}}
  - {run: cat a.txt}`, files: map[string]string{"flows/edit/flow.yaml": `
inputs: {who: {}}
steps:
  - {emit: begun, if: inputs.who == "second"}
  - {wait: begun}
  - {approve: "Go on?", if: inputs.who == "second"}
  - {run: "echo {{ inputs.who }} > a.txt"}`}, commands: []string{"3 run", "0 approve last", "3 resume last --failed", "0 approve last"}},
	"edits to different lines of one file": {flow: `
  - {id: fix, each: '["one", "five"]', worktree: true, run: "sed s/{{ item }}/done/ list > new && mv new list"}
  - {run: cat list}`, files: map[string]string{"list": "one\ntwo\nthree\nfour\nfive\n"}, commands: []string{"0 run"}},
	"watched files that git ignores": {flow: `
  - {id: note, each: '["a", "b"]', worktree: true, run: "cat notes/old > notes/{{ item }}"}
  - {run: cat notes/*}
watch: notes`, files: map[string]string{".gitignore": "notes", "notes/old": "kept\n"}, commands: []string{"0 run"}},
	"a revision": {
		flow: `
  - {id: a, ask: A.}
  - {run: cat *.txt}`, replies: `a: [{say: a, writes: {a.txt: a}}, {say: b, writes: {b.txt: b}}]`,
		// So long a note is stored apart from its event, and must reach the worker.
		commands: []string{"0 run", "0 revise last --note " + strings.Repeat("more", 500), "1 revise last --note x --job 0"},
	},
	"going back": {
		flow: `
  - {id: a, ask: A.}
  - {id: b, ask: B.}
  - {run: cat *.txt}`, replies: `{a: {say: a, writes: {a.txt: a}}, b: [{say: b, writes: {b.txt: b}}, {say: c, writes: {c.txt: c}}]}`,
		commands: []string{"0 run", "0 resume last --from b"},
	},
}

func testConformance(t *testing.T, server *temporalServer) {
	for name, c := range conformance {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{"flows/f/flow.yaml": "steps:" + c.flow, "replies.yaml": "{}"}
			maps.Copy(files, c.files)
			if c.replies != "" {
				files["replies.yaml"] = c.replies
			}
			alone, many := newProject(t, files).inGit(), server.fleet(t, files)
			many.worker(nil)
			many.worker(nil)
			id := map[*project]string{}
			for _, command := range c.commands {
				var said []string
				for _, p := range []*project{alone, many.project} {
					args := strings.Fields(strings.NewReplacer(" run", " run f --replies replies.yaml", "last", id[p]).Replace(command))
					r := p.rein(int(command[0]-'0'), args[1:]...)
					if r.ID != "" {
						id[p] = r.ID
					}
					said = append(said, fmt.Sprint(r.Status, r.Cause, r.Result, r.Steps, r.Spend))
				}
				if said[0] != said[1] {
					t.Fatalf("after %q, one machine says\n%s\nand many say\n%s", command, said[0], said[1])
				}
			}
		})
	}
}
