package compare

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"rein/internal/engine"
	"rein/internal/eval"
	"rein/internal/eval/history"
	"rein/internal/flow"
	"rein/internal/git/provision"
	"rein/internal/journal"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/sys/sandbox"
	"rein/internal/text/plain"
)

// Progress is told of a trial as its run begins or is carried on, when it has no verdict, and again as it stops.
type Progress struct {
	Trial
	Number, Of int
	Spent      journal.Cost // by the whole comparison
}

// Begin stores a draft, and returns the id by which Drive makes its trials.
func (s *Service) Begin(d *Draft) (id string, err error) {
	if err := s.Runs.RefuseAgents(); err != nil {
		return "", err
	}
	now := time.Now()
	id = strings.Replace(now.UTC().Format("20060102-150405.000"), ".", "-", 1) + strings.ToLower(rand.Text()[:3]) // Ids sort by age.
	c := &stored{
		Version: version, ID: id, Started: now,
		Plan: d.Plan, Trials: d.trials(), Digests: d.digests,
		Given: d.given, StartDir: s.Runs.StartDir, Flows: s.Runs.Flows, NoProject: s.Runs.NoProject,
	}
	if d.History != nil {
		if err := s.write(c.ID, commitsFile, d.commits); err != nil {
			return "", err
		}
	}
	return c.ID, s.save(c)
}

// driver holds a comparison's lock, and makes its trials one at a time.
type driver struct {
	*Service
	*stored
	runs     *run.Service // as they were where the comparison began
	entrants map[string]entrant
	cases    map[string]eval.Case
	commits  *history.Repository // that the cases are from, if they are
	tell     func(Progress)
}

// Drive makes the trials that have no verdict, until the cap or ctx ends them. A maxCost that is not zero becomes the cap.
func (s *Service) Drive(ctx context.Context, name string, maxCost meter.Money, tell func(Progress)) (*Report, error) {
	id, err := s.find(name)
	if err := cmp.Or(err, s.Runs.RefuseAgents()); err != nil {
		return nil, err
	}
	unlock, err := s.lock(ctx, id)
	if err != nil {
		return nil, err
	}
	defer unlock()
	d := &driver{Service: s, tell: tell}
	if d.stored, err = s.current(ctx, id); err != nil {
		return nil, err
	}
	if d.done() < len(d.Trials) {
		if err := d.prepare(ctx); err != nil {
			return nil, err
		}
		d.MaxCost, d.AtCap = cmp.Or(maxCost, d.MaxCost), false
		err = errors.Join(d.drive(ctx), s.save(d.stored))
	}
	if d.commits != nil {
		err = errors.Join(err, d.commits.Close())
	}
	for i, t := range d.Trials {
		if t.judged() { // A kill may have come between a verdict and the removal of its project.
			err = errors.Join(err, d.discard(context.WithoutCancel(ctx), d.stored, i))
		}
	}
	return d.report(false), err
}

func (d *driver) prepare(ctx context.Context) (err error) {
	config := d.Runs.Config
	config.StartDir, config.Flows, config.NoProject = d.StartDir, d.Flows, d.NoProject
	if d.runs, err = d.local(config); err != nil {
		return err
	}
	d.entrants, d.cases = map[string]entrant{}, map[string]eval.Case{}
	files := flow.Edits{Binary: map[string][]byte{}} // Every contender starts from the same project.
	for _, c := range d.Contenders {
		n, err := enter(ctx, d.runs, c.Entry, d.Project, c.MaxCost)
		if err != nil {
			return fmt.Errorf("contender %s: %w", c.Name, err)
		} else if n.Digest != c.Digest {
			return errChanged(c)
		}
		maps.Copy(files.Binary, n.files.Binary)
		d.entrants[c.Name], files.Executable = n, append(files.Executable, n.files.Executable...)
	}
	cases, err := d.readCases(ctx, files)
	for _, c := range cases {
		d.cases[c.Name()] = c
	}
	for _, c := range d.Cases {
		if err == nil {
			err = d.checkCase(ctx, c.Name)
		}
	}
	d.Exposed = d.Exposed || d.History != nil && !sandbox.Available()
	return err
}

func errChanged(c Contender) error {
	return fmt.Errorf("the flow or the models of %s have changed since the comparison began; put them back, or start another", c.Name)
}

func (d *driver) checkCase(ctx context.Context, name string) error {
	if d.cases[name] == nil {
		return fmt.Errorf("the case %s is gone; put it back, or start another comparison", name)
	}
	digest, err := d.cases[name].Digest(ctx)
	if err == nil && digest != d.Digests[name] {
		err = fmt.Errorf("the case %s, or what it starts from, has changed since the comparison began; put it back, or start another", name)
	}
	return err
}

// checkSame keeps two versions of a contender or a case out of one table. Each run reads its flow anew, and people work on meanwhile.
func (d *driver) checkSame(ctx context.Context, t *Trial) error {
	began := d.entrants[t.Contender]
	now := began
	if err := now.read(d.runs); err != nil {
		return fmt.Errorf("contender %s: %w", t.Contender, err)
	} else if now.Digest != began.Digest {
		return errChanged(began.Contender)
	}
	return d.checkCase(context.WithoutCancel(ctx), t.Case)
}

func (d *driver) readCases(ctx context.Context, files flow.Edits) (cases []eval.Case, err error) {
	if d.History == nil {
		return (&eval.Service{Runs: d.runs}).LiveCases(d.Contenders[0].Flow, files)
	}
	var commits []history.Commit
	d.commits, err = history.Open(ctx, d.runs, d.Project)
	if err := cmp.Or(err, d.read(d.ID, commitsFile, &commits)); err != nil {
		return nil, err
	}
	d.Given.Files = files
	for _, c := range commits {
		cases = append(cases, d.commits.Case(c, d.Given))
	}
	return cases, nil
}

