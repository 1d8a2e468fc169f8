// Package clean removes old runs, and all in the state folder that only they needed.
package clean

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rein/internal/engine"
	"rein/internal/forge"
	"rein/internal/git/objects"
	"rein/internal/git/private"
	"rein/internal/git/repo"
	"rein/internal/git/workspace"
	"rein/internal/journal"
	"rein/internal/run"
	"rein/internal/run/temporalhost"
)

// Report is what a clean-up did, or would do.
type Report struct {
	DryRun        bool                  `json:"dry_run"`
	Runs          []string              `json:"removed_runs"`
	Worktrees     []string              `json:"removed_worktrees"`
	Workspaces    []string              `json:"removed_workspaces"`    // private copies that no run was using
	Conversations []string              `json:"removed_conversations"` // folders
	Comparisons   []string              `json:"removed_comparisons"`   // which the caller removes, ahead of their runs
	Snapshots     Snapshots             `json:"removed_snapshots"`
	Ignored       []Ignored             `json:"removed_ignored"`
	Stores        []temporalhost.Pruned `json:"pruned_stores"` // those of fleets
	Kept          []Kept                `json:"kept"`
}

// Kept is a run that is old enough to go, and why it stays.
type Kept struct {
	Run      string `json:"run"`
	Worktree string `json:"worktree,omitempty"` // or other folder that is the reason
	Why      string `json:"why"`
}

// Options says what a clean-up may remove.
type Options struct {
	OlderThan time.Duration
	Ignored   bool // runs may go with the ignored files that they made, of which there is no other copy
	DryRun    bool
}

// Runs removes the runs that ended more than OlderThan ago, with their worktrees,
// where that loses no work, and the private copies that have been idle for as long.
// It then frees the snapshots and conversations that no other run needs, and prunes the stores of fleets.
// What the runs cost stays on the bill.
func Runs(ctx context.Context, svc *run.Service, o Options) (*Report, error) {
	store, err := svc.Journal()
	if err != nil {
		return nil, err
	}
	trees, err := repo.Open(svc.Home, svc.Home)
	if err != nil {
		return nil, err
	}
	c := &cleaner{runs: svc, store: store, trees: trees, home: svc.Home, before: time.Now().Add(-o.OlderThan), ignoredToo: o.Ignored, removed: map[string]bool{}}
	c.Report = Report{
		DryRun: o.DryRun, Runs: []string{}, Worktrees: []string{}, Workspaces: []string{},
		Conversations: []string{}, Ignored: []Ignored{}, Stores: []temporalhost.Pruned{}, Kept: []Kept{},
	}
	onFleets, err := store.List(journal.Filter{Remote: true})
	if err != nil {
		return nil, err
	}
	if err := c.cleanRuns(ctx); err != nil {
		return &c.Report, err
	}
	c.Stores = append(c.Stores, temporalhost.Prune(ctx, svc, onFleets, c.removed, o.DryRun)...)
	err = errors.Join(c.cleanFolders(), c.cleanWorkspaces(ctx), c.cleanConversations(), c.cleanSnapshots(ctx))
	if !o.DryRun && len(c.Runs) > 0 {
		err = errors.Join(err, store.Scrub())
	}
	return &c.Report, err
}

func (c *cleaner) cleanRuns(ctx context.Context) error {
	release, err := objects.Hold(ctx, c.home) // looking at a worktree can finish a merge
	if err != nil {
		return err
	}
	defer release()
	runs, err := c.store.List(journal.Filter{Before: c.before})
	if err != nil {
		return err
	}
	for _, head := range runs {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := c.cleanRun(ctx, head); err != nil {
			c.Kept = append(c.Kept, Kept{Run: head.ID, Why: err.Error()})
		}
	}
	return c.cleanStrays(ctx)
}

type cleaner struct {
	Report
	runs    *run.Service
	store   *journal.Store
	trees   *repo.Folder
	home    string
	before  time.Time
	removed map[string]bool // Runs, as a set

	ignoredToo bool
}

var errRunning = errors.New("it is running")

