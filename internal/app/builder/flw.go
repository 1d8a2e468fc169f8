package builder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"rein/internal/flow"
	"rein/internal/format/flw"
	"rein/internal/run"
	"rein/internal/run/record"
	"rein/internal/sys/proc"
	"rein/internal/text/textfile"
)

const (
	// flwFlow is the library flow that writes .flw files.
	flwFlow = "_design-flw"
	// flwCatalog is the copy of a --catalog in that flow's work folder. Its gates can read it there, and a resumed run
	// has the types that it began with.
	flwCatalog = "flow_catalog.json"
)

// DesignFLW has a model design the .flw file that d names, from the types in a catalog file, or the built-in ones if
// that is "". The run's last step writes the file, so a run that stops short writes it when it is resumed. drive runs
// the designing; its error is returned as it is.
func (svc *Service) DesignFLW(ctx context.Context, d Design, catalog string, drive func(*run.Session) (*run.Outcome, error)) (*Created, error) {
	if strings.TrimSpace(d.Description) == "" {
		return nil, errors.New(`a .flw file is designed by a model; say what it is to do with --describe "..."`)
	}
	path := svc.Runs.Abs(d.Name)
	if svc.Runs.Flows != "" && filepath.Base(d.Name) == d.Name {
		path = filepath.Join(svc.Runs.Flows, d.Name)
	}
	if err := vacant(path, svc.Runs.Relative(path)); err != nil {
		return nil, err
	}
	session, err := svc.startFLW(ctx, &d, catalog, path)
	if err != nil {
		os.RemoveAll(d.Workdir)
		return nil, err
	}
	if _, err := drive(session); err != nil {
		return nil, err // the scratch folder stays, so that the run can be resumed
	}
	os.RemoveAll(d.Workdir)
	name := svc.Runs.Relative(path)
	arguments := proc.Quote(name)
	if catalog != "" {
		arguments += " --catalog " + proc.Quote(catalog)
	}
	return &Created{Name: filepath.Base(path), Dir: filepath.Dir(path), Files: []string{name}, Next: []record.Suggestion{
		{To: "check it after an edit", Command: "rein check " + arguments},
		{To: "draw it", Command: "rein graph " + arguments},
	}}, nil
}

// startFLW makes the scratch folder, which it puts in d, and begins the run there.
func (svc *Service) startFLW(ctx context.Context, d *Design, catalog, path string) (*run.Session, error) {
	scratch, err := os.MkdirTemp("", "rein-design-")
	if d.Workdir = scratch; err != nil {
		return nil, err
	}
	program, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding rein's own program, to check the design with: %w", err)
	}
	types := flw.Builtin()
	if catalog != "" {
		if types, err = svc.copyCatalog(svc.Runs.Abs(catalog), filepath.Join(scratch, flwCatalog)); err != nil {
			return nil, err
		}
	}
	return svc.Runs.Start(ctx, run.Start{
		Flow: "library:" + flwFlow, Choices: d.Choices, Task: &d.Description, MaxCost: d.MaxCost,
		Inputs: map[string]string{flow.ProgramInput: program, "types": types.Roster(), "path": path},
	})
}

func (svc *Service) copyCatalog(from, to string) (*flw.Catalog, error) {
	types, problems := flw.LoadCatalog(from)
	if types == nil {
		return nil, &run.Invalid{Problems: svc.Runs.FromStartDir(problems), Source: svc.Runs.Finder().Source}
	}
	if err := types.CanDesign(); err != nil {
		return nil, fmt.Errorf("no flow can be made from %s: %w", svc.Runs.Relative(from), err)
	}
	file, err := textfile.Read(from)
	if err != nil {
		return nil, err
	}
	return types, textfile.Replace(to, []byte(file.Text))
}

// vacant returns an error unless a new file can go at path, which messages call name.
func vacant(path, name string) error {
	switch _, err := os.Lstat(path); {
	case err == nil:
		return fmt.Errorf("%s already exists, and is left as it is; choose another name", name)
	case !errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s cannot be written: %w", name, errors.Unwrap(err))
	default:
		return nil
	}
}
