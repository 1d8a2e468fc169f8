package app

import (
	"fmt"

	"rein/internal/format"
	"rein/internal/format/flw"
	"rein/internal/sys/paths"
	"rein/internal/text/diag"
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
			problems.Add(format.Unknown(diag.Pos{}, err))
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
