// Package armaflow reads ArmaFlow scripts and their JSON drawings into the model, and edits the two files together as
// one drawing.
//
// Only scripts are compiled. A drawing is first converted to the equivalent script, whose positions point into the
// JSON.
package armaflow

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"rein/internal/flow"
	"rein/internal/text/diag"
	"rein/internal/text/textfile"
)

const (
	textEnding = ".armaflow"
	jsonEnding = ".json"
)

// Load reads a flow, given the path of either of its two files. It prefers the script to the drawing. unsaved maps
// absolute paths to text that overrides those files, which need not exist. display gives the file names used in
// positions. The flow is never nil.
func Load(name, path string, unsaved map[string]string, display func(string) string) (*flow.Flow, diag.List) {
	textPath, jsonPath := pair(path)
	if _, edited := unsaved[textPath]; edited || exists(textPath) || path == textPath {
		path = textPath
	} else {
		path = jsonPath
	}
	pos := diag.Pos{File: display(path)}
	text, edited := unsaved[path]
	if !edited {
		file, err := textfile.Read(path)
		if err != nil {
			return &flow.Flow{Name: name, Pos: pos}, unreadable(pos.File, err)
		}
		text = file.Text
	}
	if path == textPath {
		return fromText(name, pos.File, text)
	}
	return fromJSON(name, pos.File, text)
}

// fromText compiles a script that package textfile has decoded. file is the name used in positions.
func fromText(name, file, text string) (*flow.Flow, diag.List) {
	s, problems := parse(diag.Pos{File: file, Line: 1, Column: 1}, text)
	f, more := compile(name, diag.Pos{File: file}, s.lines)
	return f, append(problems, more...).Sorted()
}

func fromJSON(name, file, text string) (*flow.Flow, diag.List) {
	pos := diag.Pos{File: file}
	d, from, problems := readDrawing(file, text)
	lines, more := write(d, from)
	if problems.Add(more...); problems.HasErrors() {
		return &flow.Flow{Name: name, Pos: pos}, problems.Sorted()
	}
	f, more := compile(name, pos, lines)
	return f, append(problems, more...).Sorted()
}

// pair gives the paths of a flow's two files, in the letter case that they have on disk.
func pair(path string) (textPath, jsonPath string) {
	if cut := len(path) - len(jsonEnding); cut >= 0 && strings.EqualFold(path[cut:], jsonEnding) {
		return spelt(path[:cut]), path
	}
	return path, spelt(path + jsonEnding)
}

func spelt(path string) string {
	if exists(path) {
		return path
	}
	entries, _ := os.ReadDir(filepath.Dir(path)) // a folder that cannot be listed shows no file
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), filepath.Base(path)) {
			return filepath.Join(filepath.Dir(path), entry.Name())
		}
	}
	return path
}

// In finds the file of the flow that has a folder of its own, as NAME/NAME.armaflow.
func In(dir string) (path string, found bool) {
	for _, ending := range []string{textEnding, textEnding + jsonEnding} {
		if path = spelt(filepath.Join(dir, filepath.Base(dir)+ending)); exists(path) {
			return path, true
		}
	}
	return "", false
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func unreadable(file string, err error) diag.List {
	return diag.List{diag.Unreadable(diag.Pos{File: file}, file, err)}
}
