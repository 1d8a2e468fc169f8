package eval

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/format/cases"
	"rein/internal/run"
	"rein/internal/run/record"
	"rein/internal/settings/trust"
	"rein/internal/step/gate"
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

// caseFile is the Case that a file gives. It keeps no state, so any number of trials can share it.
type caseFile struct {
	*cases.Case
	of      *subject
	builtin bool // It is the library's, and no project's settings hold for it.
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

func (c *caseFile) check() (problems diag.List) {
	f := c.of.Model
	switch needed := f.UsesTask(); {
	case needed && c.Task == nil:
		problems.Add(diag.Errorf(c.At(), "missing_key", "%s needs a task", f.Name).WithHint("add `task: TEXT`"))
	case !needed && c.Task != nil:
		problems.Add(diag.Errorf(c.At("task"), "no_effect", "%s would ignore the task", f.Name).WithHint("remove it"))
	}
	var names []string
	for _, input := range f.Inputs {
		names = append(names, input.Name)
		if _, given := c.Inputs[input.Name]; !given && input.Default == nil {
			problems.Add(diag.Errorf(c.At("inputs"), "missing_key", "%s needs the input %s", f.Name, input.Name).WithHint("give it under `inputs`"))
		}
	}
	for name := range c.Inputs {
		if !slices.Contains(names, name) {
			problems.Add(diag.Errorf(c.At("inputs", name), "unknown_key", "%s has no input %q", f.Name, name).WithHint("%s", hint(name, names)))
		}
	}
	for name := range c.Env {
		if trust.Guarded(name) || name == "" || strings.Contains(name, "=") {
			problems.Add(diag.Errorf(c.At("env", name), "bad_value", "a case may not set the variable %q", name).
				WithHint("set it in the environment of `rein test`"))
		}
	}
	return problems
}

func hint(word string, among []string) string {
	if len(among) == 0 {
		return "remove it"
	}
	return diag.Choose(word, among)
}

func (c *caseFile) Name() string { return c.Case.Name }

// decision finds what is to happen to a step that has been answered turn times. Unlike a reply, the last does not repeat.
func (c *caseFile) decision(path string, turn int) (d cases.Decision, at entry, ok bool) {
	for _, key := range keysOf(path) {
		if list, given := c.Decisions[key]; given && turn < len(list) {
			return list[turn], entry{"decisions", key, turn}, true
		} else if given {
			break
		}
	}
	return d, at, false
}

func (c *caseFile) Answer(w record.Waiting, turn int) (run.Decision, bool) {
	d, _, ok := c.decision(w.Step, turn)
	if !ok || d.Verb == cases.Timeout || (d.Verb == cases.Signal) != (w.For == protocol.CauseEvent) {
		return run.Decision{}, false
	}
	return run.Decision{Approve: d.Verb == cases.Approve, Choice: d.Choice, Note: d.Note}, true
}

// canBeLive reports whether the case says anything of real agents, and can be tried in real time.
func (c *caseFile) canBeLive() bool {
	for _, list := range c.Decisions {
		if slices.ContainsFunc(list, func(d cases.Decision) bool { return d.Verb == cases.Timeout }) {
			return false
		}
	}
	return !c.ReplayOnly
}

// liveStage gives the results of run steps, and of no gate: gates are what judges a real agent.
func (c *caseFile) liveStage(workdir string, offline *deadEnd) run.Stage {
	script := c.scriptIn(workdir)
	script.realGates = true
	return run.Stage{Commands: script, Env: script.env(), RunEnv: offline.env}
}

// Judge holds a run on real agents to its outcome, its gates and its promises.
func (c *caseFile) Judge(ctx context.Context, _ string, outcome *run.Outcome) ([]Difference, error) {
	shown, err := c.of.runs.Show(ctx, outcome.ID)
	if err != nil {
		return nil, err
	}
	j := &judge{caseFile: c, got: observe(shown, c.of.runs)}
	j.status()
	for _, promise := range shown.Promises {
		if promise.Status == gate.BrokenPromise && c.Expect.Cause != string(protocol.CausePromise) {
			j.differs("the promise that "+promise.Text, "kept", "broken: "+promise.Detail, nil)
		}
	}
	for _, s := range shown.Steps {
		if s.Status == protocol.Failed && s.Cause == protocol.CauseGate && c.Expect.Status == string(engine.RunOK) && !c.expectsGateToFail(s.Path) {
			j.differs("the gates of "+s.Path, "passed", s.Error, nil)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(c.Expect.Fields)) {
		j.fields(path, func(name string) bool { return j.got.isVerdict(path, name) })
	}
	j.cost()
	return j.differences, j.got.err
}

func (c *caseFile) expectsGateToFail(path string) bool {
	for _, step := range slices.Backward(c.Expect.Steps) {
		if name, how, _ := strings.Cut(step, ": "); name == path {
			return how == string(protocol.CauseGate)
		}
	}
	return false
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

// mentions reports whether any command or prompt of a flow has a text in it.
func mentions(f *flow.Flow, text string) bool {
	return strings.Contains(fmt.Sprint(flow.Format(flow.MeaningOf(f.Steps)), flow.Format(flow.MeaningOf(f.Promises))), text)
}
