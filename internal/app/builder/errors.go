package builder

import (
	"rein/internal/format"
	"rein/internal/format/flw"
	"rein/internal/text/diag"
)

// FirstErrors gives, by name, the first error of each flow of the project that has one when it is opened. The list of
// flows knows only of those that stop a file from being read.
func (svc *Service) FirstErrors() map[string]string {
	first := map[string]string{}
	for _, at := range svc.Runs.Finder().List() {
		if at.Builtin {
			continue
		}
		if problem, found := svc.problemsOf(at).FirstError(); found {
			first[at.Name] = problem.Pos.String() + ": " + problem.Message
		}
	}
	return first
}

// problemsOf checks a flow as it is on disk.
func (svc *Service) problemsOf(at format.Location) diag.List {
	if at.Format == format.FLW {
		return svc.Runs.FromStartDir(flw.CheckFile(at.Path, flw.Options{}).Problems)
	}
	return diag.NewReport(svc.problemsWith(at, nil)).Problems
}
