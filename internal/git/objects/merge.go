package objects

import (
	"context"
	"io"
	"path"
	"slices"
	"strings"
)

// MergeFile merges the two sides of one file, which come after their base.
func (s Store) MergeFile(ctx context.Context, three [3]Entry) (merged Entry, clean bool, err error) {
	if slices.ContainsFunc(three[:], func(e Entry) bool { return e.Mode == 0 }) {
		return merged, false, nil
	}
	if err := s.Retain(ctx, three[:]); err != nil {
		return merged, false, err
	}
	var commits [3]string
	for i, side := range three {
		tree, err := s.PutChildren(map[string]Entry{"file": side})
		if err != nil {
			return merged, false, err
		}
		text := "tree " + tree.ID.String() + "\n"
		if i > 0 { // Git finds the base in history.
			text += "parent " + commits[0] + "\n"
		}
		text += "author rein <rein@localhost> 0 +0000\ncommitter rein <rein@localhost> 0 +0000\n\nside\n"
		id, err := s.Put("commit", strings.NewReader(text), int64(len(text)))
		if err != nil {
			return merged, false, err
		}
		commits[i] = id.String()
	}
	tree, clashes, err := s.Own().Git().MergeCommits(ctx, [2]string(commits[1:])) // Git would not write what a lender has.
	if err != nil || len(clashes) > 0 {
		return merged, false, err
	}
	files, err := s.Files(ctx, tree)
	if err != nil {
		return merged, false, err
	}
	return Entry{Name: three[0].Name, Mode: files[0].Mode, ID: files[0].ID}, true, nil
}

// JoinAppends is MergeFile for two sides that have each only added lines at the end.
func (s Store) JoinAppends(ctx context.Context, three [3]Entry) (joined Entry, clean bool, err error) {
	var texts []string
	// That both made the file says nothing of how, so it counts only for a kind that is a list of lines.
	if three[0].Mode == 0 && slices.Contains([]string{"", ".log", ".txt", ".md", ".jsonl"}, path.Ext(three[0].Name)) {
		texts = []string{""}
	}
	if slices.ContainsFunc(three[len(texts):], func(e Entry) bool { return e.Mode != ModeFile }) {
		return joined, false, nil
	}
	err = s.Read(ctx, three[len(texts):], func(_ Entry, content io.Reader, _ int64) error {
		text, err := io.ReadAll(content)
		texts = append(texts, string(text))
		return err
	})
	if err != nil {
		return joined, false, err
	}
	base, ours, theirs := texts[0], texts[1], texts[2]
	added, appends := strings.CutPrefix(theirs, base)
	if !appends || !strings.HasPrefix(ours, base) || !strings.HasSuffix(ours, "\n") {
		return joined, false, nil
	}
	joined = three[1]
	joined.ID, err = s.Put("blob", strings.NewReader(ours+added), int64(len(ours+added)))
	return joined, true, err
}
