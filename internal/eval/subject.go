package eval

import (
	"os"
	"slices"

	"rein/internal/flow"
	"rein/internal/format/cases"
	"rein/internal/run"
	"rein/internal/settings/trust"
	"rein/internal/text/diag"
)

// subject is a flow that is ready to be tried, with its cases.
type subject struct {
	*run.Prepared
	runs    *run.Service
	choices run.Choices
	cases   []*caseFile

	rivalsFiles flow.Edits // the OwnFiles of other flows that are tried on these cases
}

// prepare reads and checks a flow as a trial of it would.
func (s *Service) prepare(flowName string, choices run.Choices) (*subject, error) {
	config := s.Runs.Config
	config.HostName = run.HostLocal
	reader, err := run.New(config) // Its journal is never opened.
	if err != nil {
		return nil, err
	}
	anywhere := choices
	anywhere.Scratch = os.TempDir()
	prepared, err := reader.Prepare(reader.Finder(), flowName, anywhere)
	return &subject{Prepared: prepared, runs: s.Runs, choices: choices}, err
}

// add gives a subject more cases, and reports what in them does not fit its flow.
func (s *subject) add(more []*cases.Case, builtin bool) (problems diag.List) {
	for _, c := range more {
		if c.Weft != nil {
			adopt(c, s.Location.Name, s.Model)
		}
		if slices.ContainsFunc(s.cases, func(other *caseFile) bool { return other.Case.Name == c.Name }) {
			if !builtin {
				problems.Add(diag.Errorf(c.At(), "duplicate_case", "%s has another case named %s", s.Location.Name, c.Name).WithHint("rename one of them"))
			}
			continue
		}
		file := &caseFile{Case: c, of: s, builtin: builtin}
		s.cases = append(s.cases, file)
		problems.Add(file.check()...)
	}
	return problems
}

func (s *subject) sameFlow(other *subject) bool { return s.Flow == other.Flow }

// load reads a flow that is named, with the project's cases of it and then the library's.
func (s *Service) load(flowName string, choices run.Choices) (*subject, diag.List, error) {
	subject, err := s.prepare(flowName, choices)
	if err != nil {
		return nil, nil, err
	}
	own, problems := s.ownCases(subject.Location)
	problems.Add(subject.add(own, false)...)
	if source, has := librarySource(subject.Location); has {
		theirs, faults := source.Load()
		problems.Add(slices.Concat(faults, subject.add(theirs, true))...)
	}
	return subject, problems, nil
}

// invalid returns a *run.Invalid if the cases or their flows have any error.
func (s *Service) invalid(problems diag.List, subjects ...*subject) error {
	var untrusted []trust.Request
	for _, subject := range subjects {
		if subject.Problems.HasErrors() { // A flow that cannot be read seems to have no inputs.
			problems = slices.DeleteFunc(problems, func(p diag.Problem) bool {
				return slices.ContainsFunc(subject.cases, func(c *caseFile) bool { return c.File == p.Pos.File })
			})
			problems.Add(subject.Problems...)
		}
		untrusted = append(untrusted, subject.Untrusted...)
	}
	if !problems.HasErrors() {
		return nil
	}
	return &run.Invalid{Problems: slices.Compact(problems.Sorted()), Source: s.Runs.Finder().Source, Untrusted: trust.Distinct(untrusted)}
}

// LiveCases lists those of a flow's cases that can be tried on real agents. Mistakes in them are a *run.Invalid.
// rivalsFiles are the OwnFiles of the other flows that will be tried on them.
func (s *Service) LiveCases(flowName string, rivalsFiles flow.Edits) (live []Case, err error) {
	subject, problems, err := s.load(flowName, run.Choices{Provider: "fake", Named: flowName})
	if err == nil {
		err = s.invalid(problems, subject)
	}
	if err != nil {
		return nil, err
	}
	subject.rivalsFiles = rivalsFiles
	for _, c := range subject.cases {
		if c.canBeLive() {
			live = append(live, c)
		}
	}
	return live, nil
}
