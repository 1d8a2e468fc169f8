package format

import (
	"cmp"
	"path/filepath"

	"rein/internal/flow/diagram"
	"rein/internal/format/workflow"
	"rein/internal/text/diag"
	"rein/internal/text/textfile"
)

// DrawWorkflow reads the picture of a workflow.json file.
func (f *Finder) DrawWorkflow(at Location) (diagram.Drawing, diag.List) {
	return workflow.Draw(f.workflowSource(at))
}

func (f *Finder) workflowSource(at Location) workflow.Source {
	return workflow.Source{
		Path: at.Path, Name: at.Name, Workdir: cmp.Or(f.Workdir, f.StartDir), Display: f.display,
		Read: func(path string) (*textfile.File, error) {
			if text, unsaved := f.Overlay[path]; unsaved {
				return textfile.Decode(path, []byte(text))
			}
			return textfile.Read(path)
		},
	}
}

// handoffTarget is the file that a workflow's reader found, whose name may end in just .json.
func handoffTarget(caller Location, path string) Location {
	return Location{Name: workflow.Stem(filepath.Base(path)), Path: filepath.Join(filepath.Dir(caller.Path), path), Format: Workflow}
}
