package builder

import (
	"fmt"
	"io/fs"

	"rein/internal/format"
	"rein/library"
)

// NewFlowFrom writes a flow to edit, from the template "blank", "starter" or "armaflow".
func (svc *Service) NewFlowFrom(template, name string) (*Created, error) {
	if err := svc.hidesNone(name, true); err != nil {
		return nil, err
	}
	switch template {
	case "", "blank":
		return svc.writeTrusted(name, map[string]string{"flow.yaml": "steps: []\n"})
	case "starter":
		return svc.NewFlow(name)
	case format.ArmaFlow:
		return svc.writeTrusted(name, map[string]string{name + ".armaflow": "/name " + name + "\n"})
	default:
		return nil, fmt.Errorf("there is no template %q; use blank, starter or armaflow", template)
	}
}

// CopyFlow makes a flow folder of the project's own: of a built-in flow as it is
// written, and of any other by converting it. A copy may take the place of its own built-in original.
func (svc *Service) CopyFlow(at format.Location, name string) (*Created, error) {
	if err := svc.hidesNone(name, true); err != nil && (!at.Builtin || name != at.Name) {
		return nil, err
	}
	if !at.Builtin {
		dir, err := svc.placeFor(name)
		if err != nil {
			return nil, err
		}
		converted, err := svc.Flows.Convert(at.Path, dir)
		if err != nil {
			return nil, err
		}
		return &Created{Name: name, Dir: dir, Files: converted.Files}, nil
	}
	files := map[string]string{}
	err := fs.WalkDir(library.Flows, at.Name, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(library.Flows, path)
		files[path[len(at.Name)+1:]] = string(data)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", at.Name, err)
	}
	return svc.writeTrusted(name, files)
}
