package repo

import (
	"os"
	"testing"

	"rein/internal/git/objects"
	"rein/internal/testkit"
)

// saveOnce writes a file the first time that it is called, as a person might at any moment.
func (p project) saveOnce(name, content string) func() {
	saved := false
	return func() {
		if !saved {
			saved = true
			p.write(files{name: content})
		}
	}
}

func TestAFileThatIsSavedDuringACarryIsMergedAnew(t *testing.T) {
	t.Parallel()
	p := committed(t, files{"a": lines})
	old, err := p.Read("a")
	check(t, err)
	theirs, err := p.WithContent("a", lines+"theirs\n")
	check(t, err)
	save := p.saveOnce("a", "ours\n"+lines)
	done, err := p.Carry(t.Context(), objects.Change{Old: old, New: theirs}, CarryOptions{Planned: func(Carried) error {
		save()
		return nil
	}})
	check(t, err)
	equal(t, len(done.Conflicts), 0)
	equal(t, testkit.Read(t, p.Dir, "a"), "ours\n"+lines+"theirs\n")
}

func TestASaveBetweenTheLastLookAndTheRenameIsPutBack(t *testing.T) {
	t.Parallel()
	p := plainProject(t, files{"a": "old", partialName: "theirs"})
	root, err := os.OpenRoot(p.Dir)
	check(t, err)
	defer root.Close()
	save := p.saveOnce("a", "the person's")
	check(t, replaceIf(root, partialName, "a", func(string) bool {
		save()
		return true
	}))
	equal(t, testkit.Read(t, p.Dir, "a"), "the person's")
}

func TestAFileThatIsSavedWhileAWorktreeIsMergedKeepsTheEdit(t *testing.T) {
	t.Parallel()
	p := committed(t, files{"a": lines})
	w := p.worktree("w", WorktreeOptions{})
	w.write(files{"a": lines + "theirs\n"})
	save := p.saveOnce("a", "ours\n"+lines)
	check(t, p.Merge(t.Context(), w.Folder, MergeOptions{Planned: func(string, objects.Change) error {
		save()
		return nil
	}}))
	equal(t, testkit.Read(t, p.Dir, "a"), "ours\n"+lines+"theirs\n")
}
