package builder

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/run/record"
	"rein/library"
)

// designFlow is the library flow that writes flows.
const designFlow = "_design"

// Design asks for a flow to be written from a description.
type Design struct {
	Name        string
	Description string
	run.Choices
	MaxCost meter.Money
}

// DesignFlow has a model design a flow, in a scratch folder, and writes it only if it
// passes `rein check`. drive runs the designing; its error is returned as it is.
func (svc *Service) DesignFlow(ctx context.Context, d Design, drive func(*run.Session) (*run.Outcome, error)) (*Created, error) {
	if _, err := svc.placeFor(d.Name); err != nil {
		return nil, err
	}
	inputs, err := designInputs()
	if err != nil {
		return nil, err
	}
	if d.Workdir, err = os.MkdirTemp("", "rein-design-"); err != nil {
		return nil, err
	}
	session, err := svc.Runs.Start(ctx, run.Start{Flow: "library:" + designFlow, Choices: d.Choices, Task: &d.Description, Inputs: inputs, MaxCost: d.MaxCost})
	if err != nil {
		os.Remove(d.Workdir)
		return nil, err
	}
	outcome, err := drive(session)
	if err != nil {
		return nil, err // the scratch folder stays, so that the run can be resumed
	}
	os.RemoveAll(d.Workdir)
	text, err := outcome.Result.Head(outcome.Result.Len())
	if err != nil {
		return nil, err
	}
	return svc.create(d.Name, map[string]string{"flow.yaml": strings.TrimSpace(text) + "\n"}, record.Suggestion{To: "see what it would do", Command: "--dry-run"})
}

func designInputs() (map[string]string, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding rein's own program, to check the design with: %w", err)
	}
	guide, err := fs.ReadFile(library.Flows, designFlow+"/guide.txt")
	if err != nil {
		return nil, err
	}
	pages := []map[string]string{{"kind": "", "text": string(guide)}}
	reference := flow.Language().Pages()
	for _, kind := range slices.Sorted(maps.Keys(reference)) {
		pages = append(pages, map[string]string{"kind": kind, "text": reference[kind]})
	}
	var kinds strings.Builder
	for _, kind := range flow.Language().Kinds {
		fmt.Fprintf(&kinds, "%s: %s\n", kind.Name, kind.Description)
	}
	encoded, err := json.Marshal(pages)
	return map[string]string{flow.ProgramInput: program, "kinds": kinds.String(), "pages": string(encoded)}, err
}
