package repo

import (
	"os"
	"path/filepath"
	"testing"

	"rein/internal/sys/paths"
)

func TestRestoreUndoesAChange(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"edits":          "echo x >a.txt; rm a-b; mkdir -p n/e; touch n/e/w",
		"everything":     "rm -r ./*",
		"modes":          "chmod +x a.txt; chmod -x run.sh",
		"file to folder": "rm a.txt; mkdir -p a.txt/d a.txt/empty; touch a.txt/d/f",
		"folder to file": "rm -r a; touch a",
		"folder to link": "mv a z; ln -s z a",
		"file to link":   "rm a.txt; ln -s a0 a.txt",
		"link to file":   "rm link; echo x >link",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := plainProject(t, awkward())
			p.sh("ln -s a.txt link")
			want, tree := contents(t, p.Dir), p.snapshot()
			p.sh(script)
			changed := p.changedSince(tree)
			for range 2 {
				check(t, p.Restore(t.Context(), tree, changed))
				equal(t, contents(t, p.Dir), want)
			}
		})
	}
}

func TestGoingBackKeepsOtherFilesAndLosesNothing(t *testing.T) {
	t.Parallel()
	p := committed(t, files{"s/code": "v1\r\n", "s/notes": "n", "outside": "o", ".gitattributes": "* text=auto\n", ".gitignore": ".env\n"}).at("s")
	p.sh("chmod 600 code")
	before := p.snapshot()
	p.write(files{"code": "v2", "made/by-step": "m"})
	touched := p.changedSince(before)
	p.write(files{"notes": "a person's edit\r\n", "mine": "m", ".env": "e"})
	replaced := p.snapshot()
	check(t, p.Restore(t.Context(), before, touched))
	equal(t, contents(t, p.Dir), files{"code": "v1\r\n", "notes": "a person's edit\r\n", "mine": "m", ".env": "e"})
	equal(t, p.exported(replaced, "code", "made"), files{"code": "v2", "made/by-step": "m"})
	equal(t, paths.Exists(filepath.Join(p.Dir, "made")), false)
	info, err := os.Stat(filepath.Join(p.Dir, "code"))
	check(t, err)
	equal(t, info.Mode().Perm(), 0o600)
}

func TestRestoreRefusesToHarmOtherFiles(t *testing.T) {
	t.Parallel()
	p := committed(t, files{"a": "a", "d/f": "f", "g": "g"})
	tree := p.snapshot()
	p.sh("echo edit >g; rm -r a d; mkdir a z; touch a/mine z/f z/new; ln -s z d")
	want := contents(t, p.Dir)
	for path, words := range (files{"a": "would destroy a/mine", "d/f": "would destroy d:", "../x": "not a path", ".git/config": "not a path", "": "not a path"}) {
		refused(t, p.Restore(t.Context(), tree, []string{"g", path}), words)
	}
	check(t, p.Restore(t.Context(), tree, []string{"d/new"}))
	check(t, p.Restore(t.Context(), tree, nil))
	refused(t, p.Restore(t.Context(), "0123456789012345678901234567890123456789", []string{"g"}), "reading snapshot")
	refused(t, p.Export(t.Context(), tree, p.Dir), "in use")
	equal(t, contents(t, p.Dir), want)
}

func TestUnseenGoesByTheRulesOfTheTree(t *testing.T) {
	t.Parallel()
	content := files{".gitignore": "*.log\n", "s/.gitignore": "/data/\n:*\n!keep.log\n", "out/.gitignore": "*.tmp\n"}
	inGit := committed(t, content)
	inGit.sh("git rm -qr --cached out; echo out >>.gitignore; mkdir -p .git/info; echo mine >.git/info/exclude")
	names := []string{":(odd)", "a.log", "a.tmp", "data/rows", "data/watched/f", "keep.log", "mine", "new"}
	for name, c := range map[string]struct {
		p    project
		want []string
	}{
		"a subfolder":       {inGit.at("s"), []string{":(odd)", "a.log", "data/rows", "mine"}},
		"an ignored folder": {inGit.at("out"), []string{"a.tmp"}},
		"outside git":       {plainProject(t, content).at("s"), []string{":(odd)", "data/rows"}},
	} {
		tree := c.p.snapshot()
		c.p.write(files{".gitignore": "new\n"})
		got, err := c.p.Unseen(t.Context(), tree, names, "./data/watched/")
		check(t, err)
		equal(t, map[string][]string{name: got}, map[string][]string{name: c.want})
	}
}
