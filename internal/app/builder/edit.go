package builder

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"rein/internal/format"
	"rein/internal/format/flw"
	"rein/internal/format/phases"
	"rein/internal/run"
	"rein/internal/text/diag"
	"rein/internal/text/textfile"
)

// ErrReadOnly is wrapped by the error of an edit to a flow that cannot take one.
var ErrReadOnly = errors.New("it is read-only")

// Edit is a flow as an editor holds it, in its own format's terms.
type Edit struct {
	Document json.RawMessage   `json:"document"`                                                     // flow.yaml as JSON, or a drawing; null if the file does not parse
	Files    map[string]string `json:"files" jsonschema:"Null unless the flow is a folder"`          // a folder's prompts, by their paths in it; one that is left out stays as it is
	Layout   map[string]Point  `json:"layout" jsonschema:"Null unless the flow is a folder"`         // where a person has put a folder's nodes
	Digests  map[string]string `json:"digests" jsonschema:"Null for a format that cannot be edited"` // of each file as it was opened
}

// Point is a place on the canvas, in pixels.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Preview is what saving an edit would give.
type Preview struct {
	Texts    []FileText `json:"texts"` // of the files that define the flow
	Problems diag.List  `json:"problems"`
}

// FileText is a file of a flow.
type FileText struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Opened is a flow, ready for an editor.
type Opened struct {
	format.Location
	Editable bool   `json:"editable"`
	Version  string `json:"version"` // changes whenever any of its files does
	Edit
	Preview
}

// editor is the files of a flow in a format that can be edited, as they are on disk now.
type editor interface {
	// open fills in the document, which stays nil when the file does not parse.
	open() (Edit, []FileText)
	// draft works out what an edit would write.
	draft(Edit) (*draft, error)
}

// draft is an edit as the new text of files.
type draft struct {
	changes  []change // in the order to write them: what is referred to comes first
	texts    []FileText
	refusals diag.List // why no file can say the edit
	place    func(diag.List) diag.List
}

type change struct {
	name string // in Edit.Digests
	file *textfile.File
	text string
}

func editorOf(at format.Location) editor {
	switch at.Format {
	case format.Folder:
		return newFolderEditor(at)
	case format.ArmaFlow:
		return newArmaEditor(at)
	default:
		return nil
	}
}

// Open reads a flow for an editor. One that does not parse opens with its text and its problems.
func (svc *Service) Open(at format.Location) (*Opened, error) {
	e := editorOf(at)
	if e == nil {
		return svc.openDrawing(at)
	}
	o := &Opened{Location: at}
	o.Edit, o.Texts = e.open()
	o.Version = versionOf(o.Digests, o.Texts)
	if o.Editable = o.Document != nil && !at.Builtin; o.Editable {
		if d, err := e.draft(o.Edit); err == nil {
			o.Problems = svc.previewOf(at, d).Problems
			return o, nil
		}
	}
	o.Problems = svc.problemsOf(at)
	return o, nil
}

func (svc *Service) openDrawing(at format.Location) (o *Opened, err error) {
	o = &Opened{Location: at}
	o.Texts = svc.soleText(at)
	o.Version, o.Problems = versionOf(nil, o.Texts), svc.problemsOf(at)
	var drawing any
	switch at.Format {
	case format.FLW:
		drawing, _ = flw.Builtin().Read(at.Path)
	case format.Phases:
		f, _ := svc.Runs.Finder().Load(at)
		drawing = phases.Draw(f)
	default:
		drawing, _ = svc.Runs.Finder().DrawWorkflow(at)
	}
	o.Document, err = json.Marshal(drawing)
	return o, err
}

// Preview checks an edit as `rein check` would once it was saved, and writes nothing.
func (svc *Service) Preview(at format.Location, edit Edit) (*Preview, error) {
	d, err := draftOf(at, edit)
	if err != nil {
		return nil, err
	}
	return svc.previewOf(at, d), nil
}

func draftOf(at format.Location, edit Edit) (*draft, error) {
	e := editorOf(at)
	if e == nil || at.Builtin {
		return nil, fmt.Errorf("not editing %s: %w; make a copy as a flow folder", at.Name, ErrReadOnly)
	}
	d, err := e.draft(edit)
	if err != nil {
		return nil, err
	}
	for _, c := range d.changes {
		if err := unchangedSince(edit, c.name, c.file); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func unchangedSince(edit Edit, name string, file *textfile.File) error {
	if len(edit.Digests) == 0 {
		return errors.New("the edit has no digests; send back those that came with the flow, so that no newer change is overwritten")
	}
	if edit.Digests[name] != file.Digest {
		return fmt.Errorf("not saving %s: %w", name, textfile.ErrChanged)
	}
	return nil
}

func (svc *Service) previewOf(at format.Location, d *draft) *Preview {
	problems := d.refusals
	if !problems.HasErrors() {
		overlay := map[string]string{}
		for _, c := range d.changes {
			overlay[c.file.Path] = c.text
		}
		if problems = svc.problemsWith(at, overlay); d.place != nil {
			problems = d.place(problems)
		}
	}
	return &Preview{Texts: d.texts, Problems: diag.NewReport(svc.Runs.FromStartDir(problems)).Problems}
}

func (svc *Service) problemsWith(at format.Location, overlay map[string]string) diag.List {
	finder := svc.Runs.Finder()
	finder.Overlay = overlay
	s, err := svc.Runs.Prepare(finder, at.Path, run.Choices{Named: at.Name})
	if err != nil { // such as a work folder that is missing, which an edit can mend
		_, problems := finder.Load(at)
		return append(problems, diag.Errorf(diag.Pos{File: svc.Runs.Relative(at.Path)}, "cannot_start", "%v", err))
	}
	s.Lenient() // A save allows what the edit adds.
	return s.Problems
}

// saving keeps two saves from both finding a file unchanged.
var saving sync.Mutex

// Save writes the files that an edit changes, each atomically, and opens the flow
// again. A flow with problems is saved too: it is work in progress. If any of the
// files has changed since it was opened, none is written.
func (svc *Service) Save(at format.Location, edit Edit) (*Opened, error) {
	saving.Lock()
	defer saving.Unlock()
	d, err := draftOf(at, edit)
	if err != nil {
		return nil, err
	} else if d.refusals.HasErrors() {
		return nil, &run.Invalid{Problems: svc.Runs.FromStartDir(d.refusals).Sorted(), Source: svc.Runs.Finder().Source}
	}
	before := svc.Runs.RequestsOf(at.Path)
	for _, c := range d.changes {
		if err := c.file.Save(c.text); err != nil {
			return nil, err
		}
	}
	if err := svc.trustEdit(at.Path, before); err != nil {
		return nil, err
	}
	return svc.Open(at)
}
