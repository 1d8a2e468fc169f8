package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"rein/internal/flow"
	"rein/internal/format/cases"
	"rein/internal/git/provision"
	"rein/internal/git/workspace"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/sys/paths"
	"rein/internal/text/diag"
)

// Test asks for flows' cases to be run.
type Test struct {
	Flows  []string       // with none, every case of the project
	Match  *regexp.Regexp // chooses cases by FLOW/CASE; it may be nil
	Update bool           // rewrite what is expected, where that is all that fails
	// Live has real agents answer, as the choices say, under one cap for all cases.
	Live bool
	run.Choices
	MaxCost meter.Money
	// Began is told how many cases there are, and Ended of each in their order. Either may be nil.
	Began func(cases int, limit meter.Money)
	Ended func(CaseResult)
}

// Report is what came of a test. Its JSON is what scripts read, so keys are only ever added.
type Report struct {
	OK        bool         `json:"ok"`
	Cases     []CaseResult `json:"cases"`
	Unreached []Gap        `json:"unreached"`          // null unless every case of each flow was replayed
	Untested  []string     `json:"untested,omitempty"` // the project's flows that have no case, and that no tested flow calls
	NotLive   []string     `json:"not_live,omitempty"` // the cases that were left out, since they are only for replays
	Spent     meter.Money  `json:"usd"`
	Seconds   float64      `json:"seconds"`
}

// CaseResult is how one case went.
type CaseResult struct {
	Flow        string       `json:"flow"`
	Name        string       `json:"name"`
	File        string       `json:"file"`
	Verdict     Verdict      `json:"verdict"`
	Error       string       `json:"error,omitempty"` // why it could not be run or finished
	Differences []Difference `json:"differences"`
	Stale       []Difference `json:"stale"`               // the prompts that have changed
	Updatable   bool         `json:"updatable,omitempty"` // --update would make it pass
	Steps       []string     `json:"path,omitempty"`      // that a replay took
	Stopped     string       `json:"stopped,omitempty"`   // where and why the run did
	Refused     string       `json:"refused,omitempty"`   // what its commands were kept from
	Run         string       `json:"run,omitempty"`       // of a live trial
	Spent       meter.Money  `json:"usd"`
	Seconds     float64      `json:"seconds"`
}

// Title is the name by which --run chooses the case.
func (r CaseResult) Title() string { return r.Flow + "/" + r.Name }

// OK reports whether the case now passes.
func (r CaseResult) OK() bool { return r.Verdict == Passed || r.Verdict == Updated }

