package repo

import (
	"context"
	"strings"

	"rein/internal/git"
	"rein/internal/git/objects"
)

// Tree loads a snapshot.
func (f *Folder) Tree(ctx context.Context, id string) (*objects.Tree, error) {
	return f.store.Tree(ctx, id)
}

// Search lists the text files of a snapshot that hold a text.
func (f *Folder) Search(ctx context.Context, tree, text string) ([]string, error) {
	if err := objects.CheckTrees(tree); err != nil {
		return nil, err
	}
	found, err := f.store.Git().Fields(ctx, "grep", "--files-with-matches", "-I", "-z", "--fixed-strings", "-e", text, tree)
	if git.SaidNo(err) {
		return nil, nil
	}
	for i := range found {
		found[i] = strings.TrimPrefix(found[i], tree+":")
	}
	return found, err
}
