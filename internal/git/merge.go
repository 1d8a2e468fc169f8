package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// MergeCommits returns the tree of a three-way merge, and the files that conflict, which have markers in it.
func (g Runner) MergeCommits(ctx context.Context, sides [2]string) (tree string, clashes []string, err error) {
	out, err := g.Fields(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", sides[0], sides[1])
	if len(out) == 0 {
		return "", nil, fmt.Errorf("merging, which needs git 2.38 or later: %w", err)
	}
	if !SaidNo(err) {
		return out[0], nil, err
	}
	for _, name := range out[1:] { // A file that clashes with a folder is named for its side.
		clashes = append(clashes, strings.TrimSuffix(strings.TrimSuffix(name, "~"+sides[0]), "~"+sides[1]))
	}
	if len(clashes) == 0 {
		return "", nil, fmt.Errorf("the changes conflict, and git names no file: %w", err)
	}
	slices.Sort(clashes)
	return out[0], slices.Compact(clashes), nil
}
