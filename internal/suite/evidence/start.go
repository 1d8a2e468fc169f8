package evidence

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"rein/internal/suite"
	"rein/internal/sys/paths"
	"rein/internal/sys/proc"
	"rein/internal/text/plain"
)

// ErrNoSuite is wrapped by the error of a project in which no suite was named or found.
var ErrNoSuite = errors.New("no test suite was found")

const nameIt = "name the command that runs the tests under `test` in rein.yaml"

// Plan says how a run's tests are to start.
type Plan struct {
	Tree     string   // that the work starts from
	Commands []string // with none, the suites are found
	Env      []string // the flow's own variables, for every run of them
}

// Start runs a project's suites before any work is done. Its error says why they cannot
// judge anything, and is never a *Refusal.
func (h *Harness) Start(ctx context.Context, in Setting, plan Plan) (*Evidence, error) {
	isFirst := !paths.Exists(h.Dir)
	e, err := h.start(ctx, in, plan)
	switch {
	case err == nil:
		return e, nil
	case isFirst: // whoever tries again will have installed or mended something
		return nil, errors.Join(err, h.Reset())
	default:
		return nil, errors.Join(err, h.forget(plan.Tree))
	}
}

// StartFrom has later work compared with tree, which holds other work that has passed. Tests that show a bug keep
// their own start, on which they must fail.
func (e *Evidence) StartFrom(tree string) {
	if tree != "" && !e.Claim.shows() {
		e.Base, e.Tree = tree, tree
	}
}

func (h *Harness) start(ctx context.Context, in Setting, plan Plan) (*Evidence, error) {
	t := h.newTrial(in, &Evidence{Summary: Summary{Claim: Start, Base: plan.Tree, Tree: plan.Tree}, Env: plan.Env})
	var err error
	if t.base, err = in.Folder.Tree(ctx, plan.Tree); err != nil {
		return nil, err
	}
	if len(plan.Commands) > 0 {
		err = t.adoptNamed(ctx, plan.Commands)
	} else {
		err = t.adoptFound(ctx, suite.Find(in.Folder.Dir, t.base.Names(), in.Env))
	}
	if err != nil {
		return nil, err
	}
	if t.start, err = t.test(ctx, t.base, 0); err != nil {
		return nil, err
	}
	t.describeStart()
	if err := t.findStale(ctx, len(plan.Commands) > 0); err != nil {
		return nil, err
	}
	if t.Config, err = t.configFiles(ctx, t.base); err != nil {
		return nil, err
	}
	t.Notes, t.Holds = add(t.Notes, h.notes()...), true
	return t.Evidence, nil
}

func (t *trial) adoptNamed(ctx context.Context, commands []string) error {
	for _, command := range commands {
		if _, err := t.adopt(ctx, suite.Suite{Command: command}); err != nil {
			return err
		}
	}
	return nil
}

// adoptFound takes the project's own test target, and each language's suite that it does not cover.
func (t *trial) adoptFound(ctx context.Context, found []suite.Suite) error {
	if len(found) == 0 {
		return fmt.Errorf("%w in %s; %s", ErrNoSuite, t.setting.Folder.Dir, nameIt)
	}
	var covered []suite.Toolchain
	var failures []error
	for _, s := range found {
		if slices.Contains(covered, s.Toolchain) {
			continue
		}
		run, err := t.adopt(ctx, s)
		// A project's tests may pass though a build that rein has added does not.
		if len(s.Builds) > 0 && errors.As(err, new(*startError)) {
			s.Command, s.Builds = s.Bare, nil
			run, err = t.adopt(ctx, s)
		}
		switch {
		case err == nil && s.Toolchain == "":
			for _, runner := range run.Runners {
				covered = append(covered, runner.Toolchain())
			}
		case err == nil:
		case !errors.As(err, new(*startError)), s.Dir == "" && s.Toolchain != "" && len(covered) == 0:
			return errors.Join(append(failures, err)...)
		default:
			failures = append(failures, err)
			t.leaveOut(s, err)
		}
	}
	if len(t.Suites) == 0 {
		return errors.Join(failures...)
	}
	return nil
}

