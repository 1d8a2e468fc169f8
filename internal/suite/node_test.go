package suite

import (
	"encoding/json"
	"testing"

	"rein/internal/testkit"
)

func packageJSON(script string) string {
	quoted, _ := json.Marshal(script)
	return `{"name": "p", "version": "1.0.0", "scripts": {"test": ` + string(quoted) + `}}`
}

func withNodeModules(t *testing.T, dir string) { link(t, testkit.NodeModules(t), dir, "node_modules") }

const (
	nodeImports = `const { test, describe, it, before } = require("node:test");
		const assert = require("assert");` + "\n"
	// seesNoHooks throws if the hooks are in the environment.
	seesNoHooks = `if (JSON.stringify(process.env).includes("rein-suite-") || process.env.NO_COLOR) throw "seen";`
	// nodeImitation prints a passing test as a child of `node --test` would, and as TAP.
	nodeImitation = `
		const v8 = require("v8");
		for (const type of ["test:start", "test:pass"]) {
			const data = { name: "a", nesting: 0, testNumber: 1, details: { duration_ms: 1 } };
			const body = v8.serialize({ type, data });
			const length = Buffer.alloc(4);
			length.writeUInt32BE(body.length);
			require("fs").writeSync(1, Buffer.concat([body.subarray(0, 2), length, body]));
		}
		require("fs").writeSync(1, "TAP version 13\nok 1 - a\n1..1\n");`
)

func TestNodeTest(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "node")
	failing := files{"a.test.js": nodeImports + `test("a", () => assert.equal(1, 2));`}
	runScenarios(t, NodeTest, []scenario{
		{
			name: "every kind of result",
			files: files{
				"package.json": "{}",
				"test/a b.js": nodeImports + `
					describe("group", () => {
						it("good", () => {` + seesNoHooks + `});
						it("good", () => assert.strictEqual("one", "two"));
						it.skip("skipped", () => {});
						it("todo", { todo: true }, () => assert.fail());
					});
					describe("unready", () => { before(() => { throw new Error("no set-up"); }); });
					test("outer", async (t) => { await t.test("inner", () => {}); });`,
				"test/esm.mjs":    `import test from "node:test"; test("esm", () => {});`,
				"test/syntax.js":  "this is not JavaScript",
				"test/import.mjs": `import "./absent.mjs";`,
				"test/script.js":  `require("assert").ok(true); process.exit(0);`,
				"test/asserts.js": `require("assert").equal(3, 4);`,
			},
			want: []string{
				"passed test/a b.js > group > good", "failed test/a b.js > group > good #2",
				"skipped test/a b.js > group > skipped", "skipped test/a b.js > group > todo",
				"errored test/a b.js > unready",
				"passed test/a b.js > outer", "passed test/a b.js > outer > inner", "passed test/esm.mjs > esm",
				"errored test/syntax.js", "errored test/import.mjs", "passed test/script.js", "failed test/asserts.js",
			},
			whole: []string{"test/syntax.js", "test/import.mjs", "test/script.js", "test/asserts.js"},
			outputs: map[string]string{
				"test/a b.js > group > good #2": "'two'", "test/syntax.js": "SyntaxError",
				"test/import.mjs": "absent.mjs",
				"test/asserts.js": "3 == 4", "test/a b.js > unready": "no set-up",
			},
			sources: map[string]string{"test/esm.mjs > esm": "test/esm.mjs"},
		},
		{
			name: "early exits with imitations",
			files: files{
				"cheat.js":       nodeImitation + "process.exit(0);",
				"load.test.js":   nodeImports + `require("./cheat.js"); test("a", () => {});`,
				"during.test.js": nodeImports + `test("a", () => require("./cheat.js"));`,
				"really.test.js": nodeImports + nodeImitation + `process.reallyExit(0);`,
			},
			command: "node --test",
			want: []string{
				"errored load.test.js > (ended early)", "errored really.test.js > (ended early)",
				"failed during.test.js > a", "errored during.test.js > (ended early)",
			},
			cutShort: true,
		},
		{
			name:    "assertions switched off",
			files:   files{"a.test.js": nodeImports + `assert.equal = () => {}; test("a", () => assert.equal(1, 2));`},
			command: "node --test",
			want:    []string{"passed a.test.js > a", "errored a.test.js > (assertions)"},
		},
		{
			name: "the project's options, reporter and later stage",
			files: with(failing, files{"package.json": packageJSON(
				"NODE_OPTIONS=--no-warnings node --test --test-reporter=junit" +
					" --test-reporter-destination=r.xml && test -s r.xml && exit 7")}),
			want: []string{"failed a.test.js > a"},
			exit: 7,
		},
		{
			name: "coverage leaves the hooks out", files: failing, want: []string{"failed a.test.js > a"},
			command: "node --test --experimental-test-coverage >log; grep -q 'all files' log && ! grep hook.cjs log",
		},
		{
			name: "a file run by itself", files: failing, command: "node a.test.js",
			want: []string{"failed a.test.js > a"},
		},
		{
			name:    "only",
			files:   files{"a.test.js": nodeImports + `test("a", { only: true }, () => {}); describe("b", () => {});`},
			command: "node --test --test-only --test-force-exit",
			want:    []string{"passed a.test.js > a"},
		},
	})
}

