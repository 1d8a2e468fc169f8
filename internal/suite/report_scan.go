package suite

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// reportScan is what a walk of the work folder finds out about reports, and about the projects that they speak of.
type reportScan struct {
	reports  map[string]stamp // the files that may be reports
	goMods   []string
	hasMaven bool
}

type stamp struct{ size, modified int64 }

// withoutReports names the folders that hold other people's files, or samples of reports and a build's copies of them.
var withoutReports = []string{
	".git", "node_modules", "site-packages", "__pycache__", ".tox", ".nox", ".m2",
	"testdata", "fixtures", "__fixtures__", "resources", "classes", "test-classes",
}

func scanFolder(work string) reportScan {
	s := reportScan{reports: map[string]stamp{}}
	s.walk(work, true)
	return s
}

func (s *reportScan) walk(dir string, top bool) {
	entries, _ := os.ReadDir(dir) // a folder that cannot be read holds no report of ours
	if !top && slices.ContainsFunc(entries, marksEnvironment) {
		return
	}
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case entry.IsDir():
			if !slices.Contains(withoutReports, name) {
				s.walk(filepath.Join(dir, name), false)
			}
		case name == "go.mod":
			s.goMods = append(s.goMods, filepath.Join(dir, name))
		case name == "pom.xml":
			s.hasMaven = true
		case entry.Type().IsRegular() && (strings.HasSuffix(name, ".xml") || strings.HasSuffix(name, ".tap")):
			info, err := entry.Info()
			if err == nil {
				s.reports[filepath.Join(dir, name)] = stamp{info.Size(), info.ModTime().UnixNano()}
			}
		}
	}
}

func marksEnvironment(entry fs.DirEntry) bool {
	return entry.Name() == "pyvenv.cfg" || entry.Name() == "conda-meta"
}

// changedSince lists, in order, the possible reports that are new or were written again.
func (s *reportScan) changedSince(before reportScan) []string {
	var changed []string
	for path, now := range s.reports {
		if before.reports[path] != now {
			changed = append(changed, path)
		}
	}
	slices.Sort(changed)
	return changed
}