func (d *driver) drive(ctx context.Context) error {
	// While one contender can finish nothing, the others' trials would be paid for and not counted.
	const mostStalls = 2
	stalls := map[string]int{}
	for i := 0; i < len(d.Trials) && ctx.Err() == nil && !d.AtCap; i++ {
		t := &d.Trials[i]
		if t.judged() {
			continue
		}
		if err := d.checkSame(ctx, t); err != nil {
			return err
		}
		isNew := t.Verdict == "" // One that never finishes must not keep every resume from the rest.
		if err := d.try(ctx, i); err != nil {
			return err
		}
		if t.judged() {
			stalls[t.Contender] = 0
		} else if isNew {
			if stalls[t.Contender]++; stalls[t.Contender] == mostStalls {
				break
			}
		}
	}
	return nil
}

// try makes or carries on one trial. What goes wrong in the trial leaves it unfinished, so an error means that the
// record could not be kept.
func (d *driver) try(ctx context.Context, i int) error {
	t, dir := &d.Trials[i], d.trialDir(d.ID, i)
	if _, err := d.runs.Find(t.Run); t.Run != "" && errors.Is(err, journal.ErrNoRun) {
		t.Run, t.Lost, t.Cost = "", t.Lost+t.Cost.USD, journal.Cost{}
	}
	n := d.entrants[t.Contender]
	limit := min(n.MaxCost, t.Cost.USD+max(d.MaxCost-d.spent().USD, 0))
	if d.AtCap = limit == 0; d.AtCap {
		return nil
	}
	begin := func(id string) error {
		t.Run, t.Verdict, t.Why = id, "", ""
		d.progress(i)
		return d.save(d.stored)
	}
	trial := eval.Trial{Case: d.cases[t.Case], Flow: n.Flow, Choices: n.choices, MaxCost: limit, Dir: dir, Run: t.Run, Began: begin}
	if t.Run == "" {
		if err := provision.RemoveAll(dir); err != nil { // A kill may have left half of it.
			return err
		}
	} else if err := begin(t.Run); err != nil {
		return err
	}
	result, err := (&eval.Service{Runs: d.runs}).Try(ctx, trial)
	t.Verdict, t.Why, t.Seconds = result.Verdict, explain(result), result.Took.Seconds()
	if ctx.Err() != nil && !t.judged() {
		t.Verdict, t.Why = eval.Unfinished, "it was interrupted"
	} else if err != nil {
		t.Verdict, t.Why = eval.Unfinished, err.Error()
	}
	ctx = context.WithoutCancel(ctx)
	if err := d.settle(ctx, t, limit, n.MaxCost); err != nil {
		return err
	}
	if err := d.save(d.stored); err != nil {
		return err
	}
	if d.progress(i); !t.judged() {
		return nil
	}
	return d.discard(ctx, d.stored, i)
}

// settle reads what a trial's run has spent, and which cap has ended it, if one did. The trial's own cap is a part of the
// contender: to leave such trials out would flatter whoever spends most.
func (d *driver) settle(ctx context.Context, t *Trial, limit, own meter.Money) error {
	shown, err := d.readCost(ctx, t)
	switch {
	case shown == nil || t.Verdict == eval.Passed:
	case t.Verdict == eval.Failed:
		if shown.Status != engine.RunOK && shown.Message != "" { // A flow that broke early would look like a poor fix.
			t.Why += "; its run stopped: " + plain.Clip(shown.Message, longestWhy)
		}
	case shown.Status != engine.RunOverBudget || !shown.Open().RaiseCap:
	case shown.MaxCost < limit: // An earlier cap stopped it, and something else has kept it from going on.
	case shown.MaxCost < own:
		d.AtCap, t.Why = true, "the comparison's cap ended it"
	default:
		t.Verdict, t.Why = eval.Failed, fmt.Sprintf("it reached its own cap of %s", own)
	}
	return err
}

func (d *driver) progress(i int) {
	d.tell(Progress{Trial: d.Trials[i], Number: i + 1, Of: len(d.Trials), Spent: d.spent()})
}

const longestWhy = 300

func explain(result eval.Result) string {
	if len(result.Differences) == 0 {
		return result.Why
	}
	first := result.Differences[0]
	why := plain.Clip(fmt.Sprintf("%s: %s, not %s", first.What, first.Got, first.Want), longestWhy)
	if more := len(result.Differences) - 1; more > 0 {
		why += fmt.Sprintf(", and %d more", more)
	}
	return why
}

// current reads a comparison, with what its unfinished trials have spent by now.
func (s *Service) current(ctx context.Context, id string) (*stored, error) {
	c, err := s.load(id)
	if err != nil {
		return nil, err
	}
	for i, t := range c.Trials {
		if !t.judged() {
			if _, err := s.readCost(ctx, &c.Trials[i]); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

// readCost brings a trial's cost up to date, and returns its run. That is nil if there is none.
func (s *Service) readCost(ctx context.Context, t *Trial) (*run.Shown, error) {
	if t.Run == "" {
		return nil, nil
	}
	shown, err := s.Runs.Show(ctx, t.Run)
	if errors.Is(err, journal.ErrNoRun) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	t.Cost = journal.Cost{USD: shown.Spend.USD, Estimated: shown.Spend.Estimated, Unpriced: len(shown.Spend.Unpriced) > 0}
	return shown, nil
}
