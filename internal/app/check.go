package app

import (
	"errors"
	"fmt"
	"strings"

	"rein/internal/diag"
	"rein/internal/diagram"
	"rein/internal/format"
	"rein/internal/format/flw"
	"rein/internal/paths"
)

// Check asks for flows to be checked as a run would check them.
type Check struct {
	Flows []string // names or paths
	Choices
	Strict  bool   // .flw: read the checklist as written in every dialect
	Catalog string // .flw: a flow_catalog.json in place of the built-in types
}

// Check finds every problem of the flows. It needs no key, and calls nothing.
func (a *App) Check(check Check) (diag.Report, error) {
	finder, options := a.Finder(), flw.Options{Strict: check.Strict}
	var problems diag.List
	if check.Catalog != "" {
		if options.Catalog, problems = flw.LoadCatalog(a.Abs(check.Catalog)); options.Catalog == nil {
			return diag.NewReport(a.fromStartDir(problems)), nil
		}
	}
	anyFLW := false
	for _, name := range check.Flows {
		switch at, err := finder.Locate(name); {
		case err != nil:
			cause, hint, _ := strings.Cut(err.Error(), "; ")
			problems.Add(diag.Errorf(diag.Pos{}, "unknown_flow", "%s", cause).WithHint("%s", hint))
		case at.Format == format.FLW:
			anyFLW = true
			problems.Add(a.fromStartDir(flw.CheckFile(at.Path, options).Problems)...)
		default:
			s, err := a.setUp(finder, name, check.Choices)
			if err != nil {
				return diag.Report{}, fmt.Errorf("checking %s: %w", name, err)
			}
			problems.Add(s.problems...)
		}
	}
	if !anyFLW && (check.Strict || check.Catalog != "") {
		problems.Add(diag.Warnf(diag.Pos{}, "no_effect", "--strict and --catalog are for .flw files, and none was checked").WithHint("leave them out"))
	}
	return diag.NewReport(problems), nil
}

// fromStartDir names files as the problems of every other format do.
func (a *App) fromStartDir(problems diag.List) diag.List {
	for i, problem := range problems {
		problems[i].Pos.File = a.relative(problem.Pos.File)
	}
	return problems
}

// relative shortens a path that is under the start folder.
func (a *App) relative(path string) string {
	if short, ok := paths.Inside(a.StartDir, path); ok {
		return short
	}
	return path
}

// Graph is a flow, drawn.
type Graph struct {
	Flow     string    `json:"flow"`
	Format   string    `json:"format"`
	Text     string    `json:"graph"`
	Problems diag.List `json:"problems"` // met in reading it; with an error, the drawing may lack something
}

// Graph draws a flow of any format, as "mermaid" or "dot". A flow that is only
// wrong is drawn too, since a picture is how a cycle is understood.
func (a *App) Graph(name, language string) (*Graph, error) {
	draw, known := map[string]func(diagram.Diagram) string{"mermaid": diagram.Diagram.Mermaid, "dot": diagram.Diagram.DOT}[strings.ToLower(language)]
	if !known {
		return nil, fmt.Errorf("there is no graph format %q; use mermaid or dot", language)
	}
	at, err := a.Finder().Locate(name)
	if err != nil {
		return nil, err
	}
	drawing, problems := a.diagramOf(at)
	if len(drawing.Nodes) == 0 && problems.HasErrors() {
		return nil, &Invalid{Problems: problems.Sorted(), Source: a.Finder().Source}
	} else if len(drawing.Nodes) == 0 {
		return nil, errors.New(name + " has nothing to draw")
	}
	return &Graph{Flow: at.Name, Format: strings.ToLower(language), Text: draw(drawing), Problems: diag.NewReport(problems).Problems}, nil
}

func (a *App) diagramOf(at format.Location) (diagram.Diagram, diag.List) {
	if at.Format == format.FLW {
		graph, problems := flw.Read(at.Path)
		return graph.Diagram(), a.fromStartDir(problems)
	}
	f, problems := a.Finder().Load(at)
	return diagram.OfFlow(f), problems
}