// leaveOut goes on without a suite that others can stand in for.
func (t *trial) leaveOut(s suite.Suite, why error) {
	first, _, _ := strings.Cut(why.Error(), "\n")
	t.Notes = append(t.Notes, "left out: "+strings.TrimSuffix(first, ":"))
	if s.Dir != "" {
		t.LeftOut = append(t.LeftOut, s)
	}
}

// startError says that a suite cannot run its tests, though nothing has been changed.
type startError struct {
	suite  suite.Suite
	why    string
	output string
}

func (e *startError) Error() string {
	return fmt.Sprintf("`%s` %s, before anything has been changed:\n%s\n\nPut that right, or %s.",
		e.suite, e.why, indent(lastLines(e.output, 30)), nameIt)
}

// noTestsYet is how the runners that write no report for an empty project say so.
var noTestsYet = plain.Pattern(`(?im)^(error: )?no (tests? (ran|found|files found)|packages to test)`)

func (t *trial) adopt(ctx context.Context, s suite.Suite) (*suiteRun, error) {
	run, err := t.harness.run(ctx, t.setting, order{suite: s, env: t.Env, tree: t.Base})
	if err != nil {
		return nil, fmt.Errorf("`%s`, before anything has been changed: %w", s, err)
	}
	errored := filter(run.Tests, func(test suite.Test) bool { return test.Status == suite.Errored })
	nameless := len(run.Runners) == 0 && !noTestsYet().MatchString(run.Log)
	switch {
	case proc.CouldNotStart(run.Exit) && len(run.Tests) == 0:
		return nil, &startError{s, "cannot start, since a program that it needs is missing", run.Log}
	case len(errored) > 0 && len(errored) == len(run.Tests):
		return nil, &startError{s, "cannot build or load any of its tests", errored[0].Name + "\n" + errored[0].Output}
	case nameless && run.Exit != 0:
		return nil, &startError{s, fmt.Sprintf("exits with %d and reports no test", run.Exit), run.Log}
	case nameless:
		t.ExitCodeOnly = append(t.ExitCodeOnly, s.String())
	case run.Exit != 0 && len(run.Tests) > 0 && !failuresExplainExit(run):
		t.Notes = append(t.Notes, fmt.Sprintf("`%s` already exits with %d for a reason other than a test, so its other stages judge nothing", s, run.Exit))
	}
	t.Suites, t.Commands = append(t.Suites, s), append(t.Commands, s.String())
	return run, nil
}

func (t *trial) describeStart() {
	t.count(t.start)
	t.AlreadyBroken = add(nil, names(t.start.failures())...)
	t.keepUnmended(t.start)
	for _, run := range t.start.runs {
		t.Leftovers = add(t.Leftovers, t.leftoversOf(run)...)
	}
}

// count notes how many tests pass on the tree that is judged, and how long they take.
func (t *trial) count(now *results) {
	passed := filter(now.with(suite.Passed), func(test suite.Test) bool { return test.Runner != exitCode })
	t.Passed, t.StillPassing, t.Seconds = len(passed), len(filter(passed, t.start.passes)), 0
	for _, run := range now.runs {
		t.Seconds += float64(run.Duration.Milliseconds()) / 1000
		t.Dependencies = add(t.Dependencies, run.Dependencies...)
	}
}

// checkTestable refuses to judge a change in a folder whose suite was left out, or one that the tests would not see.
func (t *trial) checkTestable() error {
	for _, name := range t.base.Changed(t.tree) {
		for _, s := range t.LeftOut {
			if strings.HasPrefix(name, path.Clean(s.Dir)+"/") {
				return fmt.Errorf("%s has changed, and its suite `%s` cannot start; `rein init` shows why", name, s)
			}
		}
		for _, a := range t.Stale {
			if a.IsMadeFrom(name) && !t.classifier.IsTest(name, !t.base.Has(name)) {
				return fmt.Errorf("%s has changed, but %s; name a command that renews it, "+
					"and then runs the tests, under `test` in rein.yaml", name, describeStale(a))
			}
		}
	}
	return nil
}
