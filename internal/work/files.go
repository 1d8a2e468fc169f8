package work

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"rein/internal/sys/paths"
)

// FileCheck holds the options of CheckFiles.
type FileCheck struct {
	LineCount bool
	Newer     string // a file to compare times with
	Touch     bool
}

// FileResults is the answer of CheckFiles.
type FileResults struct {
	Results []map[string]any `json:"results"`
}

// CheckFiles reports on paths of the project.
func (p *Project) CheckFiles(names []string, check FileCheck) (*FileResults, error) {
	if len(names) == 0 || check.Touch && check.Newer != "" {
		return nil, Refuse("INVALID_INPUT", "give one or more paths, and not both --touch and --newer")
	}
	for _, name := range append([]string{check.Newer}, names...) {
		if _, err := p.local(name); err != nil {
			return nil, err
		}
	}
	reference, err := os.Stat(p.path(check.Newer))
	if err != nil {
		return nil, Refuse("PATH_NOT_FOUND", "%s; give --newer a file that exists", explain(check.Newer, err))
	}
	all := &FileResults{Results: []map[string]any{}}
	for _, name := range names {
		switch {
		case check.Touch:
			created, err := p.touch(name)
			if err != nil {
				return nil, err
			}
			all.Results = append(all.Results, map[string]any{"path": name, "exists": true, "created": created})
		case check.Newer == "":
			all.Results = append(all.Results, p.inspect(name, check.LineCount))
		default:
			all.Results = append(all.Results, p.compareTimes(name, reference.ModTime()))
		}
	}
	return all, nil
}

func (p *Project) touch(name string) (created bool, err error) {
	if paths.Exists(p.path(name)) {
		return false, nil
	}
	if _, err := p.writable(name); err != nil {
		return false, err
	}
	return p.createIfMissing(name, "")
}

func (p *Project) inspect(name string, lineCount bool) map[string]any {
	full := p.path(name)
	info, err := os.Stat(full)
	result := map[string]any{"path": name, "resolved": full, "exists": err == nil, "readable": false}
	if lineCount {
		result["line_count"] = nil
	}
	if err != nil || !info.IsDir() && !info.Mode().IsRegular() { // opening a pipe would block
		return result
	}
	file, err := os.Open(full)
	if err != nil {
		return result
	}
	defer file.Close()
	if result["readable"] = true; lineCount && !info.IsDir() {
		lines, chunk := 1, make([]byte, 64<<10)
		for err == nil {
			var n int
			n, err = file.Read(chunk)
			lines += bytes.Count(chunk[:n], []byte("\n"))
		}
		result["line_count"] = lines
	}
	return result
}

var notCompared = []string{"node_modules", ".git", "vendor", ".next", "dist", "build", ".cache", "__pycache__"}

func (p *Project) compareTimes(name string, reference time.Time) map[string]any {
	root := paths.Resolve(p.path(name))
	result := map[string]any{"path": name, "resolved": p.path(name), "newer": false}
	err := filepath.WalkDir(root, func(full string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && full != root && slices.Contains(notCompared, entry.Name()):
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil && !entry.IsDir() && info.ModTime().After(reference) {
			result["newer"] = true
			return fs.SkipAll
		}
		return nil
	})
	if err != nil {
		result["error"] = explain(name, err)
	}
	return result
}
