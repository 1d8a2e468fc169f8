package evidence

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/suite"
	"rein/internal/sys/paths"
	"rein/internal/text/plain"
)

// findStale runs the suites without the project's artifacts. If they pass all the same, they renew those or do not
// load them. An artifact outside the copy cannot be taken away, so a command that the user has named is trusted to renew it.
func (t *trial) findStale(ctx context.Context, isNamed bool) error {
	artifacts, err := t.artifacts(ctx)
	if err != nil {
		return err
	}
	// Each kind has a run of its own, so that one which is stale does not condemn the others.
	for _, kind := range []suite.Kind{suite.Package, suite.Extension, suite.Generated} {
		some := filter(artifacts, func(a suite.Artifact) bool { return a.Kind == kind })
		var files []string
		for _, a := range some {
			files = add(files, a.Files...)
		}
		needed, err := t.needs(ctx, files)
		if err != nil {
			return err
		}
		t.Stale = append(t.Stale, filter(some, func(a suite.Artifact) bool { return len(a.Files) > 0 && needed || len(a.Files) == 0 && !isNamed })...)
	}
	for _, a := range t.Stale {
		t.Notes = add(t.Notes, fmt.Sprintf("%s, so a change to its source cannot be judged", describeStale(a)))
	}
	return nil
}

func describeStale(a suite.Artifact) string {
	what := "an installed duplicate of the project"
	if len(a.Files) > 0 {
		what = plain.Some(a.Files, 3)
	}
	return "the tests load " + what + " without renewing it"
}

// artifacts lists those that no suite is known to renew, and notes the folders that Python imports in place of others.
func (t *trial) artifacts(ctx context.Context) ([]suite.Artifact, error) {
	copied, err := t.harness.untracked(ctx, t.setting)
	if err != nil {
		return nil, err
	}
	artifacts := filter(suite.FindArtifacts(t.setting.Folder.Dir, t.base.Names(), copied.ignored), func(a suite.Artifact) bool {
		isBuilt := slices.ContainsFunc(t.Suites, func(s suite.Suite) bool { return slices.Contains(s.Builds, a.Source) })
		return !isBuilt || a.Kind != suite.Package || strings.Contains(a.Files[0], "node_modules/")
	})
	local := func(path string) (string, bool) {
		name, inside := paths.Inside(copied.dir, path)
		return filepath.ToSlash(name), inside
	}
	for _, install := range copied.installs {
		project, inside := local(install.Project)
		root, _ := local(install.Root)
		var files []string
		for _, file := range install.Files {
			if name, inside := local(file); inside {
				files = append(files, name)
			}
		}
		switch {
		case !inside:
		case install.Replaced:
			t.Imports = add(t.Imports, root)
		case len(files) == 0 && !install.Local: // It is some other environment's release.
		case install.Root == "", len(files) == 0 && root == ".": // Python finds the work folder's own modules first.
			artifacts = append(artifacts, suite.Artifact{Files: files, Source: project, Kind: suite.Extension})
		default:
			artifacts = append(artifacts, suite.Artifact{Files: files, Source: project, Kind: suite.Package})
		}
	}
	return artifacts, nil
}

// needs reports whether a test that passes at the start does not pass, in two runs, without some ignored files.
func (t *trial) needs(ctx context.Context, files []string) (bool, error) {
	if len(files) == 0 {
		return false, nil
	}
	lost := t.start.with(suite.Passed)
	for nth := 0; nth < 2 && len(lost) > 0; nth++ {
		run, err := t.testWithout(ctx, t.base, nth, files)
		if gaveNoResult(err) {
			return true, nil
		} else if err != nil {
			return false, err
		}
		lost = run.notPassing(lost)
	}
	return len(lost) > 0, nil
}

// removeFiles deletes what is at or under the names in dir, but leaves the folders, which a build may expect.
// It follows no link out of dir.
func removeFiles(dir string, names []string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		info, err := root.Lstat(name)
		switch {
		case err != nil: // The copy goes without it, or it is not the copy's.
			continue
		case !info.IsDir():
			err = root.Remove(name)
		default:
			err = fs.WalkDir(root.FS(), name, func(file string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() {
					return err
				}
				return root.Remove(file)
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
