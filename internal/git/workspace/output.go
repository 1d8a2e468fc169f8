package workspace

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/git/repo"
	"rein/internal/sys/paths"
)

// rescue saves the ignored output of a worktree that has been merged, and notes where it went.
func (s *Set) rescue(ctx context.Context, chain []string, from, into *repo.Folder, l Landing) error {
	first := filepath.Join(s.Apart, filepath.Base(s.pathOf(chain)))
	apart := first
	for round := 2; paths.Exists(apart); round++ {
		apart = fmt.Sprintf("%s.%d", first, round)
	}
	r, err := into.Rescue(ctx, from, apart, l.Watched, l.Receipts.Receive)
	if err != nil {
		return fmt.Errorf("saving the ignored files that were made in %s: %w", s.pathOf(chain), err)
	}
	tell := func(names []string, fate string) {
		if len(names) > 0 {
			s.note(chain, fate+": "+strings.Join(Abridge(names), ", "))
		}
	}
	tell(r.Moved, "ignored files came back from its worktree")
	tell(r.Kept, "ignored files whose names were taken are kept in "+apart)
	tell(r.Left, "folders that were installed or built in its worktree work only there, and went with it")
	return nil
}

// noteOutput tells what the run's branch lacks of all that was made in its worktree.
func (s *Set) noteOutput(ctx context.Context) error {
	out, err := s.Base.OutputOf(ctx, s.pathOf(nil))
	if len(out.Files) > 0 {
		s.note(nil, fmt.Sprintf("ignored files are in no commit, and only in %s until `rein clean` removes it: %s",
			s.pathOf(nil), strings.Join(Abridge(out.Files), ", ")))
	}
	return err
}

// Abridge shortens a long list of slash-separated names, by giving folders with a count in place of their files.
func Abridge(names []string) []string {
	const longEnough, deepest = 20, 8
	short := names
	for depth := deepest; len(short) > longEnough && depth > 0; depth-- {
		within := map[string][]string{}
		for _, name := range names {
			parts := strings.SplitAfterN(name, "/", depth+1)
			start := strings.Join(parts[:min(depth, len(parts))], "")
			within[start] = append(within[start], name)
		}
		short = slices.Sorted(maps.Keys(within))
		for i, start := range short {
			if short[i] = within[start][0]; len(within[start]) > 1 {
				short[i] = fmt.Sprintf("%s (%d files)", start, len(within[start]))
			}
		}
	}
	return short
}
