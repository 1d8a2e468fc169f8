// Package history makes cases of a repository's own commits. An agent is given the files of a commit's
// parent and what the commit was for, and the commit's tests, which it never sees, judge its work.
//
// Under the state folder:
//
//	history/PROJECT/  what the tests showed of each commit that has been tried
//	history/scratch/  projects in which tests are running
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/run"
	"rein/internal/settings"
	"rein/internal/sys/paths"
	"rein/internal/text/secret"
)

// Repository is the user's checkout, which is only ever read. It is for one goroutine at a time.
type Repository struct {
	Dir string // the work folder

	runs    *run.Service
	top     *repo.Folder
	prefix  string // the way from top to Dir
	config  *settings.Settings
	secrets *secret.Redactor

	stage   stage
	ignored *provision.Inventory // nil until it is needed
	named   []string             // the ignored files that the settings ask for
}

// Open reads the settings that hold for a work folder, which by default is the start folder.
func Open(ctx context.Context, runs *run.Service, workdir string) (*Repository, error) {
	dir, err := run.ExistingFolder(runs.Abs(cmp.Or(workdir, runs.StartDir)))
	if err != nil {
		return nil, err
	}
	folder, err := repo.Open(dir, runs.Home)
	if err != nil {
		return nil, err
	}
	r := &Repository{Dir: folder.Dir, runs: runs}
	if r.top, r.prefix = folder.Whole(ctx); !folder.InGit() || !paths.Exists(filepath.Join(r.top.Dir, ".git")) {
		return nil, fmt.Errorf("%s is not in a git repository, so it has no history to take cases from", dir)
	}
	config, problems := runs.SettingsOf(run.Options{StartDir: runs.StartDir, Workdir: dir, NoProject: runs.NoProject})
	if r.config = config; problems.HasErrors() {
		return nil, &run.Invalid{Problems: problems, Source: runs.Finder().Source, Untrusted: config.Untrusted}
	}
	r.secrets = secret.NewRedactor(slices.Concat(config.Env, config.Secrets))
	return r, nil
}

const scratchName = "scratch"

func stateDir(home string, elem ...string) string {
	return filepath.Join(paths.Resolve(home), "history", filepath.Join(elem...))
}

// Clean removes what was learnt of commits before a time, and the scratch projects that a kill has left.
func Clean(home string, before time.Time) (err error) {
	const longestTest = 24 * time.Hour
	for _, folder := range paths.Entries(stateDir(home)) {
		for _, path := range paths.Entries(folder) {
			info, missing := os.Lstat(path)
			if missing == nil && info.ModTime().Before(before) && (!info.IsDir() || time.Since(info.ModTime()) > longestTest) {
				err = errors.Join(err, provision.RemoveAll(path))
			}
		}
	}
	return err
}
