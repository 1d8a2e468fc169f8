// Package join settles one kind of conflict: that of two sides which have each added lines at the same place.
package join

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/git"
)

// Merged is the result of a merge.
type Merged struct {
	Tree    string
	Joined  []string // These files have both sides' added lines, the first side's first.
	Clashes []string // These files still conflict, and have markers in Tree.
}

// Commits merges two commits, which are given by their full ids. It touches no file and no ref.
func Commits(ctx context.Context, g git.Runner, sides [2]string) (m Merged, err error) {
	// In this style git leaves each side whole, and does not factor out the lines that they share, such as a brace.
	g.Config = append(slices.Clone(g.Config), git.Setting{Key: "merge.conflictStyle", Value: "diff3"})
	var clashes, entries []string
	if m.Tree, clashes, err = g.MergeCommits(ctx, sides); err != nil {
		return m, err
	}
	for _, name := range clashes {
		entry, err := joinFile(ctx, g, m.Tree, name, sides)
		if err != nil {
			return m, err
		}
		if entry == "" {
			m.Clashes = append(m.Clashes, name)
		} else {
			m.Joined, entries = append(m.Joined, name), append(entries, entry)
		}
	}
	if len(entries) > 0 {
		m.Tree, err = replace(ctx, g, m.Tree, entries)
	}
	return m, err
}

// joinFile returns the index entry of a file with its conflicts settled, or "" if one of them is real.
func joinFile(ctx context.Context, g git.Runner, tree, name string, sides [2]string) (string, error) {
	var modes []string
	for _, side := range []string{sides[0], sides[1], tree} {
		listed, err := g.Line(ctx, "ls-tree", "--full-tree", side, "--", name)
		if err != nil || !strings.HasPrefix(listed, "100") { // Only a plain file has lines.
			return "", err
		}
		modes = append(modes, listed[:len("100644")])
	}
	bases, err := g.Line(ctx, "merge-base", sides[0], sides[1])
	if err != nil {
		return "", err
	}
	// Two new files of one name are two accounts of one thing, unless they are lists of changes.
	if old, err := g.Find(ctx, bases+":"+name); err != nil || old == "" && !changelog().MatchString(name) {
		return "", err
	}
	var marked strings.Builder
	if err := g.Stream(ctx, &marked, "cat-file", "blob", tree+":"+name); err != nil {
		return "", err
	}
	var settled bool
	if g.Stdin, settled = settle(name, marked.String(), sides); !settled {
		return "", nil
	}
	id, err := g.Line(ctx, "hash-object", "-w", "--no-filters", "--stdin")
	return modes[2] + " " + id + "\t" + name, err
}

func replace(ctx context.Context, g git.Runner, tree string, entries []string) (string, error) {
	scratch, err := os.MkdirTemp("", "rein-join-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	g = g.With("GIT_INDEX_FILE=" + filepath.Join(scratch, "index"))
	if err := g.Run(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	if err := g.Given(entries).Run(ctx, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return g.Line(ctx, "write-tree")
}
