package repo

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAWorktreeHasIgnoredFilesAndCommitsNone(t *testing.T) {
	t.Parallel()
	p := committed(t, files{".gitignore": "node_modules\n*.log\n.env\nversion.go\n", "a": "a"})
	p.write(files{"node_modules/x/i.js": "x", "logs/old.log": "l", "version.go": "v", ".env": "KEY=1"})
	w := p.worktree("w", WorktreeOptions{})
	equal(t, w.sh("cat node_modules/x/i.js logs/old.log version.go; ls -A | grep -c env || true"), "xlv0")
	state, err := p.InspectWorktree(t.Context(), w.Dir)
	check(t, err)
	equal(t, state.Dirty, false)

	w.write(files{".gitignore": "", "logs/logs.go": "new", "node_modules/y/i.js": "y"})
	w.commit("Ignore nothing")
	equal(t, p.sh("git diff --name-only HEAD rein/w"), ".gitignore\nlogs/logs.go")
	step := w.worktree("step", WorktreeOptions{Current: true})
	equal(t, step.sh("cat node_modules/x/i.js version.go"), "xv")
}

func TestIgnoredFilesGiveWayToCommittedOnes(t *testing.T) {
	t.Parallel()
	p := committed(t, files{"file": "committed", "folder/f": "committed", "same": "committed"})
	p.sh("git rm -qr file folder same")
	p.write(files{".gitignore": "file\nfolder\nsame\n", "file/inner": "ignored", "folder": "ignored", "same": "ignored"})
	w := p.worktree("w", WorktreeOptions{})
	equal(t, contents(t, w.Dir), files{"file": "committed", "folder/f": "committed", "same": "committed"})
}

func TestAWorktreeOfHEADSaysWhatItLeavesOut(t *testing.T) {
	t.Parallel()
	p := withSubmodules(t)
	var notes []string
	options := WorktreeOptions{Note: func(text string) { notes = append(notes, text) }}
	p.worktree("clean", options)
	p.write(files{"a": "edited", "new/1": "", "new/2": "", "lib/l": "edited", "lib/deep/d": "edited"})
	p.worktree("dirty", options)
	equal(
		t,
		notes,
		[]string{"the worktree starts from HEAD, and leaves out 4 uncommitted changes: a, new/, lib/l and 1 more"},
	)
}

func TestTheNextWorktreeReusesDependencies(t *testing.T) {
	t.Parallel()
	p := committed(t, files{".gitignore": "node_modules\n"})
	p.write(files{
		"node_modules/same.js": "s", "node_modules/spoilt.js": "s", "node_modules/updated.js": "1",
		"node_modules/.bin/tool": "#!/bin/sh\necho '" + p.Dir + "/node_modules'\n",
	})
	options := WorktreeOptions{Spare: filepath.Join(p.state, "spare")}
	first := p.worktree("first", options)
	first.write(files{"node_modules/spoilt.js": "x", "node_modules/added.js": "x", "node_modules/.cache/c": "x"})
	held, err := os.Open(filepath.Join(first.Dir, "node_modules", "same.js"))
	check(t, err)
	defer held.Close()
	check(t, p.RemoveWorktree(t.Context(), first.Dir, true))

	p.write(files{"node_modules/updated.js": "2"})
	second := p.worktree("second", options)
	equal(t, second.sh("cd node_modules; ls -A | sort | xargs; cat *.js; .bin/tool"),
		".bin same.js spoilt.js updated.js\nss2"+second.Dir+"/node_modules")
	before, _ := held.Stat()
	after, _ := os.Stat(filepath.Join(second.Dir, "node_modules", "same.js"))
	equal(t, os.SameFile(before, after), true)
}

func TestAWorktreeReachesTheCheckoutsNeighbours(t *testing.T) {
	t.Parallel()
	p := committed(t, files{"go.mod": "module app\nreplace lib => ../lib\n"})
	p.write(files{"../lib/lib.go": "package lib"})
	equal(t, p.worktree("w", WorktreeOptions{}).sh("cat ../lib/lib.go"), "package lib")
}