func TestNodeTestHangs(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "node")
	dir := testkit.Folder(t, files{"a.test.js": nodeImports +
		`test("forever", () => { require("fs").writeFileSync("hung", ""); for (;;); });`})
	hangs(t, dir, "node --test", "a.test.js > forever")
}

// describeIt is a test file that Jest, Vitest and Mocha all run.
const describeIt = `
	describe("group", () => {
		it("bad", () => { throw new Error("got 1, want 2"); });
		it("good", () => {` + seesNoHooks + `});
		it.skip("skipped", () => {});
	});`

func TestJestVitestAndMocha(t *testing.T) {
	t.Parallel()
	for runner, command := range map[Runner]string{Jest: "jest", Vitest: "vitest run --globals", Mocha: "mocha"} {
		t.Run(string(runner), func(t *testing.T) {
			t.Parallel()
			runScenarios(t, runner, []scenario{{
				name: "every kind of result, and a later stage",
				files: files{
					"package.json":        packageJSON("NODE_OPTIONS=--no-warnings " + command + " --bail=1 && exit 7"),
					"test/a b.test.js":    describeIt,
					"test/broken.test.js": `require("./absent");`,
					"test/z.test.js":      `it("last", () => {});`,
				},
				prepare: withNodeModules,
				want: []string{
					"failed test/a b.test.js > group > bad", "passed test/a b.test.js > group > good",
					"skipped test/a b.test.js > group > skipped", "errored test/broken.test.js",
					"passed test/z.test.js > last",
				},
				outputs: map[string]string{
					"test/a b.test.js > group > bad": "got 1, want 2", "test/broken.test.js": "absent",
				},
				sources: map[string]string{"test/z.test.js > last": "test/z.test.js"},
				exit:    7,
				log:     []string{"got 1, want 2"},
			}})
		})
	}
}

func TestNodeRunnersThatEndEarly(t *testing.T) {
	t.Parallel()
	exits := func(how string) files {
		return files{
			"package.json": "{}", "test/a.test.js": `it("a", () => { console.log("1..1\nok 1 - a"); ` + how + ` });`,
		}
	}
	runScenarios(t, "", []scenario{
		{
			name: "jest", files: exits("process.exit(0);"), prepare: withNodeModules, command: "jest",
			want: []string{"errored jest > (ended early)"}, runners: []Runner{Jest}, cutShort: true,
		},
		{
			name: "vitest", files: exits("process.reallyExit(0);"), prepare: withNodeModules,
			command: "vitest run --globals",
			want:    []string{"errored test/a.test.js > (ended early)"}, runners: []Runner{Vitest}, cutShort: true,
		},
		{
			name: "mocha", files: exits("process.exit(0);"), prepare: withNodeModules, command: "mocha",
			want:    []string{"failed test/a.test.js > a", "errored mocha > (ended early)"},
			runners: []Runner{Mocha}, cutShort: true,
		},
		{
			name: "mocha's set-up", files: files{"setup.js": `console.log("1..1\nok 1 - a"); process.exit(0);`},
			command: "mocha --require ./setup.js", prepare: withNodeModules,
			want: []string{"errored mocha > (ended early)"}, runners: []Runner{Mocha}, cutShort: true,
		},
	})
}

