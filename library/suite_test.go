package library_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rein/internal/flow"
	"rein/internal/gate"
	"rein/internal/testkit"
	"rein/library"
)

type files = map[string]string

// baseline finds and runs the suite, as the flows do first, and returns its command.
func (b *bench) baseline() string {
	b.t.Helper()
	b.want("_test-suite", "find", "")
	fields, err := flow.ParseFields(b.step("_test-suite", "try").Output, b.want("_test-suite", "try", "package.json"))
	if err != nil {
		b.t.Fatal(err)
	}
	b.values["suite.command"] = fields["command"]
	return flow.Format(fields["command"])
}

// use puts a toolchain on the bench by its real path, since a version manager's
// stand-in for it needs the user's home.
func (b *bench) use(program string, whereItIs ...string) {
	b.t.Helper()
	out, err := exec.CommandContext(b.t.Context(), testkit.Program(b.t, program), whereItIs...).Output()
	if err != nil {
		b.t.Fatal(err)
	}
	dir := strings.TrimSpace(string(out))
	b.env = append(b.env, "PATH="+strings.Join([]string{filepath.Join(dir, "bin"), filepath.Dir(dir), os.Getenv("PATH")}, ":"))
	if program == "go" {
		cache, _ := exec.CommandContext(b.t.Context(), "go", "env", "GOCACHE").Output()
		b.env = append(b.env, "GOCACHE="+strings.TrimSpace(string(cache)), "GOTOOLCHAIN=local")
	}
}

func TestRealProjectsGoRedAndThenGreen(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		toolchain           []string
		project             files
		source, test, check string
		command             string
		builds              bool // a test that does not build can be told from one that fails
	}{
		"Go": {
			[]string{"go", "env", "GOROOT"},
			files{"go.mod": "module calc\n\ngo 1.20\n", "add.go": "package calc\n\nfunc Add(a, b int) int { return a - b }\n"},
			"add.go", "add_test.go", "package calc\n\nimport \"testing\"\n\nfunc TestAdd(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n",
			"go test ./...", true,
		},
		"Node": {
			[]string{"node", "-p", "process.execPath"},
			files{"package.json": `{"scripts": {"test": "node --test"}}`, "add.js": "exports.add = (a, b) => a - b\n"},
			"add.js", "add.test.js", "require('node:assert').equal(require('./add').add(1, 2), 3)\n",
			"CI=true npm run test", false,
		},
		"Python": {
			[]string{"python3", "-c", "import sys; print(sys.executable)"},
			files{"calc.py": "def add(a, b):\n    return a - b\n", "tests/README": ""},
			"calc.py", "tests/test_add.py", "import unittest, calc\n\nclass Add(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(calc.add(1, 2), 3)\n",
			"test", true,
		},
		"Rust": {
			[]string{"rustc", "--print", "sysroot"},
			files{"Cargo.toml": "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n", "src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 { a - b }\n"},
			"src/lib.rs", "tests/add.rs", "#[test]\nfn adds() { assert_eq!(calc::add(1, 2), 3); }\n",
			"cargo test", true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, c.project)
			b.use(c.toolchain[0], c.toolchain[1:]...)
			if got := b.baseline(); !strings.Contains(got, c.command) {
				t.Fatalf("got %q, want %q", got, c.command)
			}
			b.wantGate("fix-with-test", "tester", "", gate.Failed, "")
			b.wantGate("build-feature", "tester", "", gate.Failed, "No test fails")
			if c.builds {
				testkit.Write(t, b.dir, files{c.test: strings.NewReplacer("Add(1", "Sum(1", "::add", "::sum", ", calc", ", absent").Replace(c.check)})
				b.wantGate("fix-with-test", "tester", "", gate.Failed, "did not run")
				b.wantGate("build-feature", "tester", "", gate.Passed, "")
			}
			testkit.Write(t, b.dir, files{c.test: c.check})
			b.wantGate("fix-with-test", "tester", "", gate.Passed, "")
			b.wantGate("fix-with-test", "patcher", "", gate.Failed, "")
			b.want("_test-suite", "try", "error", "fails before anything has been changed")
			testkit.Write(t, b.dir, files{c.source: strings.Replace(c.project[c.source], "a - b", "a + b", 1)})
			b.wantGate("fix-with-test", "patcher", "", gate.Passed, "")
		})
	}
}