// Test runs cases. Mistakes in them or in their flows are a *run.Invalid, and nothing has then been run.
func (s *Service) Test(ctx context.Context, t Test) (*Report, error) {
	began := time.Now()
	subjects, err := s.subjects(ctx, t)
	if err != nil {
		return nil, err
	}
	report := &Report{}
	chosen, err := s.choose(t, subjects, report)
	if err != nil {
		return nil, err
	}
	ended := func(result CaseResult) {
		if report.Cases, report.Spent = append(report.Cases, result), report.Spent+result.Spent; t.Ended != nil {
			t.Ended(result)
		}
	}
	if t.MaxCost = cmp.Or(t.MaxCost, flow.DefaultMaxCost); t.Began != nil {
		t.Began(len(chosen), t.MaxCost)
	}
	var covered coverage
	if t.Live {
		s.tryAll(ctx, t, chosen, ended)
	} else {
		replayAll(ctx, chosen, t.Update, &covered, ended)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if !t.Live && t.Match == nil {
		if report.Unreached = []Gap{}; len(t.Flows) == 0 {
			report.Untested = s.untested(subjects)
		}
		for _, subject := range subjects {
			report.Unreached = append(report.Unreached, slices.DeleteFunc(covered.gaps(subject.Model), func(gap Gap) bool {
				return slices.Contains(report.Unreached, gap) // Two flows may call a third.
			})...)
		}
	}
	report.OK = !slices.ContainsFunc(report.Cases, func(r CaseResult) bool { return !r.OK() })
	report.Seconds = seconds(time.Since(began))
	return report, nil
}

func seconds(d time.Duration) float64 { return d.Round(time.Millisecond).Seconds() }

func (s *Service) subjects(ctx context.Context, t Test) (subjects []*subject, err error) {
	choices := t.Choices
	if !t.Live {
		choices.Provider = "fake"
	}
	var problems diag.List
	for _, name := range t.Flows {
		choices.Named = name
		subject, faults, err := s.load(name, choices)
		if err != nil {
			return nil, err
		}
		if problems.Add(faults...); len(subject.cases)+len(faults) == 0 {
			return nil, fmt.Errorf("%s has no cases; `rein test --record RUN` makes one, or write one in %s",
				subject.Location.Name, s.Runs.Relative(s.folderFor(subject.Location)))
		}
		if !slices.ContainsFunc(subjects, subject.sameFlow) {
			subjects = append(subjects, subject)
		}
	}
	if len(t.Flows) == 0 {
		if subjects, problems, err = s.projectSubjects(ctx, choices); err != nil {
			return nil, err
		}
	}
	return subjects, s.invalid(problems, subjects...)
}

func (s *Service) projectSubjects(ctx context.Context, choices run.Choices) (subjects []*subject, problems diag.List, err error) {
	flows, problems, err := s.flowsWithCases(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, at := range flows {
		own, faults := s.ownCases(at)
		if problems.Add(faults...); len(own) == 0 {
			continue
		}
		subject, err := s.prepare(at.Path, choices)
		if err != nil {
			return nil, nil, err
		}
		if !slices.ContainsFunc(subjects, subject.sameFlow) {
			problems.Add(subject.add(own, false)...)
			subjects = append(subjects, subject)
		}
	}
	return subjects, problems, nil
}

func (s *Service) untested(subjects []*subject) (names []string) {
	for _, at := range s.Runs.Finder().All() {
		isIt := func(f *flow.Flow) bool { return paths.Holds(at.Path, s.Runs.Abs(f.Pos.File)) }
		if !at.Builtin && !slices.ContainsFunc(subjects, func(tested *subject) bool {
			return tested.Location.Path == at.Path || slices.ContainsFunc(tested.Model.WithSubflows(), isIt)
		}) {
			names = append(names, at.Name)
		}
	}
	return names
}

// choose never gives no case, since that would pass.
func (s *Service) choose(t Test, subjects []*subject, report *Report) (chosen []*caseFile, err error) {
	var titles []string
	for _, subject := range subjects {
		for _, c := range subject.cases {
			title := c.result().Title()
			switch titles = append(titles, title); {
			case t.Match != nil && !t.Match.MatchString(title):
			case t.Live && !c.canBeLive():
				report.NotLive = append(report.NotLive, title)
			default:
				chosen = append(chosen, c)
			}
		}
	}
	switch {
	case len(chosen) > 0:
		return chosen, nil
	case len(report.NotLive) > 0:
		return nil, errors.New("these cases are only for replays, since each has `live: false` or lets a wait time out")
	case len(titles) > 0:
		return nil, fmt.Errorf("no case matches %q; %s", t.Match, diag.Choose(t.Match.String(), titles))
	default:
		return nil, fmt.Errorf("there are no cases in %s; `rein test --record RUN` makes one of a run", s.Runs.StartDir)
	}
}

func (c *caseFile) result() CaseResult {
	return CaseResult{Flow: c.of.Location.Name, Name: c.Name(), File: c.File, Verdict: Passed, Differences: []Difference{}, Stale: []Difference{}}
}

// replayAll runs cases side by side, and tells of them in order.
func replayAll(ctx context.Context, chosen []*caseFile, update bool, covered *coverage, ended func(CaseResult)) {
	results := make([]chan CaseResult, len(chosen))
	for i := range results {
		results[i] = make(chan CaseResult, 1)
	}
	go func() {
		var group errgroup.Group
		group.SetLimit(2 * runtime.GOMAXPROCS(0)) // A case spends much of its time waiting for the disk.
		for i, c := range chosen {
			group.Go(func() error {
				results[i] <- c.test(ctx, update, covered)
				return nil
			})
		}
	}()
	for _, result := range results {
		if result := <-result; ctx.Err() == nil {
			ended(result)
		}
	}
}

// test replays a case, and judges it.
func (c *caseFile) test(ctx context.Context, update bool, covered *coverage) CaseResult {
	result, began := c.result(), time.Now()
	var changes []cases.Change
	var mendable bool
	err := context.Cause(ctx)
	if err == nil {
		err = c.replay(ctx, c.Expect.Changed != nil, func(script *script, got *observed) error {
			covered.add(got)
			changes, mendable = c.judgeReplay(script, got, &result)
			return nil
		})
	}
	if result.Updatable = mendable && !update && !result.OK(); update && err == nil && mendable && len(changes) > 0 {
		err = c.update(ctx, changes, &result)
	}
	if err != nil {
		result.Verdict, result.Error = Failed, err.Error()
	}
	result.Seconds = seconds(time.Since(began))
	return result
}

// update rewrites a case and replays it, since a run that differs each time would fail the new case too.
func (c *caseFile) update(ctx context.Context, changes []cases.Change, result *CaseResult) error {
	path := c.of.runs.Abs(c.File)
	if err := cases.Update(path, changes); err != nil {
		return err
	}
	updated, problems := readSaved(path, c.File)
	if problems.HasErrors() {
		return &run.Invalid{Problems: problems, Source: c.of.Finder().Source}
	}
	again := (&caseFile{Case: updated, of: c.of}).test(ctx, false, &coverage{})
	if again.OK() {
		result.Verdict = Updated
		return nil
	}
	again.Updatable = false
	*result = again
	return errors.New(cmp.Or(again.Error, "it has been updated, and still does not pass, so its run differs from one time to the next"))
}

// readSaved reads a case that has just been written to path. Positions call it name.
func readSaved(path, name string) (*cases.Case, diag.List) {
	return cases.Source{FS: os.DirFS(filepath.Dir(path)), Dir: filepath.Dir(name)}.Read(filepath.Base(path))
}

// judgeReplay fills in a result, and gives the changes that would accept it. They mend nothing if the script does not fit the run.
func (c *caseFile) judgeReplay(script *script, got *observed, result *CaseResult) (changes []cases.Change, mendable bool) {
	j := &judge{caseFile: c, got: got}
	var misfits []Difference
	if len(script.missing) > 0 { // The run failed for want of it, so all else that differs follows from this.
		j.path()
		for _, path := range slices.Compact(slices.Sorted(slices.Values(script.missing))) {
			misfits = append(misfits, Difference{What: "the reply for " + path, Got: "is missing", Pos: c.At("replies")})
		}
	} else {
		j.all()
		result.Stopped, result.Refused = got.why(), got.refused
		result.Stale = append(result.Stale, j.stale(script.played)...)
	}
	misfits = append(misfits, script.unused(got.Model)...)
	result.Steps, result.Differences = got.steps(), slices.Concat(result.Differences, j.differences, misfits)
	if len(result.Differences) > 0 {
		result.Verdict = Failed
	} else if result.Differences = []Difference{}; len(result.Stale) > 0 {
		result.Verdict = Stale
	}
	if !c.HasExpectations() {
		j.changes = append(j.changes, cases.Change{Path: []string{"expect", "steps"}, Value: cases.StepsValue(got.steps())})
	}
	return j.changes, len(misfits) == 0 && !c.builtin && c.Weft == nil
}

// tryAll tries cases one after another, each under what is left of the cap.
func (s *Service) tryAll(ctx context.Context, t Test, chosen []*caseFile, ended func(CaseResult)) {
	left := t.MaxCost
	for _, c := range chosen {
		if ctx.Err() != nil {
			return
		}
		result := c.result()
		if left <= 0 {
			result.Verdict, result.Error = Unfinished, "the cap has been reached"
		} else {
			s.tryOne(ctx, c, left, &result)
		}
		left -= result.Spent
		ended(result)
	}
}

func (s *Service) tryOne(ctx context.Context, c *caseFile, left meter.Money, result *CaseResult) {
	var tried Result
	err := inScratch(func(dir string) (err error) {
		trial := Trial{Case: c, Flow: c.of.Flow, Choices: c.of.choices, Dir: filepath.Join(dir, "project")}
		trial.MaxCost = min(left, run.CapOf(c.of.Model, c.MaxCost))
		tried, err = s.Try(ctx, trial)
		if tried.Run == "" {
			return err
		}
		ctx := context.WithoutCancel(ctx)
		shown, unread := s.Runs.Show(ctx, tried.Run)
		if unread != nil {
			return cmp.Or(err, unread)
		}
		if tried.Verdict == Failed {
			result.Stopped = observe(shown, s.Runs).why()
		}
		giveUp(ctx, s.Runs, tried.Run)
		return errors.Join(err, provision.RemoveAll(workspace.Dir(s.Runs.Home, tried.Run)), RemoveScratch(ctx, s.Runs.Home, dir, shown.Checkout))
	})
	result.Run, result.Verdict, result.Error, result.Refused = tried.Run, cmp.Or(tried.Verdict, Failed), tried.Why, tried.Refused
	result.Differences, result.Spent, result.Seconds = append(result.Differences, tried.Differences...), tried.Spent.USD, seconds(tried.Took)
	if err != nil {
		result.Error = err.Error()
	}
}
