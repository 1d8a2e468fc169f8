package remote

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"rein/internal/git/repo"
)

const (
	keeperFolder = "keeper/"
	startedHere  = "started-here" // a ref that is never pushed
)

// Share is what the store has of one run.
type Share struct {
	Run    string
	Keeper string   // as in Upload; empty if it has none yet
	Refs   []string // all but the keeper's and the branch
	Tip    string   // of its branch, if it has one
}

// Shares lists the runs that have refs of their own.
func (s *Store) Shares(ctx context.Context) ([]Share, error) {
	listing, err := s.online().Line(ctx, "ls-remote", "--refs", s.URL)
	if err != nil {
		return nil, fmt.Errorf("reading the store %s: %w", s.URL, err)
	}
	byRun, tips := map[string]Share{}, map[string]string{}
	for line := range strings.Lines(listing) {
		commit, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if branch, isBranch := strings.CutPrefix(ref, "refs/heads/"); isBranch {
			tips[branch] = commit
		} else if rest, isRuns := strings.CutPrefix(ref, "refs/rein/runs/"); isRuns {
			run, name, _ := strings.Cut(rest, "/")
			share := byRun[run]
			if keeper, isKeeper := strings.CutPrefix(name, keeperFolder); isKeeper {
				share.Keeper = keeper
			} else {
				share.Refs = append(share.Refs, ref)
			}
			byRun[run] = share
		}
	}
	var shares []Share
	for _, run := range slices.Sorted(maps.Keys(byRun)) {
		share := byRun[run]
		share.Run, share.Tip = run, tips[repo.BranchName(run)]
		shares = append(shares, share)
	}
	return shares, nil
}

// Prune deletes a run's refs, and with branch also its branch, unless that has moved. The keeper's ref goes last, and
// stays while the branch does, so that a later prune finds whatever this one leaves.
func (s *Store) Prune(ctx context.Context, share Share, branch bool) error {
	of := &Store{URL: s.URL, run: share.Run, cache: s.cache}
	if err := os.RemoveAll(s.cache.Path(of.ofRun())); err != nil {
		return err
	}
	for some := range slices.Chunk(share.Refs, mostRefs) {
		if err := s.deleteRefs(ctx, some); err != nil {
			return err
		}
	}
	if ref := "refs/heads/" + repo.BranchName(share.Run); branch && share.Tip != "" {
		if err := s.deleteRefs(ctx, []string{ref}, "--force-with-lease="+ref+":"+share.Tip); err != nil {
			return err
		}
	} else if share.Tip != "" {
		return nil
	}
	return s.deleteRefs(ctx, []string{of.theirs(of.ofRun() + keeperFolder + share.Keeper)})
}

func (s *Store) deleteRefs(ctx context.Context, refs []string, options ...string) error {
	args := slices.Concat([]string{"push", "--quiet"}, options, []string{s.URL})
	for _, ref := range refs {
		args = append(args, ":"+ref)
	}
	return s.exchange(ctx, args...)
}

// NoteStart remembers that this machine has started the run, from a state.
func (s *Store) NoteStart(start State) error {
	return s.cache.WriteFile(s.ofRun()+startedHere, start.Commit+"\n")
}

// StartedHere reports whether NoteStart was called on this machine.
func (s *Store) StartedHere() bool { return s.has(s.ofRun() + startedHere) }
