package builder

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/format"
	"rein/internal/format/folder"
	"rein/internal/text/textfile"
	"rein/internal/text/yamledit"
	"rein/library"
)

const layoutFile = "layout.json"

// mostPrompts bounds what a folder with much else in it sends to an editor.
const mostPrompts = 2000

// folderEditor edits flow.yaml, the prompts beside it and layout.json.
type folderEditor struct {
	dir  string
	fsys fs.FS
	main string // flow.yaml, as the folder spells it
}

func newFolderEditor(at format.Location) *folderEditor {
	e := &folderEditor{dir: at.Path, fsys: os.DirFS(at.Path)}
	if at.Builtin {
		e.fsys, _ = fs.Sub(library.Flows, at.Name) // it fails only for a name that is not a path
	}
	e.main = folder.FlowFile(e.fsys)
	return e
}

// read gives an empty file for one that does not exist.
func (e *folderEditor) read(name string) (*textfile.File, error) {
	place := filepath.Join(e.dir, filepath.FromSlash(name))
	if info, err := fs.Stat(e.fsys, name); errors.Is(err, fs.ErrNotExist) {
		return &textfile.File{Path: place}, nil
	} else if err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file", name)
	}
	return textfile.ReadFS(e.fsys, name, place)
}

// inside refuses a name that leads out of the folder, by its path or through a link.
func (e *folderEditor) inside(name string) error {
	root, err := os.OpenRoot(e.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := root.Stat(name); !fs.ValidPath(name) || strings.Contains(name, `\`) || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%q does not name a file inside the flow's folder", name)
	}
	return nil
}

func isPrompt(name string) bool {
	return slices.Contains([]string{".md", ".markdown", ".txt"}, strings.ToLower(path.Ext(name)))
}

func (e *folderEditor) open() (Edit, []FileText) {
	edit := Edit{Files: map[string]string{}, Layout: map[string]Point{}, Digests: map[string]string{}}
	main, err := e.read(e.main)
	if err != nil {
		return edit, []FileText{} // the check says why
	}
	edit.Digests[e.main] = main.Digest
	edit.Document, _ = yamledit.Read(main.Path, main.Text) // and so it does here
	for _, name := range e.prompts() {
		if file, err := e.read(name); err == nil {
			edit.Files[name], edit.Digests[name] = file.Text, file.Digest
		}
	}
	if file, positions, err := e.layout(); err == nil {
		edit.Layout, edit.Digests[layoutFile] = positions, file.Digest
	}
	return edit, []FileText{{e.main, main.Text}}
}

func (e *folderEditor) prompts() (names []string) {
	_ = fs.WalkDir(e.fsys, ".", func(name string, entry fs.DirEntry, err error) error { // what cannot be listed is left out
		switch {
		case err != nil:
			return fs.SkipDir
		case len(names) == mostPrompts:
			return fs.SkipAll
		case entry.IsDir() && name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules" || name == "cases"):
			return fs.SkipDir
		case isPrompt(name) && (entry.Type().IsRegular() || e.inside(name) == nil):
			names = append(names, name)
		}
		return nil
	})
	return names
}

func (e *folderEditor) layout() (*textfile.File, map[string]Point, error) {
	positions := map[string]Point{}
	if err := e.inside(layoutFile); err != nil {
		return nil, nil, err
	}
	file, err := e.read(layoutFile)
	if err == nil && strings.TrimSpace(file.Text) != "" {
		err = json.Unmarshal([]byte(file.Text), &positions)
	}
	return file, positions, err
}

func (e *folderEditor) draft(edit Edit) (*draft, error) {
	main, err := e.read(e.main)
	if err != nil {
		return nil, err
	} else if err := unchangedSince(edit, e.main, main); err != nil {
		return nil, err
	} else if _, err := yamledit.Read(main.Path, main.Text); err != nil {
		return nil, fmt.Errorf("not editing %s: %w until it parses; mend it in a text editor", e.main, ErrReadOnly)
	}
	text, err := yamledit.Apply(e.main, main.Text, edit.Document)
	if err != nil {
		return nil, err
	}
	prompts, promptsErr := e.promptChanges(edit)
	layout, layoutErr := e.layoutChanges(edit.Layout)
	changes := slices.Concat(prompts, layout, []change{{e.main, main, text}})
	return &draft{changes: changes, texts: []FileText{{e.main, text}}}, errors.Join(promptsErr, layoutErr)
}

func (e *folderEditor) promptChanges(edit Edit) (changes []change, err error) {
	for _, name := range slices.Sorted(maps.Keys(edit.Files)) {
		if !isPrompt(name) {
			return nil, fmt.Errorf("%q cannot name a prompt; end it in .md or .txt", name)
		} else if err := e.inside(name); err != nil {
			return nil, err
		}
		file, err := e.read(name)
		if err != nil {
			return nil, err
		}
		if text := edit.Files[name]; text != file.Text || file.Digest == "" {
			changes = append(changes, change{name, file, text})
		}
	}
	return changes, nil
}

// layoutChanges writes a node to a line, so that moving one is a one-line diff.
func (e *folderEditor) layoutChanges(positions map[string]Point) ([]change, error) {
	file, stored, err := e.layout()
	switch {
	case len(positions) == 0 || maps.Equal(positions, stored):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("%s cannot be read, and is left as it is; mend or delete it to save positions: %w", layoutFile, err)
	}
	var lines []string
	for _, id := range slices.Sorted(maps.Keys(positions)) {
		name, _ := json.Marshal(id) // a string always can be
		lines = append(lines, fmt.Sprintf(`  %s: {"x": %v, "y": %v}`, name, positions[id].X, positions[id].Y))
	}
	return []change{{layoutFile, file, "{\n" + strings.Join(lines, ",\n") + "\n}\n"}}, nil
}
