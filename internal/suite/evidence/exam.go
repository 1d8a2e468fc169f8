package evidence

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"rein/internal/git/objects"
	"rein/internal/suite"
)

// Exam is the tests of a finished change, held back to judge another's attempt at the same change.
type Exam struct {
	Suites  []suite.Suite `json:"suites"`
	Config  []string      `json:"config"` // the files that decide which tests run
	Files   []string      `json:"files"`  // in which runners found tests
	Fixed   []suite.Test  `json:"fixed"`  // they pass only with the change's code
	Kept    []suite.Test  `json:"kept"`   // they pass before the change and after it
	Seconds float64       `json:"seconds"`
}

// The reasons for which a change makes no exam.
var (
	ErrCannotRun  = errors.New("the tests cannot run")
	ErrNameless   = errors.New("the suite names no tests")
	ErrStillFails = errors.New("tests fail with the change too, and none is fixed")
	ErrNoFailure  = errors.New("no test fails before the change")
	ErrFlaky      = errors.New("the tests that fail before the change are flaky")
)

// SetExam finds the tests that fail on the plan's tree, given the solution's tests, and pass on the solution.
// Each side is run twice. If there are none, the error wraps the reason.
func (h *Harness) SetExam(ctx context.Context, in Setting, plan Plan, solution string) (*Exam, error) {
	start, err := h.start(ctx, in, plan)
	if err != nil {
		return nil, cannotRun(err)
	}
	if start.isNameless() {
		return nil, ErrNameless
	}
	t := h.newTrial(in, start)
	if err := t.openExam(ctx, solution); err != nil {
		return nil, err
	}
	exam, err := t.setExam(ctx)
	return exam, cannotRun(err)
}

// cannotRun marks an error that is the project's, and not this machine's.
func cannotRun(err error) error {
	if errors.Is(err, ErrNoSuite) || errors.As(err, new(*startError)) || errors.As(err, new(*Refusal)) || gaveNoResult(err) {
		return errors.Join(ErrCannotRun, err)
	}
	return err
}

// openExam makes the solution the trial's tree. A suite that takes far longer than it did is taken to hang.
func (t *trial) openExam(ctx context.Context, solution string) (err error) {
	t.setting.Timeout = min(t.setting.Timeout, 5*time.Minute+10*time.Duration(t.Seconds*float64(time.Second)))
	if t.base, err = t.setting.Folder.Tree(ctx, t.Base); err != nil {
		return err
	}
	t.Tree = solution
	t.tree, err = t.setting.Folder.Tree(ctx, solution)
	return err
}

func (t *trial) setExam(ctx context.Context) (*Exam, error) {
	before, err := t.test(ctx, t.base, 0)
	if err != nil {
		return nil, err
	}
	green, err := t.test(ctx, t.tree, 0)
	if err != nil {
		return nil, err
	}
	exam := &Exam{Suites: t.Suites, Config: t.Config, Files: slices.Clone(t.reported), Seconds: t.Seconds}
	unsolved, err := t.underExam(ctx, t.base)
	if err != nil {
		return nil, err
	}
	red, err := t.test(ctx, unsolved, 0)
	if err != nil {
		return nil, err
	}
	passing := filter(green.with(suite.Passed), func(test suite.Test) bool { return test.Runner != exitCode })
	exam.Fixed = filter(passing, red.lacks(green))
	if len(exam.Fixed) == 0 {
		// Even one that failed before may be what the change fixes, once what it needs is installed.
		if failing := green.failures(); len(failing) > 0 {
			return nil, fmt.Errorf("%w\n%s\n%s", ErrStillFails, failing[0].Name, failing[0].Output)
		}
		return nil, ErrNoFailure
	}
	greenAgain, err := t.test(ctx, t.tree, 1)
	if err != nil {
		return nil, err
	}
	redAgain, err := t.test(ctx, unsolved, 1)
	if err != nil {
		return nil, err
	}
	if exam.Fixed = filter(filter(exam.Fixed, greenAgain.passes), redAgain.lacks(green)); len(exam.Fixed) == 0 {
		return nil, ErrFlaky
	}
	exam.Kept = filter(passing, func(test suite.Test) bool {
		return red.passes(test) && redAgain.passes(test) && greenAgain.passes(test)
	})
	// An old test is absent where a new one beside it does not build. It is what was fixed only if nothing else is.
	isOld := func(test suite.Test) bool { return before.passes(test) && red.statusOf(test) == absent }
	if old := filter(exam.Fixed, isOld); len(old) < len(exam.Fixed) {
		exam.Fixed, exam.Kept = slices.DeleteFunc(exam.Fixed, isOld), append(exam.Kept, old...)
	}
	return exam, nil
}

// lacks reports whether a test that passes in green fails here, or has been kept from running by a failure that green has not.
func (r *results) lacks(green *results) func(suite.Test) bool {
	isBroken := slices.ContainsFunc(r.failures(), func(test suite.Test) bool { return !green.statusOf(test).IsFailure() })
	return func(test suite.Test) bool {
		return r.statusOf(test).IsFailure() || r.statusOf(test) == absent && isBroken
	}
}

// underExam is some work's code with the solution's tests and their configuration, and none of its own. It also gets
// the solution's version of each manifest that it left alone, since the tests may need what that declares.
func (t *trial) underExam(ctx context.Context, work *objects.Tree) (*objects.Tree, error) {
	c, err := t.compare(ctx, work, t.tree)
	if err != nil {
		return nil, err
	}
	own := t.base.Changed(work)
	return c.oldCodeNewTests(func(f fileChange) bool {
		return isConfig(f) || f.kind == manifestFile && !slices.Contains(own, f.name)
	})
}

// Attempt names the trees of some work, of what it began from, and of the solution that an exam was set by.
type Attempt struct{ Base, Solution, Work string }

// Grade lists the exam's tests that do not pass on an attempt, each with its status there, which is empty for one that is
// missing. If only kept tests fail, they get a second run. The error is a *Refusal if the work makes a suite hang or its report unreadable.
func (h *Harness) Grade(ctx context.Context, in Setting, exam *Exam, a Attempt) (failing []suite.Test, err error) {
	t := h.newTrial(in, &Evidence{Summary: Summary{Base: a.Base, Seconds: exam.Seconds}, Suites: exam.Suites, Config: exam.Config})
	t.reported = slices.Clone(exam.Files)
	t.learn(&results{})
	if err := t.openExam(ctx, a.Solution); err != nil {
		return nil, err
	}
	work, err := in.Folder.Tree(ctx, a.Work)
	if err != nil {
		return nil, err
	}
	if work, err = t.underExam(ctx, work); err != nil {
		return nil, err
	}
	first, err := t.test(ctx, work, 0)
	if err != nil {
		return nil, err
	}
	unfixed, broken := first.notPassing(exam.Fixed), first.notPassing(exam.Kept)
	if len(unfixed) > 0 || len(broken) == 0 {
		return append(unfixed, broken...), nil
	}
	again, err := t.test(ctx, work, 1)
	if err != nil {
		return nil, err
	}
	return again.notPassing(broken), nil
}

// notPassing returns those of some tests that do not pass here, each with its status here.
func (r *results) notPassing(tests []suite.Test) (failing []suite.Test) {
	for _, test := range tests {
		if test.Status = r.statusOf(test); test.Status != suite.Passed {
			failing = append(failing, test)
		}
	}
	return failing
}
