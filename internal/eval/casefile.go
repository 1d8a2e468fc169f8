package eval

import (
	"context"
	"maps"
	"slices"
	"strings"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/format/cases"
	"rein/internal/run"
	"rein/internal/run/record"
	"rein/internal/settings/trust"
	"rein/internal/step/gate"
	"rein/internal/text/diag"
)

// caseFile is the Case that a file gives. It keeps no state, so any number of trials can share it.
type caseFile struct {
	*cases.Case
	of      *subject
	builtin bool // It is the library's, and no project's settings hold for it.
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
