package flows

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"rein/internal/check"
	"rein/internal/format"
	"rein/internal/format/convert"
	"rein/internal/run"
	"rein/internal/sys/paths"
	"rein/internal/text/diag"
)

// Converted is a flow that has been written as a folder.
type Converted struct {
	Flow     string    `json:"flow"`     // the folder
	Subflows []string  `json:"subflows"` // the folders beside it
	Files    []string  `json:"files"`
	Problems diag.List `json:"problems"` // warnings about the source
}

// Convert writes a flow of any format as the new folder dir, with its sub-flows
// beside it. After an error nothing has been written.
func (svc *Service) Convert(name, dir string) (*Converted, error) {
	if dir == "" {
		return nil, errors.New("name the folder to write, such as flows/mine")
	}
	dir = filepath.Clean(svc.Runs.Abs(dir))
	if paths.Exists(dir) {
		return nil, fmt.Errorf("%s already exists, and rein overwrites nothing; name a new folder", svc.Runs.Relative(dir))
	}
	finder, parent := svc.Runs.Finder(), filepath.Dir(dir)
	at, err := finder.Locate(name)
	if err != nil {
		return nil, err
	}
	// What the settings lack does not stop a flow from being written down.
	f, problems := finder.Load(at)
	problems.Add(check.Flow(f, check.Environment{})...)
	var folders []convert.Folder
	if !problems.HasErrors() {
		var refused diag.List
		folders, refused = convert.Flow(f, filepath.Base(dir), convert.Options{
			Roles: finder.Roles(format.Location{Path: dir}),
			Taken: func(name string) bool { return paths.Exists(filepath.Join(parent, name)) },
		})
		problems.Add(refused...)
	}
	if problems.HasErrors() {
		return nil, &run.Invalid{Problems: problems.Sorted(), Source: finder.Source}
	}
	if err := convert.Write(parent, folders); err != nil {
		return nil, fmt.Errorf("writing %s: %w", svc.Runs.Relative(dir), err)
	}
	return converted(svc.Runs.Relative(parent), folders, problems), nil
}

func converted(parent string, folders []convert.Folder, warnings diag.List) *Converted {
	c := &Converted{Flow: filepath.Join(parent, folders[0].Name), Subflows: []string{}, Problems: diag.NewReport(warnings).Problems}
	for i, folder := range folders {
		if i > 0 {
			c.Subflows = append(c.Subflows, filepath.Join(parent, folder.Name))
		}
		for _, file := range slices.Sorted(maps.Keys(folder.Files)) {
			c.Files = append(c.Files, filepath.Join(parent, folder.Name, file))
		}
	}
	return c
}
