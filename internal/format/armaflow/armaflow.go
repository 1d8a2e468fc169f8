// Package armaflow reads ArmaFlow scripts and their JSON drawings into the model,
// and edits the two files as one drawing.
//
// Only a script is compiled. A drawing is first written as the script that it
// stands for, whose lines point into the JSON.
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

// Load reads the flow that either of its two files names. The text is used if
// there is one. Text in unsaved, by absolute path, stands in for a file, which
// need not exist. Positions call a file what display does. The flow is never nil.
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

// fromText reads a script, as package textfile gives it, as the content of file.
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
