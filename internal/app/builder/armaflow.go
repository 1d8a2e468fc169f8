package builder

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"rein/internal/format"
	"rein/internal/format/armaflow"
	"rein/internal/text/diag"
	"rein/internal/text/textfile"
)

// armaEditor edits a script and its JSON as one drawing.
type armaEditor struct {
	path string
	doc  *armaflow.Document // nil when there is nothing to draw
}

func newArmaEditor(at format.Location) *armaEditor {
	doc, _ := armaflow.Open(at.Path) // the check finds the same problems
	return &armaEditor{at.Path, doc}
}

func baseName(file *textfile.File) string { return filepath.Base(file.Path) }

func (e *armaEditor) open() (Edit, []FileText) {
	edit, texts := Edit{Digests: map[string]string{}}, []FileText{}
	if e.doc == nil {
		if file, err := textfile.Read(e.path); err == nil {
			texts = append(texts, FileText{baseName(file), file.Text})
		}
		return edit, texts
	}
	for _, file := range []*textfile.File{e.doc.Text, e.doc.JSON} {
		if file.Digest != "" {
			edit.Digests[baseName(file)], texts = file.Digest, append(texts, FileText{baseName(file), file.Text})
		}
	}
	edit.Document, _ = json.Marshal(e.doc.Drawing) // it was read from JSON, or from a script
	return edit, texts
}

func (e *armaEditor) draft(edit Edit) (*draft, error) {
	if e.doc == nil {
		return nil, fmt.Errorf("not editing %s: %w until it parses; mend it in a text editor", filepath.Base(e.path), ErrReadOnly)
	}
	files := []*textfile.File{e.doc.Text, e.doc.JSON}
	for _, file := range files {
		if err := unchangedSince(edit, baseName(file), file); err != nil {
			return nil, err
		}
	}
	var drawing armaflow.Drawing
	decoder := json.NewDecoder(bytes.NewReader(edit.Document))
	decoder.UseNumber()
	if err := decoder.Decode(&drawing); err != nil {
		return nil, fmt.Errorf("reading the drawing: %w", err)
	} else if drawing.Nodes == nil {
		return nil, errors.New("the drawing has no list of nodes")
	}
	opened, texts := e.open()
	d := &draft{texts: texts, place: func(problems diag.List) diag.List { return e.place(drawing, problems) }}
	if edited, _ := json.Marshal(drawing); bytes.Equal(edited, opened.Document) {
		return d, nil // not even the twin of a lone file is written
	}
	script, drawn, problems := e.doc.Render(drawing)
	if problems.HasErrors() {
		d.refusals = problems
		return d, nil
	} else if e.jsonIsBroken() {
		return nil, fmt.Errorf("not saving %s: %w until it parses; mend or delete it", baseName(e.doc.JSON), ErrReadOnly)
	}
	d.texts = nil
	for i, data := range [][]byte{script, drawn} {
		rendered, err := textfile.Decode(files[i].Path, data)
		if err != nil {
			return nil, err
		}
		d.changes = append(d.changes, change{baseName(files[i]), files[i], rendered.Text})
		d.texts = append(d.texts, FileText{baseName(files[i]), rendered.Text})
	}
	return d, nil
}

func (e *armaEditor) jsonIsBroken() bool {
	return e.doc.JSON.Text != "" && !json.Valid([]byte(e.doc.JSON.Text))
}

// place attributes the problems of the script's lines to the nodes that they were written for.
func (e *armaEditor) place(drawing armaflow.Drawing, problems diag.List) diag.List {
	elsewhere := func(p diag.Problem) bool { return filepath.Base(p.Pos.File) != baseName(e.doc.Text) }
	inScript := slices.DeleteFunc(slices.Clone(problems), elsewhere)
	return append(e.doc.Place(drawing, inScript), slices.DeleteFunc(problems, func(p diag.Problem) bool { return !elsewhere(p) })...)
}