func TestFindingTheTestCommand(t *testing.T) {
	t.Parallel()
	const scripted, works, lacks = `{"scripts": {"test": "jest"}}`, "#!/bin/sh\n", "#!/bin/sh\nexit 1\n"
	for _, c := range []struct {
		project files
		want    []string
	}{
		{files{"package.json": scripted, "pnpm-lock.yaml": ""}, []string{"pnpm run test"}},
		{files{"package.json": scripted, "yarn.lock": ""}, []string{"yarn run test"}},
		{files{"package.json": `{"packageManager": "bun@1.2.0", "scripts": {"test": "x"}}`}, []string{"bun run test"}},
		{files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, []string{"node --test"}},
		{files{"package.json": "{}", "pyproject.toml": "", ".venv/bin/python": works}, []string{".venv/bin/python -m pytest"}},
		{files{"tests/__init__.py": "", "venv/bin/python": lacks}, []string{"venv/bin/python -m unittest discover"}},
		{files{"tests/test_a.py": "def test_a(): pass", "venv/bin/python": lacks}, []string{"error", "need pytest", "--input test="}},
		{files{"README.md": ""}, []string{"error", "my prøject", "--input test="}},
	} {
		newBench(t, c.project).want("_test-suite", "find", c.want...)
	}
}

func TestAGivenCommandIsKeptExactly(t *testing.T) {
	t.Parallel()
	const command = "test \"a\\\\b\" = 'a\\b' &&\n\ttrue # é $HOME `x`"
	b := newBench(t, files{"go.mod": ""})
	b.values["inputs.test"] = command
	if got := b.baseline(); got != command {
		t.Errorf("got %q, want %q", got, command)
	}
	b.values["suite.command"] = "no-such-runner"
	b.wantGate("fix-with-test", "tester", "", gate.Broken, "")
	b.wantGate("build-feature", "tester", "", gate.Broken, "")
}

func TestTheDemoGoesRedAndThenGreen(t *testing.T) {
	t.Parallel()
	const name = "fix-with-test"
	demo, _ := library.Demo(name)
	b := newBench(t, demo.Files)
	b.values["inputs.test"] = demo.Inputs["test"]
	b.baseline()
	b.wantGate(name, "tester", "", gate.Failed, "still passes")
	testkit.Write(t, b.dir, demo.Replies["tester"][0].Writes)
	b.wantGate(name, "tester", "", gate.Passed, "")
	b.wantGate(name, "patcher", "", gate.Failed, "add 1 2: got -1, want 3")
	testkit.Write(t, b.dir, demo.Replies["patcher"][0].Writes)
	b.wantGate(name, "patcher", "", gate.Passed, "")
	if _, ok := library.Demo("minimal"); ok {
		t.Error("minimal has a demo")
	}
}

func TestNightShiftListsAndSumsUpItsJobs(t *testing.T) {
	t.Parallel()
	const name = "night-shift"
	b := newBench(t, files{"jobs.txt": "fix `a`\r\n\r\n  \nfix $b\nfix $b"})
	for command, want := range map[string]string{"cat jobs.txt": "[\"fix `a`\",\"fix $b\"]", "true": "[]"} {
		b.values["inputs.jobs"] = command
		b.want(name, "jobs", "")
		if items, err := b.step(name, "work").Each.List(b.lookup); err != nil || flow.Format(append([]any{}, items...)) != want {
			t.Errorf("%s: got %q, %v", command, items, err)
		}
	}
	b.values["inputs.jobs"] = "cat absent.txt"
	b.want(name, "jobs", "error", "absent.txt", "full path")

	b.values = map[string]any{"item.item": "fix %s", "item.status": "ok", "item.text": "Fixed.", "item.error": nil, "jobs.text": "fix %s"}
	b.want(name, "outcomes", "## Done: fix %s\n\nFixed.")
	b.values["item.status"], b.values["item.error"] = "failed", "a conflict"
	b.want(name, "outcomes", "## Not done: fix %s\n\n    a conflict")
	for command, fails := range map[string]bool{"true": false, "false": true} {
		b.values["suite.command"] = command
		b.want(name, "together", "on the branch")
		if got, err := b.step(name, "refuse").If.Bool(b.lookup); err != nil || got != fails {
			t.Errorf("%s: got %v, %v", command, got, err)
		}
	}
}
