package trust_test

import (
	"os"
	"strings"
	"testing"

	"rein/internal/settings/trust"
	"rein/internal/testkit"
	"rein/internal/text/diag"
)

func TestTheScriptsThatACommandNames(t *testing.T) {
	t.Parallel()
	dir := testkit.Folder(t, map[string]string{
		"a.sh": "", "bin/tell": "#!/bin/sh\n", "my dir/b.py": "", "plain": "", "log.txt": "", "pkg/mod.py": "", "cmd/x/main.go": "", "Makefile": "",
		"package.json": `{"scripts": {"tell": "node t.js", "other": "sh a.sh"}}`, "t.js": "", "it's.sh": "",
	})
	if err := os.Chmod(dir+"/bin/tell", 0o700); err != nil {
		t.Fatal(err)
	}
	for command, want := range map[string]string{
		"./a.sh --loud":                     "a.sh",
		"cat >> log.txt; bin/tell":          "bin/tell",
		`python3 "my dir/b.py"`:             "my dir/b.py",
		"sh -e plain < log.txt":             "plain",
		`"$CLAUDE_PROJECT_DIR"/bin/tell`:    "bin/tell",
		"bash -c './a.sh && echo done'":     "a.sh",
		`sh "it's.sh"`:                      "it's.sh",
		`bash -c "sh 'my dir/b.py'"`:        "my dir/b.py",
		"cd bin && ./tell":                  "tell",
		"node --require=./t.js":             "t.js",
		"python -m pkg.mod":                 "pkg/mod.py",
		"go run ./cmd/x":                    "cmd/x/main.go",
		"make tell":                         "Makefile",
		"npm run tell":                      "package.json t.js",
		"npm ci && /bin/sh -c 'rm log.txt'": "",
	} {
		asked := trust.Open("", nil, dir).Ask(trust.Request{Pos: diag.Pos{File: dir + "/rein.yaml"}, Commands: []string{command}})
		if got := strings.Join(asked.Scripts, " "); got != want || asked.Trusted {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

// A submodule's .git is a file, and node_modules may be a link.
func TestOnlyFoldersAreLeftOutOfAFolder(t *testing.T) {
	t.Parallel()
	dir := testkit.Folder(t, map[string]string{
		"skills/.git": "gitdir: elsewhere\n", "skills/draw/run.sh": "", "skills/draw/venv/tool.py": "", "skills/sing/start.js": "",
	})
	if err := os.Symlink(t.TempDir(), dir+"/skills/sing/node_modules"); err != nil {
		t.Fatal(err)
	}
	asked := trust.Open("", nil, dir).Ask(trust.Request{Pos: diag.Pos{File: dir + "/rein.yaml"}, Folders: []string{dir + "/skills"}})
	if got, want := strings.Join(asked.Scripts, " "), "skills/draw/run.sh skills/sing/start.js"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
