package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"rein/internal/eval"
	"rein/internal/eval/history"
	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/sys/sandbox"
	"rein/internal/text/diag"
)

// mostTrials bounds a comparison, whose record is written whole for each trial.
const mostTrials = 5000

// Request asks for a comparison.
type Request struct {
	// The contenders are the product of the flows, the providers and scripts, and the models, and then the whole ones.
	Flows, Providers, Replies, Models []string
	ModelFor                          []string // for each of the product
	Whole                             []Entry  // one with no flow is entered with each of Flows

	Workdir     string
	FromHistory int // how many cases to take from commits; zero takes the first flow's own
	history.Given
	Rounds       int
	MaxCost      meter.Money // of all trials together; zero is a run's default
	MaxTrialCost meter.Money // zero leaves each flow's own
}

// Plan is what a comparison is to do.
type Plan struct {
	Project    string          `json:"project"` // the work folder
	Contenders []Contender     `json:"contenders"`
	Cases      []Case          `json:"cases"`
	History    *history.Search `json:"history,omitempty"` // if the cases are commits
	Rounds     int             `json:"rounds"`
	MaxCost    meter.Money     `json:"max_cost"`
	Exposed    bool            `json:"exposed,omitempty"` // no sandbox keeps the later history from agents
}

// Case names one of a comparison's cases.
type Case struct {
	Name  string `json:"name"`
	Title string `json:"title,omitempty"`
}

// Draft is a plan that has been checked, and of which nothing is stored yet.
type Draft struct {
	Plan
	Trials   int         `json:"trials"`
	MostCost meter.Money `json:"most_cost"`          // the cap, or less if the trials' own caps add up to less
	Warnings diag.List   `json:"warnings,omitempty"` // what a run of each contender would warn of

	digests map[string]string
	commits []history.Commit
	given   history.Given
}

// Draft checks the contenders and finds the cases. It calls no model. testing is as for history's Find.
func (s *Service) Draft(ctx context.Context, q Request, testing func(history.Commit)) (*Draft, error) {
	entries, err := q.entries()
	if err := cmp.Or(err, q.check(len(entries), q.FromHistory)); err != nil {
		return nil, err
	}
	runs, err := s.local(s.Runs.Config)
	if err != nil {
		return nil, err
	}
	d := &Draft{given: q.Given, digests: map[string]string{}, Plan: Plan{
		Project: runs.Abs(cmp.Or(q.Workdir, runs.StartDir)), Rounds: q.Rounds, MaxCost: cmp.Or(q.MaxCost, flow.DefaultMaxCost),
	}}
	for _, e := range entries {
		n, err := enter(ctx, runs, e, d.Project, q.MaxTrialCost)
		if err == nil && q.FromHistory > 0 {
			err = q.checkTakesCommits(n.prepared)
		}
		if err != nil {
			return nil, fmt.Errorf("contender %s: %w", e.Name, err)
		}
		if err := q.checkDiffers(n.Contender, d.Contenders); err != nil {
			return nil, err
		}
		d.Contenders, d.Warnings = append(d.Contenders, n.Contender), append(d.Warnings, n.prepared.Problems...)
	}
	d.Warnings = d.Warnings.Sorted()
	if q.FromHistory > 0 {
		err = d.takeCommits(ctx, runs, q.FromHistory, testing)
	} else {
		err = d.takeFlowsCases(ctx, runs)
	}
	if err := cmp.Or(err, q.check(len(entries), len(d.Cases))); err != nil {
		return d, err
	}
	for _, c := range d.Contenders {
		for range len(d.Cases) * d.Rounds {
			d.Trials, d.MostCost = d.Trials+1, d.MostCost+min(c.MaxCost, d.MaxCost-d.MostCost)
		}
	}
	return d, nil
}

// local returns the runs of this machine, since no fleet can be sent a scratch project.
func (s *Service) local(config run.Config) (*run.Service, error) {
	config.HostName = run.HostLocal
	return s.Runs.With(config)
}

func (q Request) check(contenders, cases int) error {
	switch {
	case q.Rounds < 1:
		return errors.New("--trials must be at least 1")
	case q.FromHistory == 0 && (q.Approve || len(q.Inputs) > 0):
		return errors.New("--input and --approve are for cases from the history; a flow's own cases give their inputs and decisions")
	case float64(contenders)*float64(cases)*float64(q.Rounds) > mostTrials:
		return fmt.Errorf("that is more than the limit of %d trials in one comparison; ask for fewer cases, contenders or trials", mostTrials)
	default:
		return nil
	}
}

func (q Request) checkTakesCommits(p *run.Prepared) error {
	if !p.Model.UsesTask() {
		return fmt.Errorf("%s takes no task, so it cannot be told what a commit was for", p.Model.Name)
	}
	if !q.Approve && p.Model.AnyStep(func(step *flow.Step) bool { return step.Kind == flow.KindApprove || step.Pause != "" }) {
		return fmt.Errorf("%s waits for a person; --approve says yes to all that it asks, so the steps that follow really run", p.Model.Name)
	}
	_, err := p.Inputs(run.Start{Task: new("a commit's message"), Inputs: q.Inputs})
	return err
}

// ErrNoCommits is the error of a history that has no case. The draft comes with it, and says why.
var ErrNoCommits = errors.New("no commit makes a case, so there is nothing to compare on")

func (d *Draft) takeCommits(ctx context.Context, runs *run.Service, n int, testing func(history.Commit)) error {
	repository, err := history.Open(ctx, runs, d.Project)
	if err != nil {
		return err
	}
	found, err := repository.Find(ctx, n, testing)
	if err != nil {
		return err
	}
	d.commits, d.History, d.Exposed = found.Cases, &found.Search, !sandbox.Available()
	for _, c := range found.Cases {
		if err := d.take(ctx, repository.Case(c, d.given), c.Subject); err != nil {
			return err
		}
	}
	if len(d.Cases) == 0 {
		return ErrNoCommits
	}
	return nil
}

func (d *Draft) takeFlowsCases(ctx context.Context, runs *run.Service) error {
	name := d.Contenders[0].Flow
	cases, err := (&eval.Service{Runs: runs}).LiveCases(name, flow.Edits{})
	if err == nil && len(cases) == 0 {
		return fmt.Errorf("%s has no cases; make one with `rein test --record RUN`, or take them from commits with --from-history N", name)
	}
	for _, c := range cases {
		err = cmp.Or(err, d.take(ctx, c, ""))
	}
	return err
}

func (d *Draft) take(ctx context.Context, c eval.Case, title string) (err error) {
	d.Cases = append(d.Cases, Case{Name: c.Name(), Title: title})
	d.digests[c.Name()], err = c.Digest(ctx)
	return err
}

// trials gives every contender a case before any gets the next, and every case a round before any has another.
func (p Plan) trials() (all []Trial) {
	for round := range min(p.Rounds, mostTrials) {
		for _, c := range p.Cases {
			for _, contender := range p.Contenders {
				all = append(all, Trial{Contender: contender.Name, Case: c.Name, Round: round + 1})
			}
		}
	}
	return all
}
