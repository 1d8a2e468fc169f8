package clean

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rein/internal/git/provision"
	"rein/internal/git/workspace"
	"rein/internal/run"
)

// cleanConversations removes what agent programs keep for runs that are gone.
func (c *cleaner) cleanConversations() error {
	// The folders are listed first, since a run is on record before it has one.
	own, ownErr := foldersIn(run.ProvidersDir(c.home, run.OfRuns))
	shared, sharedErr := foldersIn(run.ProvidersDir(c.home))
	runs, lost, err := c.staying()
	if err = errors.Join(ownErr, sharedErr, err); err != nil {
		return err
	}
	stays, sharing := provision.SetOf(lost), len(lost) > 0
	for _, head := range runs {
		options, err := run.OptionsOf(head)
		stays[head.ID] = true
		sharing = sharing || !head.Fake && !head.Remote && (err != nil || !options.OwnConversations)
	}
	own = slices.DeleteFunc(own, func(dir string) bool { return stays[filepath.Base(dir)] })
	shared = slices.DeleteFunc(shared, func(dir string) bool {
		return sharing || filepath.Base(dir) == run.OfRuns || filepath.Base(dir) == run.OfCaches
	})
	for _, dir := range slices.Concat(own, shared) {
		if !c.DryRun {
			if err := provision.RemoveAll(dir); err != nil {
				return err
			}
		}
		c.Conversations = append(c.Conversations, dir)
	}
	return nil
}

// cleanFolders reports the runs that the journal has lost. It removes the folders of
// those that failed before they were recorded, or whose removal was cut off.
func (c *cleaner) cleanFolders() error {
	dirs, err := foldersIn(c.store.Dir(""))
	if err != nil {
		return err
	}
	runs, lost, err := c.staying()
	if err != nil {
		return err
	}
	stays := provision.SetOf(lost)
	for _, head := range runs {
		stays[head.ID] = true
	}
	for _, id := range lost {
		c.Kept = append(c.Kept, Kept{Run: id, Why: "the journal lacks it: " + c.store.WhyLost()})
	}
	for _, dir := range dirs {
		if !c.DryRun && !stays[filepath.Base(dir)] && c.abandoned(dir) {
			err = errors.Join(err, provision.RemoveAll(dir))
		}
	}
	return err
}

// abandoned reports whether a folder is too old to be that of a run which is still starting.
func (c *cleaner) abandoned(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && !info.ModTime().After(c.before) && time.Since(info.ModTime()) >= longestStart
}

// Ignored is output that goes with a run, and that no commit has because git ignores it.
type Ignored struct {
	Run    string   `json:"run"`
	Folder string   `json:"folder"`
	Files  []string `json:"files"` // relative to the folder
}

func (c *cleaner) nameIgnored(i Ignored) {
	if len(i.Files) > 0 {
		c.Ignored = append(c.Ignored, i)
	}
}

// onlyCopyOf says why ignored files keep their run, if they do.
func (c *cleaner) onlyCopyOf(files []string) string {
	if len(files) == 0 || c.ignoredToo {
		return ""
	}
	return "it made ignored files that are in no commit: " + strings.Join(workspace.Abridge(files), ", ") +
		"; move them out, or let them go with --ignored"
}

// keptApart is the output of a run's steps that could not come back from their worktrees.
func (c *cleaner) keptApart(id string) Ignored {
	var files []string
	dir := run.ApartDir(c.home, id)
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error { // most runs have none
		if err == nil && !e.IsDir() {
			files = append(files, name)
		}
		return err
	})
	return Ignored{id, dir, files}
}

// Abridged is the files, as few as a person would read.
func (i Ignored) Abridged() []string { return workspace.Abridge(i.Files) }