// cleanRun returns why the run stays, unless that is in its worktrees.
func (c *cleaner) cleanRun(ctx context.Context, head journal.Summary) error {
	apart := c.keptApart(head.ID)
	switch why := c.onlyCopyOf(apart.Files); {
	case head.Status == engine.RunRunning:
		return errRunning
	case head.Status == engine.RunParked:
		return fmt.Errorf("it is parked; `rein cancel %s` gives it up", head.ID)
	case why != "":
		c.Kept = append(c.Kept, Kept{Run: head.ID, Worktree: apart.Folder, Why: why})
		return nil
	case c.DryRun:
		if c.cleanWorktrees(ctx, head.ID) {
			c.nameIgnored(apart)
			c.Runs, c.removed[head.ID] = append(c.Runs, head.ID), true
		}
		return nil
	}
	log, _, err := c.runs.Take(head.ID)
	if errors.Is(err, journal.ErrLive) {
		return errRunning
	} else if err != nil {
		return err
	}
	defer log.Close()
	if !log.Head().Updated.Before(c.before) {
		return errors.New("it has just been resumed")
	}
	if !c.cleanWorktrees(ctx, head.ID) {
		return nil
	}
	c.nameIgnored(apart)
	if err := log.Remove(); err != nil {
		return err
	}
	c.Runs, c.removed[head.ID] = append(c.Runs, head.ID), true
	return nil
}

// cleanWorktrees removes a run's worktrees, unless one of them holds work.
func (c *cleaner) cleanWorktrees(ctx context.Context, id string) (gone bool) {
	dir, keptBefore := workspace.Dir(c.home, id), len(c.Kept)
	keep := func(path, why string, err error) {
		if err != nil {
			why = err.Error()
		}
		if why != "" {
			c.Kept = append(c.Kept, Kept{Run: id, Worktree: path, Why: why})
		}
	}
	paths, err := foldersIn(dir)
	keep(dir, "", err)
	var merged []string
	if len(paths) > 0 {
		merged = c.mergedOnAForge(ctx, id)
	}
	outputs := map[string]repo.Output{}
	for _, path := range paths {
		state, err := c.trees.InspectWorktree(ctx, path, merged...)
		if err == nil && workIn(state) == "" {
			outputs[path], err = c.trees.OutputOf(ctx, path)
		}
		keep(path, cmp.Or(workIn(state), c.onlyCopyOf(outputs[path].Files)), err)
	}
	for _, path := range paths {
		if !c.DryRun && len(c.Kept) == keptBefore {
			why, err := c.trees.PruneWorktree(ctx, path, merged...)
			keep(path, why, err)
		}
		if len(c.Kept) > keptBefore {
			return false
		}
		c.Worktrees = append(c.Worktrees, path)
		c.nameIgnored(Ignored{id, path, slices.Concat(outputs[path].Files, outputs[path].Installed)})
	}
	if !c.DryRun && len(c.Kept) == keptBefore {
		keep(dir, "", os.RemoveAll(dir))
	}
	return len(c.Kept) == keptBefore
}

// mergedOnAForge lists the last commit of each pull request that the run has seen merged. After a squash or a rebase,
// git cannot tell that.
func (c *cleaner) mergedOnAForge(ctx context.Context, id string) (commits []string) {
	shown, err := c.runs.Show(ctx, id)
	if err != nil { // It may never have been recorded. Git alone then decides.
		return nil
	}
	for _, pull := range shown.PullRequests {
		if pull.State == string(forge.Merged) && pull.Commit != "" {
			commits = append(commits, pull.Commit)
		}
	}
	return commits
}

func workIn(state repo.WorktreeState) string {
	switch {
	case state.Dirty:
		return "its worktree has uncommitted changes"
	case state.Unmerged:
		return "its worktree has commits that are not merged, on " + cmp.Or(state.Branch, "no branch")
	default:
		return ""
	}
}

// longestStart is how long a run may take to set its folders up before it is recorded.
const longestStart = time.Hour

// cleanWorkspaces removes the idle private copies. Those of runs that are gone count as idle.
func (c *cleaner) cleanWorkspaces(ctx context.Context) error {
	gone := func(id string, lastUsed time.Time) bool {
		if c.removed[id] {
			return true
		}
		_, err := c.store.Find(id)
		return errors.Is(err, journal.ErrNoRun) && time.Since(lastUsed) > longestStart
	}
	removed, err := private.Clean(ctx, c.home, private.CleanOptions{Before: c.before, DryRun: c.DryRun, Gone: gone})
	c.Workspaces = append(c.Workspaces, removed...)
	return err
}

// cleanStrays prunes the worktrees of runs that failed before they were recorded.
func (c *cleaner) cleanStrays(ctx context.Context) error {
	lost, err := c.store.Lost(0)
	if err != nil {
		return err
	}
	dirs, err := foldersIn(workspace.Dir(c.home, ""))
	for _, dir := range dirs {
		id := filepath.Base(dir)
		if !c.abandoned(dir) || slices.Contains(lost, id) {
			continue
		}
		if _, err := c.store.Find(id); errors.Is(err, journal.ErrNoRun) {
			c.cleanWorktrees(ctx, id)
		}
	}
	return err
}

func foldersIn(dir string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") { // a hidden one is a worktree's side folder
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}
