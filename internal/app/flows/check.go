package flows

import (
	"fmt"

	"rein/internal/format"
	"rein/internal/format/flw"
	"rein/internal/run"
	"rein/internal/text/diag"
)

// Check asks for flows to be checked as a run would check them.
type Check struct {
	Flows []string // names or paths
	run.Choices
	Strict  bool   // .flw: read the checklist as written in every dialect
	Catalog string // .flw: a flow_catalog.json in place of the built-in types
}

// Check finds every problem of the flows. It needs no key, and calls nothing.
func (svc *Service) Check(check Check) (diag.Report, error) {
	types, problems := svc.nodeTypes(check.Catalog)
	if types == nil {
		return diag.NewReport(problems), nil
	}
	finder, options := svc.Runs.Finder(), flw.Options{Strict: check.Strict, Catalog: types}
	anyFLW := false
	for _, name := range check.Flows {
		switch at, err := finder.Locate(name); {
		case err != nil:
			problems.Add(format.Unknown(diag.Pos{}, err))
		case at.Format == format.FLW:
			anyFLW = true
			problems.Add(svc.Runs.FromStartDir(flw.CheckFile(at.Path, options).Problems)...)
		default:
			check.Named = name
			s, err := svc.Runs.Prepare(finder, name, check.Choices)
			if err != nil {
				return diag.Report{}, fmt.Errorf("checking %s: %w", name, err)
			}
			if svc.Runs.RefuseAgents() != nil { // An agent cannot see what is trusted, or do anything about it.
				s.Lenient()
			}
			problems.Add(s.Problems...)
		}
	}
	if !anyFLW && (check.Strict || check.Catalog != "") {
		problems.Add(diag.Warnf(diag.Pos{}, "no_effect", "--strict and --catalog are for .flw files, and none was checked").WithHint("leave them out"))
	}
	return diag.NewReport(problems), nil
}

// nodeTypes reads the file that --catalog names. Without one, the types are the built-in ones.
func (svc *Service) nodeTypes(catalog string) (*flw.Catalog, diag.List) {
	if catalog == "" {
		return flw.Builtin(), nil
	}
	types, problems := flw.LoadCatalog(svc.Runs.Abs(catalog))
	return types, svc.Runs.FromStartDir(problems)
}
