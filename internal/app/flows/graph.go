package flows

import (
	"errors"
	"fmt"
	"strings"

	"rein/internal/check"
	"rein/internal/flow/diagram"
	"rein/internal/format"
	"rein/internal/format/phases"
	"rein/internal/run"
	"rein/internal/text/diag"
)

// Graph is a flow, drawn.
type Graph struct {
	Flow     string    `json:"flow"`
	Format   string    `json:"format"`
	Text     string    `json:"graph"`
	Problems diag.List `json:"problems"` // with an error, the drawing may lack something
}

// Graph draws a flow of any format, as "mermaid" or "dot". A flow that is only
// wrong is drawn too, since a picture is how a cycle is understood. For a .flw file,
// catalog may name a flow_catalog.json.
func (svc *Service) Graph(name, language, catalog string) (*Graph, error) {
	draw, known := map[string]func(diagram.Diagram) string{"mermaid": diagram.Diagram.Mermaid, "dot": diagram.Diagram.DOT}[strings.ToLower(language)]
	if !known {
		return nil, fmt.Errorf("there is no graph format %q; use mermaid or dot", language)
	}
	at, err := svc.Runs.Finder().Locate(name)
	if err != nil {
		return nil, err
	}
	if catalog != "" && at.Format != format.FLW {
		return nil, fmt.Errorf("--catalog is for a .flw file, which %s is not; leave it out", name)
	}
	drawing, problems := svc.diagramOf(at, catalog)
	if len(drawing.Nodes) == 0 && problems.HasErrors() {
		return nil, &run.Invalid{Problems: problems.Sorted(), Source: svc.Runs.Finder().Source}
	} else if len(drawing.Nodes) == 0 {
		return nil, errors.New(name + " has nothing to draw")
	}
	return &Graph{Flow: at.Name, Format: strings.ToLower(language), Text: draw(drawing), Problems: diag.NewReport(problems).Problems}, nil
}

func (svc *Service) diagramOf(at format.Location, catalog string) (diagram.Diagram, diag.List) {
	if at.Format == format.FLW {
		types, problems := svc.nodeTypes(catalog)
		if types == nil {
			return diagram.Diagram{}, problems
		}
		graph, problems := types.Read(at.Path)
		return graph.Diagram(), svc.Runs.FromStartDir(problems)
	}
	f, problems := svc.Runs.Finder().Load(at)
	problems.Add(check.Flow(f, check.Environment{})...)
	if at.Format == format.Phases {
		f = phases.Unfold(f)
	}
	return diagram.OfFlow(f), problems
}