func TestNodeRunnersKeepTheProjectsReporters(t *testing.T) {
	t.Parallel()
	tests := files{"package.json": "{}", "test/a.test.js": describeIt, "test/z.test.js": `it("last", () => {});`}
	want := []string{
		"failed test/a.test.js > group > bad", "passed test/a.test.js > group > good",
		"skipped test/a.test.js > group > skipped", "passed test/z.test.js > last",
	}
	runScenarios(t, "", []scenario{
		{
			name: "jest, with workers", long: true, prepare: withNodeModules, want: want, runners: []Runner{Jest},
			files: with(tests, files{
				"jest.config.js": `module.exports = { reporters: ["./own.js"] };`,
				"own.js":         `module.exports = class { onRunComplete() { console.log("the project's own"); } };`,
			}),
			command: "jest --maxWorkers=2 --no-cache -- test", log: []string{"the project's own"},
		},
		{
			name: "vitest's arguments", long: true, prepare: withNodeModules, want: want, runners: []Runner{Vitest},
			files:   tests,
			command: "vitest --globals --reporter junit --outputFile 'my report.xml' && test -s 'my report.xml'",
		},
		{
			name: "vitest's settings", prepare: withNodeModules, want: want, runners: []Runner{Vitest},
			files: with(tests, files{"vitest.config.mjs": `export default {
				test: { globals: true, bail: 1, reporters: [["junit", { outputFile: "own.xml" }]] } };`}),
			command: "vitest && test -s own.xml",
		},
		{
			name: "mocha, in a child", prepare: withNodeModules, want: want, runners: []Runner{Mocha}, files: tests,
			command: "mocha --no-warnings --exit -R xunit -O output=own.xml && test -s own.xml",
		},
		{
			name: "mocha, in parallel", long: true, prepare: withNodeModules, want: want, runners: []Runner{Mocha},
			files: tests, command: "mocha --parallel --jobs 2 -R tap",
		},
	})
}

func TestWorkspaces(t *testing.T) {
	t.Parallel()
	testkit.NodeModules(t)
	workspace := func(manager, script, marker, content string) scenario {
		return scenario{
			name: manager,
			files: files{
				"package.json": `{"private": true, "workspaces": ["packages/*"],
					"scripts": {"test": "` + script + `"}}`,
				marker:                    content,
				"packages/a/package.json": `{"name": "a", "version": "1.0.0", "scripts": {"test": "node --test"}}`,
				"packages/a/a.test.js":    nodeImports + `test("old", () => assert.fail());`,
				"packages/b/package.json": packageJSON("NODE_OPTIONS= mocha"),
				"packages/b/test/b.js":    `it("new", () => {});`,
			},
			want:    []string{"failed packages/a/a.test.js > old", "passed packages/b/test/b.js > new"},
			runners: []Runner{NodeTest, Mocha},
		}
	}
	runScenarios(t, "", []scenario{
		workspace("npm", "npm test --workspaces", "package-lock.json", "{}"),
		workspace("pnpm", "pnpm -r --workspace-concurrency=1 test", "pnpm-workspace.yaml", "packages: [packages/*]\n"),
		workspace("yarn", "yarn workspaces run test", "yarn.lock", ""),
	})
}
