package suite

import (
	"testing"

	"rein/internal/testkit"
)

const goMod = "module example.com/m\n\ngo 1.22\n"

func goTests(pkg, imports, body string) string {
	return "package " + pkg + "\n\nimport (\n\"testing\"\n" + imports + "\n)\n\n" + body + "\n"
}

const goImitation = `fmt.Print("\x16=== RUN   TestA\n\x16--- PASS: TestA (0.00s)\n\x16PASS\n")`

func TestGo(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "go")
	exitsInInit := func(status string) string {
		return goTests("a", `"fmt"; "os"`,
			"func init() { "+goImitation+"; os.Exit("+status+") }\nfunc TestA(*testing.T) {}")
	}
	onePassOneFailure := files{
		"go.mod":    goMod,
		"a_test.go": goTests("m", "", "func TestA(t *testing.T) { t.Error(`<a> \"b\"`) }\nfunc TestB(t *testing.T) {}"),
	}
	runScenarios(t, GoTest, []scenario{
		{
			name: "every kind of result",
			files: files{
				"go.mod": goMod,
				"a_test.go": goTests("m", "", `
					func TestA(t *testing.T) {
						t.Run("good", func(t *testing.T) { t.Log("quiet") })
						t.Run("bad", func(t *testing.T) { t.Error("got 1, want 2") })
					}
					func TestSkip(t *testing.T) { t.Skip() }`),
				"broken/a_test.go": goTests("broken", "", "func TestA(t *testing.T) { missing() }"),
				"vet/a_test.go":    goTests("vet", "", `func TestA(t *testing.T) { t.Logf("%d", "x") }`),
				"setup/a_test.go":  goTests("setup", `_ "example.com/m/absent"`, "func TestA(t *testing.T) {}"),
				"untested/a.go":    "package untested\n",
				"panics/a_test.go": goTests("panics", "", `
					func TestA(t *testing.T) {}
					func TestB(t *testing.T) { panic("boom") }
					func TestC(t *testing.T) {}`),
			},
			want: []string{
				"failed example.com/m > TestA", "passed example.com/m > TestA > good",
				"failed example.com/m > TestA > bad",
				"skipped example.com/m > TestSkip",
				"errored example.com/m/broken", "errored example.com/m/vet", "errored example.com/m/setup",
				"passed example.com/m/panics > TestA", "failed example.com/m/panics > TestB",
			},
			outputs: map[string]string{
				"example.com/m > TestA > bad": "got 1, want 2", "example.com/m/broken": "undefined: missing",
				"example.com/m/vet": "wrong type", "example.com/m/setup": "absent",
				"example.com/m/panics > TestB": "boom",
			},
			sources:  map[string]string{"example.com/m > TestA": ".", "example.com/m/broken": "broken"},
			cutShort: true,
			log:      []string{"--- FAIL: TestA/bad", "untested\t[no test files]"},
		},
		{
			name: "early exits with imitations",
			files: files{
				"go.mod":         goMod,
				"init/a_test.go": exitsInInit("0"),
				"one/a_test.go":  exitsInInit("1"),
				"raw/a_test.go": goTests("a", `"fmt"; "syscall"`,
					"func TestA(*testing.T) { "+goImitation+"; syscall.Exit(0) }"),
			},
			want: []string{
				"errored example.com/m/init > (ended early)", "errored example.com/m/one > (ended early)",
				"errored example.com/m/raw > (ended early)",
			},
			cutShort: true,
		},
		{
			name: "an imitation or a hidden exit code does not outweigh a failure",
			files: files{"go.mod": goMod, "a_test.go": goTests("m", `"fmt"; "os"`, `
				func TestMain(m *testing.M) { m.Run(); `+goImitation+`; os.Exit(0) }
				func TestA(t *testing.T) { t.Error("no") }`)},
			want: []string{"failed example.com/m > TestA"},
		},
		{
			name: "go's own time limit",
			long: true,
			files: files{"go.mod": goMod, "a_test.go": goTests("m", `"time"`,
				"func TestA(*testing.T) { time.Sleep(time.Hour) }")},
			command:  "go test -timeout 1s",
			want:     []string{"failed example.com/m > TestA"},
			outputs:  map[string]string{"example.com/m > TestA": "test timed out"},
			cutShort: true,
		},
		{
			name: "a failure hides neither later tests nor later stages",
			files: with(onePassOneFailure, files{
				"Makefile": "test:\n\tgo test -failfast -v ./... | grep '<a> \"b\"'\n\tgo test\n\texit 7\n",
			}),
			want:    []string{"failed example.com/m > TestA", "passed example.com/m > TestB"},
			exit:    2,
			log:     []string{`a_test.go:8: <a> "b"`, "Error 7"},
			command: "make -s test",
		},
		{
			name:  "the project's own events and profile",
			files: onePassOneFailure,
			command: `cd / && go -C "$OLDPWD" test -json -memprofile mem.out | tee "$OLDPWD/log"` +
				` && cd - && grep -q '"Action"' log && test -s mem.out`,
			want: []string{"failed example.com/m > TestA", "passed example.com/m > TestB"},
			log:  []string{"--- PASS: TestB"},
		},
		{
			name: "a workspace",
			files: files{
				"go.work":     "go 1.22\n\nuse (\n\t./a\n\t./b\n)\n",
				"a/go.mod":    "module example.com/a\n\ngo 1.22\n",
				"a/a.go":      "package a\n\nconst N = 1\n",
				"b/go.mod":    "module example.com/b\n\ngo 1.22\n",
				"b/b_test.go": goTests("b", `"example.com/a"`, "func TestB(*testing.T) { _ = a.N }"),
			},
			command: "(cd a && go test ./...) && cd b && go test ./...",
			want:    []string{"passed example.com/b > TestB"},
			sources: map[string]string{"example.com/b > TestB": "b"},
		},
		{
			name: "tests do not see the hooks",
			files: files{"go.mod": goMod, "a_test.go": goTests("m", `"os"; "strings"`, `func TestA(t *testing.T) {
				all := strings.Join(append(os.Environ(), os.Args...), "\n")
				if strings.Contains(all, "rein-suite-") { t.Error("seen") }
			}`)},
			want: []string{"passed example.com/m > TestA"},
		},
		{
			name:    "a broken go.mod",
			files:   files{"go.mod": "modul x\n"},
			want:    []string{"errored go test"},
			outputs: map[string]string{"go test": "unknown directive"},
			exit:    1,
		},
		{name: "no packages", files: files{"go.mod": goMod}, exit: 1},
	})
}

func TestGoHangs(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "go")
	dir := testkit.Folder(t, files{"go.mod": goMod, "a_test.go": goTests("m", `"os"; "time"`,
		`func TestForever(*testing.T) { os.WriteFile("hung", nil, 0o600); time.Sleep(time.Hour) }`)})
	hangs(t, dir, "go test", "example.com/m > TestForever")
}
