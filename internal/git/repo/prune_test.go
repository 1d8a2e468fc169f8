package repo

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rein/internal/git/objects"
)

func (p project) prune(dryRun bool, needs Needs) objects.Freed {
	p.t.Helper()
	freed, err := p.Prune(p.t.Context(), dryRun, func() (Needs, error) { return needs, nil })
	check(p.t, err)
	return freed
}

func (p project) stores(text string) bool {
	p.t.Helper()
	all, err := p.store.Own().Git().Line(p.t.Context(), "cat-file", "--batch-all-objects", "--batch")
	check(p.t, err)
	return strings.Contains(all, text)
}

func TestPruneKeepsWhatIsNeededLooseOrPacked(t *testing.T) {
	for _, packed := range []bool{false, true} {
		p := committed(t, files{"a/kept": "kept words"})
		kept := p.snapshot()
		p.write(files{"a/going": "going words"})
		going := p.snapshot()
		if packed {
			p.sh("cd " + p.store.Path() + "; git cat-file --batch-all-objects --batch-check='%(objectname)' |" +
				"git pack-objects -q objects/pack/pack; git prune-packed")
		}
		needs := Needs{IDs: []string{kept, strings.Repeat("1", 40)}}
		planned := p.prune(true, needs)
		equal(t, p.stores("going words"), true)
		equal(t, p.prune(false, needs), planned)
		equal(t, planned.Objects, 3)
		equal(t, p.stores("going words"), false)
		equal(t, p.exported(kept, "."), files{"a/kept": "kept words"})
		equal(t, p.prune(false, needs), objects.Freed{})

		// The folder has not changed, and its next snapshot must be whole all the same.
		equal(t, p.snapshot(), going)
		equal(t, p.exported(going, "."), files{"a/kept": "kept words", "a/going": "going words"})
	}
}

func TestPruneGetsPastWhatAPowerCutLeft(t *testing.T) {
	p := committed(t, files{"a/lost": "lost", "whole": "whole words"})
	tree := p.snapshot()
	inner, err := p.store.Git().Find(t.Context(), tree+":a")
	check(t, err)
	check(t, os.Truncate(filepath.Join(p.store.Path(), "objects", inner[:2], inner[2:]), 0))
	p.prune(false, Needs{IDs: []string{tree, inner}})
	equal(t, p.stores("whole words"), true)
}

func TestPruneKeepsAWorktreesWatchedFiles(t *testing.T) {
	p := committed(t, files{".gitignore": "notes\n"})
	p.write(files{"notes": "watched words"})
	w := p.worktree("w", WorktreeOptions{Watched: []string{"notes"}})
	p.prune(false, Needs{Worktrees: []string{w.top}})
	equal(t, p.stores("watched words"), true)
	p.prune(false, Needs{})
	equal(t, p.stores("watched words"), false)
}
