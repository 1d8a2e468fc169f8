package provision

import (
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"rein/internal/sys/paths"
)

// uvKeys are the files by whose change time uv decides to build and install a local project again.
var uvKeys = []string{"pyproject.toml", "setup.py", "setup.cfg"}

// RenewInstalls tells uv that the projects installed from the copy at top are up to
// date, although their files are new. It passes over a project for which changed is
// true of a manifest's name, and notes the stamps of what it rewrites in files.
// It reports whether it rewrote anything.
func RenewInstalls(top string, dependencies []string, files Ledger, changed func(name string) bool) (bool, error) {
	renewed := false
	for _, record := range uvRecords(top, dependencies) {
		name, _ := paths.Inside(top, record)
		project, ok := installedFrom(top, filepath.Dir(record))
		e := files[filepath.ToSlash(name)]
		if !ok || e == nil || slices.ContainsFunc(uvKeys, func(key string) bool { return changed(path.Join(project, key)) }) {
			continue
		}
		old := ReadSmall(record)
		content := renewRecord(old, filepath.Join(top, project))
		if slices.Equal(old, content) {
			continue
		}
		if err := errors.Join(os.Remove(record), os.WriteFile(record, content, e.Mode.Perm())); err != nil {
			return false, err
		}
		_, e.Made, _ = Lstat(record)
		renewed = true
	}
	return renewed, nil
}

func uvRecords(top string, dependencies []string) (records []string) {
	for _, folder := range dependencies {
		for _, site := range SitePackages(filepath.Join(top, folder)) {
			entries, _ := os.ReadDir(site)
			for _, e := range entries {
				record := filepath.Join(site, e.Name(), "uv_cache.json")
				if filepath.Ext(e.Name()) == ".dist-info" && paths.Exists(record) {
					records = append(records, record)
				}
			}
		}
	}
	return records
}

// installedFrom returns the folder in top from which the package with this dist-info folder was installed.
func installedFrom(top, info string) (project string, ok bool) {
	project, ok = paths.Inside(top, originOf(info))
	return filepath.ToSlash(project), ok
}

// renewRecord returns uv's record of a build with the times that the project's files have now.
func renewRecord(old []byte, project string) []byte {
	var record map[string]any
	if json.Unmarshal(old, &record) != nil || record["timestamp"] == nil {
		return old
	}
	var newest int64
	for _, key := range uvKeys {
		_, stamp, _ := Lstat(filepath.Join(project, key))
		newest = max(newest, stamp.Changed)
	}
	record["timestamp"] = uvTime(newest)
	folders, _ := record["directories"].(map[string]any)
	for name, was := range folders {
		_, stamp, _ := Lstat(filepath.Join(project, name))
		switch was.(type) {
		case map[string]any:
			folders[name] = uvTime(created(filepath.Join(project, name)))
		case float64: // where the system does not tell when a folder was made
			folders[name] = stamp.Inode
		}
	}
	content, err := json.Marshal(record)
	if err != nil {
		return old
	}
	return content
}

func uvTime(nanoseconds int64) map[string]int64 {
	t := time.Unix(0, nanoseconds)
	return map[string]int64{"secs_since_epoch": t.Unix(), "nanos_since_epoch": int64(t.Nanosecond())}
}
