package suite

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rein/internal/testkit"
)

func TestFind(t *testing.T) {
	const (
		program  = "#!/bin/sh\n"
		script   = `{"scripts": {"test": "jest"}}`
		cmake    = "project(p)\nenable_testing()\n"
		pytestIn = "/lib/python3.12/site-packages/pytest/__init__.py"
	)
	ctest := func(build, switches string) string {
		return "cmake -S . -B " + build + switches + " && cmake --build " + build +
			` --parallel "$(getconf _NPROCESSORS_ONLN)" && ctest --test-dir ` + build + " --output-on-failure"
	}
	library := func(name, keys string) string {
		return `{"name": "` + name + `", "scripts": {"build": "tsc", "test": "jest"}, ` + keys + "}"
	}
	builtSibling := files{"lib/dist/index.js": ""}
	siblings := func(rootScript, testNeeds string) files {
		return files{
			"package.json":     `{"workspaces": ["*"], "scripts": {"test": "` + rootScript + `"}}`,
			"turbo.json":       `{"tasks": {"test": {"dependsOn": ["` + testNeeds + `"]}}}`,
			"app/package.json": library("app", `"dependencies": {"lib": "*"}`),
			"lib/package.json": `{"name": "lib", "main": "dist/index.js", "scripts": {"build": "tsc"}}`,
		}
	}
	for _, c := range []struct {
		name          string
		tree, ignored files
		programs      string
		want          []string
	}{
		{name: "nothing", tree: files{"README.md": ""}},
		{
			name: "make comes first", tree: files{"Makefile": "check:\nlint test: build\n", "go.mod": ""},
			programs: "make", want: []string{"make test", "go test ./..."},
		},
		{name: "make check", tree: files{"GNUmakefile": "check:\n\ttrue\n"}, want: []string{"make check"}},
		{
			name: "no such target",
			tree: files{"Makefile": ".PHONY: test\ntest := 1\ntest: V = 1\nunit-test:\n\techo test: x\n"},
		},
		{name: "just", tree: files{"justfile": "test *args: build\n"}, programs: "just", want: []string{"just test"}},
		{name: "a recipe that needs a value", tree: files{"justfile": "test name:\n"}, programs: "just"},
		{name: "just is missing", tree: files{"justfile": "test:\n"}, want: []string{"just test"}},
		{
			name: "just is missing, and not needed", tree: files{"justfile": "test:\n", "go.mod": ""},
			want: []string{"go test ./..."},
		},
		{
			name: "several modules",
			tree: files{
				"go.mod": "", "a.go": "", "tests/go.mod": "", "tests/a_test.go": "", "tools/go.mod": "", "gen.py": "",
				"examples/x/go.mod": "", "examples/x/a.go": "", "a/testdata/go.mod": "", "_old/go.mod": "",
				"package.json": "{}",
			},
			want: []string{"go test ./...", "(cd tests && go test ./...)"},
		},
		{
			name: "go.work",
			tree: files{
				"go.work": "use (\n./b\n./gone\n)\n", "a/go.mod": "", "a/a.go": "", "b/go.mod": "", "b/b.go": "",
			},
			want: []string{"(cd b && go test ./...)"},
		},
		{
			name: "cargo",
			tree: files{
				"rust/Cargo.toml": "[workspace]\n", "rust/a/Cargo.toml": "", "lone/Cargo.toml": "",
				"fuzz/Cargo.toml": "",
			},
			want: []string{"(cd lone && cargo test --workspace)", "(cd rust && cargo test --workspace)"},
		},
		{
			name: "the root speaks for its workspaces",
			tree: files{"package.json": script, "a/package.json": script, "yarn.lock": ""},
			want: []string{"yarn run test"},
		},
		{
			name: "Plug'n'Play", tree: files{"package.json": script, "yarn.lock": ""}, ignored: files{".pnp.cjs": ""},
			want: []string{"yarn install --immutable && yarn run test"},
		},
		{name: "Plug'n'Play in git", tree: files{"package.json": script, "yarn.lock": "", ".pnp.cjs": ""}, want: []string{"yarn run test"}},
		{
			name: "each workspace",
			tree: files{
				"package.json": `{"packageManager": "pnpm@10.0.0",
					"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`,
				"a/package.json": script, "b/package.json": "{}", "test/case/package.json": script,
				"docs/package.json": script,
			},
			want: []string{"(cd a && pnpm run test)"},
		},
		{
			name: "workspaces are built in the order that they import each other",
			tree: files{
				"package.json":   `{"workspaces": ["*"], "scripts": {"test": "jest"}}`,
				"a/package.json": library("a", `"main": "dist/a.js", "dependencies": {"b c": "*", "left-pad": "1"}`),
				"b/package.json": library("b c", `"exports": {".": [{"import": "./dist/*.mjs"}]}, "peerDependencies": {"c": "*"}`),
				"c/package.json": library("c", `"main": "index.js", "devDependencies": {"d": "*"}`), "c/index.js": "",
				"d/package.json": library("d", `"bin": {"d": "d.js"}, "devDependencies": {"c": "*"}`),
			},
			ignored: files{"a/dist/a.js": "", "b/dist/b.mjs": "", "c/dist/c.js": "", "d/d.js": ""},
			want:    []string{"(cd d && npm run build) && (cd b && npm run build) && npm run test"},
		},
		{
			name: "a sibling is built for a workspace's own suite", tree: siblings("", ""), ignored: builtSibling,
			want: []string{"(cd app && (cd ../lib && npm run build) && npm run test)"},
		},
		{name: "a sibling that was never built", tree: siblings("", ""), want: []string{"(cd app && npm run test)"}},
		{name: "the root builds", tree: siblings("npm run build && jest", ""), ignored: builtSibling, want: []string{"npm run test"}},
		{
			name: "a word that only holds build", tree: siblings("mocha -r esbuild-register --ignore build/", ""), ignored: builtSibling,
			want: []string{"(cd lib && npm run build) && npm run test"},
		},
		{name: "turbo builds", tree: siblings("turbo run test", "^build"), ignored: builtSibling, want: []string{"npm run test"}},
		{
			name: "turbo is told not to", tree: siblings("turbo run test --parallel", "^build"), ignored: builtSibling,
			want: []string{"(cd lib && npm run build) && npm run test"},
		},
		{
			name: "tests import their package by its name", ignored: files{"dist/a.js": ""},
			tree: files{"package.json": library("@x/a", `"exports": "./dist/a.js"`), "a.test.js": `import a from "@x/a/sub"`},
			want: []string{"npm run build && npm run test"},
		},
		{
			name: "tests import the source", ignored: files{"dist/a.js": ""},
			tree: files{"package.json": library("a", `"main": "dist/a.js"`), "a.test.js": `import a from "./src/a"`},
			want: []string{"npm run test"},
		},
		{name: "no script", tree: files{"package.json": "{}", "build.py": ""}, want: []string{"node --test"}},
		{name: "bun", tree: files{"package.json": script, "bun.lock": ""}, want: []string{"bun run test"}},
		{
			name: "a venv with pytest", tree: files{"pyproject.toml": ""},
			ignored: files{".venv/bin/python": "", ".venv" + pytestIn: ""},
			want:    []string{".venv/bin/python -m pytest -q"},
		},
		{
			name: "a venv without", tree: files{"a.py": "", "tests/test_a.py": ""},
			ignored:  files{"venv/bin/python": ""},
			programs: "pytest", want: []string{"venv/bin/python -m unittest discover -s tests"},
		},
		{
			name: "pytest is needed", tree: files{"test_a.py": "def test_a(): pass"},
			want: []string{"python3 -m pytest -q"},
		},
		{name: "pytest alone", tree: files{"a.py": ""}, programs: "pytest", want: []string{"pytest -q"}},
		{
			name: "pytest beside python", tree: files{"a.py": ""}, programs: "pytest python3",
			want: []string{"python3 -m pytest -q"},
		},
		{
			name: "a test package", tree: files{"tests/__init__.py": "", "tests/test_a.py": ""},
			want: []string{"python3 -m unittest discover"},
		},
		{
			name: "uv", tree: files{"pyproject.toml": "", "uv.lock": `name = "pytest"`}, programs: "uv",
			want: []string{"uv run python -m pytest -q"},
		},
		{
			name: "Python in subfolders",
			tree: files{
				"go.mod": "", "requirements.txt": "", "py/setup.py": "", "py/test_a.py": "", "tool/pyproject.toml": "",
			},
			ignored: files{".venv/bin/python": ""},
			want:    []string{"go test ./...", "(cd py && ../.venv/bin/python -m unittest discover)"},
		},
		{
			name: "maven", tree: files{"pom.xml": "", "a/pom.xml": "", "mvnw": program, "build.gradle": ""},
			programs: "mvn",
			want:     []string{"mvn -B test"},
		},
		{name: "maven's wrapper", tree: files{"pom.xml": "", "mvnw": program}, want: []string{"./mvnw -B test"}},
		{
			name: "gradle", tree: files{"settings.gradle.kts": "", "a/build.gradle": "", "gradlew": ""},
			want: []string{"sh gradlew cleanTest test --continue"},
		},
		{name: "cmake with no tests", tree: files{"CMakeLists.txt": "project(p)\n# enable_testing()\n"}},
		{
			name: "cmake with a tracked build folder", tree: files{"CMakeLists.txt": cmake, "build/a.sh": ""},
			want: []string{ctest("build-tests", "")},
		},
		{
			name: "cmake as the user has configured it",
			tree: files{"CMakeLists.txt": cmake + `option(ENABLE_P_TEST "a" OFF)
				option(ENABLE_FUZZ_TESTS "b" OFF)
				option(UTILS "c \"d\"")
				option(SHARED "e" On)`},
			ignored: files{"out/CMakeCache.txt": "UTILS:BOOL=1\nSHARED:BOOL=ON\n"},
			want:    []string{ctest("out", " -DENABLE_P_TEST=ON -DUTILS=ON")},
		},
	} {
		for saved, change := range map[string]func(string) string{
			"clean":        func(text string) string { return text },
			"BOM and CRLF": withBOMAndCRLF,
		} {
			t.Run(c.name+", "+saved, func(t *testing.T) {
				dir, prefix := testkit.Folder(t, c.ignored), testkit.Folder(t, nil)
				for name, text := range c.tree {
					testkit.Write(t, dir, files{name: change(text)})
				}
				for name := range strings.FieldsSeq(c.programs) {
					testkit.Write(t, prefix, files{"bin/" + name: program})
				}
				env := []string{"PATH=" + prefix + "/bin"}
				var got []string
				for _, suite := range Find(dir, slices.Collect(maps.Keys(c.tree)), env) {
					got = append(got, suite.String())
				}
				diff := cmp.Diff(c.want, got)
				if diff != "" {
					t.Errorf("(-want +got):\n%s", diff)
				}
			})
		}
	}
}

func withBOMAndCRLF(text string) string {
	if strings.HasPrefix(text, "#!") {
		return text
	}
	return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
}

func TestTaskRunners(t *testing.T) {
	t.Parallel()
	testkit.Just(t)
	testkit.PythonTools(t)
	testkit.Program(t, "make")
	tests := files{
		"a.test.js": nodeImports + `test("a", () => assert.fail());`,
		"test_b.py": "import unittest\nclass T(unittest.TestCase):\n  def test_b(self): pass\n",
	}
	const recipe = "test:\n\tnode --test\n\tpython3 -m unittest\n"
	want, runners := []string{"failed a.test.js > a", "passed test_b.py > T > test_b"}, []Runner{NodeTest, Unittest}
	runScenarios(t, "", []scenario{
		{name: "make", files: with(tests, files{"Makefile": recipe}), want: want, runners: runners},
		{name: "just", files: with(tests, files{"justfile": recipe}), want: want, runners: runners},
	})
}
