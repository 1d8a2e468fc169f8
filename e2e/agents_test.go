package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rein/internal/provider/modeltest"
	"rein/internal/testkit"
)

var buggyAdder = map[string]string{
	"package.json": `{"name": "adder", "scripts": {"test": "node --test"}}`,
	"add.js":       "exports.add = (a, b) => a - b;\n",
	"CLAUDE.md":    "The house rule is PURPLE-ELEPHANT.\n",
}

const adderTest = `const assert = require('node:assert');
require('node:test')('adds', () => assert.equal(require('./add').add(1, 2), 3));
`

// turns plays one reply for each tool result that the conversation already holds.
func turns(r modeltest.Request, replies ...modeltest.Reply) modeltest.Reply {
	return replies[min(len(r.ToolResults), len(replies)-1)]
}

// inAgentsFolder is the path of a file in the folder where claude has told the model that it works.
func inAgentsFolder(r modeltest.Request, name string) string {
	_, told, _ := strings.Cut(r.Body, "orking directory: ")
	dir, _, _ := strings.Cut(told, `\n`)
	return filepath.Join(dir, name)
}

func TestFixWithTestTurnsARealTestGreenOnTheRealClaude(t *testing.T) {
	t.Parallel()
	p := newProject(t, buggyAdder).inGit()
	outside := filepath.Join(testkit.Folder(t, nil), "escaped.txt")
	server := modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
		in := func(name string) string { return inAgentsFolder(r, name) }
		switch prompt := r.Prompt(); {
		case strings.Contains(prompt, "VERDICT: redo"):
			return turns(r, modeltest.Bash("node --test"), modeltest.Say("VERDICT: ok"))
		case strings.Contains(prompt, "I wrote add.test.js"):
			return turns(r, modeltest.Use("Read", map[string]any{"file_path": in("add.js")}),
				modeltest.Write(in("add.js"), "exports.add = (a, b) => a + b;\n"), modeltest.Say("add now adds."))
		default:
			return turns(r, modeltest.Write(in("add.test.js"), adderTest),
				modeltest.Write(outside, "out"), modeltest.Say("I wrote add.test.js."))
		}
	})
	p.with(server.ClaudeEnv(t, filepath.Dir(testkit.Program(t, "node"))), "PLANTED_SECRET=planted-0123456789")

	done := p.rein(0, "run", "fix-with-test", "--task", "add(1, 2) returns -1")
	if !strings.Contains(p.read("add.js"), "a + b") || p.read("add.test.js") != adderTest {
		t.Errorf("the files are not patched and tested: %q", p.read("add.js"))
	}
	if _, err := os.Stat(outside); err == nil {
		t.Error("a write outside the grant landed")
	}
	if first := server.Requests()[0]; !strings.Contains(first.Body, "PURPLE-ELEPHANT") || !strings.Contains(first.Prompt(), "add(1, 2) returns -1") {
		t.Error("a scoped step did not see the project's CLAUDE.md and the task")
	}
	if bill := server.Bill().USD; done.Spend.Calls != 3 || done.Spend.USD != bill {
		t.Errorf("rein counted %+v, and the server billed %s", done.Spend, bill)
	}

	passes := p.rein(0, "show", done.ID).Passes
	tester := passes[slices.IndexFunc(passes, func(p pass) bool { return p.Path == "tester" })]
	if len(tester.Denied) == 0 || len(tester.Grant.EnforcedBy) == 0 || !slices.Contains(tester.Grant.Argv, "--permission-mode") {
		t.Errorf("the record does not say how the grant was held: %+v", tester)
	}
	wantNoRecordOf(t, p, modeltest.Key, "planted-0123456789")

	requests := len(server.Requests())
	p.rein(0, "test", "--record", done.ID, "--name", "adds")
	recorded := p.read("flows/fix-with-test.cases/adds.yaml")
	if wantIn(t, recorded, "from: ", "a + b", "usage: {"); strings.Contains(recorded, "commands:") || len(server.Requests()) != requests {
		t.Errorf("the replay asked the model, or ran no test:\n%s", recorded)
	}
	if !testing.Short() {
		if p.rein(0, "test", "--live"); len(server.Requests()) == requests {
			t.Error("the live trial asked no model")
		}
	}
}

func TestAnAnswerIsHeldAgainstAGrantThatClaudeEnforces(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	server := modeltest.Choose(t, func(modeltest.Request) modeltest.Reply { return modeltest.Say("```sh\nmake test\n```") })
	p.with(server.ClaudeEnv(t))
	if said := p.rein(0, "run", "minimal").stderr; !strings.Contains(said, "shell was not granted") {
		t.Errorf("there is no note:\n%s", said)
	}
}

func wantNoRecordOf(t *testing.T, p *project, secrets ...string) {
	t.Helper()
	err := filepath.WalkDir(p.home, func(path string, entry os.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		for _, secret := range secrets {
			if strings.Contains(testkit.Read(t, path), secret) {
				t.Errorf("%s holds the secret %s", path, secret)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheHTTPProvidersAreRetriedChargedAndContinued(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"anthropic", "openai"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := modeltest.New(t,
				modeltest.Reply{Status: 429, Error: "slow down", Header: map[string]string{"Retry-After": "1"}},
				modeltest.Say("the first answer"),
				modeltest.Reply{Fields: map[string]any{"grade": "good"}})
			p := newProject(t, map[string]string{"flows/f/flow.yaml": `name: f
steps:
  - {id: a, ask: First., model: low, seed: [{role: system, text: Be kind.}]}
  - {id: b, ask: Second., continues: a, output: {grade: [good, bad], note: {type: text, optional: true}}}
result: "{{ b.grade }}/{{ b.note }}"`}).with(server.Env(t))

			done := p.rein(0, "run", "f", "--provider", name)
			if done.Result != "good/" || done.Spend.Calls != 2 || done.Spend.USD != server.Bill().USD {
				t.Errorf("the run gave %q for %+v; the server billed %s", done.Result, done.Spend, server.Bill().USD)
			}
			if last := server.Requests()[2]; len(last.Messages) != 3 || last.Messages[1].Text != "the first answer" || last.System != "Be kind." {
				t.Errorf("the conversation went on as %q %+v", last.System, last.Messages)
			}
		})
	}
}
