// Package record tells people what a run did: as a report for the terminal, the
// page and scripts, and as plain files in the run's folder. All of it is derived
// from the journal, and can be made again.
package record

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/history"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/journal/blob"
	"rein/internal/meter"
	"rein/internal/step/detail"
	"rein/internal/step/gate"
	"rein/internal/suite/evidence"
)

// Report is the state of a run. Its JSON is what scripts read, so keys are only ever added.
type Report struct {
	About
	Status   engine.RunStatus  `json:"status"`
	Cause    *protocol.Cause   `json:"cause"`
	Message  string            `json:"message,omitempty"`    // why it stopped
	At       string            `json:"stopped_at,omitempty"` // the step that it stopped at
	Jobs     engine.Jobs       `json:"jobs,omitzero"`
	Result   *Text             `json:"result"`
	Started  time.Time         `json:"started"`
	Updated  time.Time         `json:"updated"`
	MaxCost  meter.Money       `json:"max_cost"`
	Spend    Spend             `json:"spend"`
	Steps    []Step            `json:"steps"`
	Waiting  []Waiting         `json:"waiting"`
	Promises []gate.Promise    `json:"promises"`
	Tests    *evidence.Summary `json:"tests,omitempty"` // the latest evidence
	Next     []Suggestion      `json:"next"`

	Unsigned     string               `json:"unsigned,omitempty"` // says that a commit could not be signed, and why
	PullRequests []detail.PullRequest `json:"pull_requests,omitempty"`
}

// About is what is known of a run from the way that it was launched.
type About struct {
	ID      string  `json:"id"`
	Flow    string  `json:"flow"`
	Fake    bool    `json:"fake"` // no model was called, and the cost is pretended
	Dir     string  `json:"dir"`
	Workdir string  `json:"workdir"`
	Branch  *string `json:"branch"`
	Store   string  `json:"store,omitempty"` // that has the branch, when no repository here does

	Checkout string `json:"-"` // the person's own folder, which Workdir may be a worktree of
	Reviews  bool   `json:"-"` // its branch is somebody else's pull request, and no work of its own
}

// Step is the state of a step, or of one item of it, in its latest round.
type Step struct {
	ID       string           `json:"id"`
	Item     *int             `json:"item"`
	Path     string           `json:"path"` // the id with its item
	Round    int              `json:"round"`
	Status   protocol.Status  `json:"status"`
	Kind     flow.Kind        `json:"kind"`
	Outcome  string           `json:"outcome,omitempty"`
	Cause    protocol.Cause   `json:"cause,omitempty"`
	Error    string           `json:"error,omitempty"`
	Accepted bool             `json:"accepted,omitempty"` // a person did it
	USD      meter.Money      `json:"usd,omitempty"`      // over all its rounds
	Seconds  float64          `json:"seconds,omitempty"`
	Since    time.Time        `json:"since,omitzero"`   // when it is running
	Pass     int              `json:"pass,omitempty"`   // the launch that is running
	Outage   *protocol.Outage `json:"outage,omitempty"` // that it is waiting out
}

// Waiting is a step that waits.
type Waiting struct {
	Step     string         `json:"step"`
	Question string         `json:"question"`
	For      protocol.Cause `json:"for"`
	Decide   bool           `json:"decide"` // approve and reject answer it
	Asking   int            `json:"asking"` // tells this question from a later one of the same step
	Notice   string         `json:"notice,omitempty"`
	Choices  []string       `json:"choices,omitempty"`
	Event    string         `json:"event,omitempty"`
	Until    time.Time      `json:"until,omitzero"`
	Show     Text           `json:"show"`
	Diff     string         `json:"diff,omitempty"` // what the run has changed so far

	Trees     history.Span      `json:"-"` // that Diff is made from
	ItemName  string            `json:"-"`
	Rejection *engine.Rejection `json:"-"`
}

// LapsedAt reports whether the step's timeout has run out. Only a resume can then move it.
func (w Waiting) LapsedAt(now time.Time) bool {
	return (w.For == protocol.CauseApproval || w.For == protocol.CauseEvent) && !w.Until.IsZero() && !w.Until.After(now)
}

// NewReport describes a run.
func NewReport(about About, run *engine.Run, blobs *blob.Store) *Report {
	r := &Report{About: about, Status: run.Status(), MaxCost: run.Cap().USD, Spend: Spend{Unpriced: []string{}}}
	r.Started, r.Updated = run.Span()
	r.Jobs = run.Jobs()
	if why := run.Why(); why != nil {
		r.Cause, r.Message, r.At = &why.Cause, why.Message, why.Path
	}
	if result, ok := run.Result(); ok {
		r.Result = &Text{Blobs: blobs, Ref: result.Text}
	}
	r.Promises = unchecked(run.Flow())
	r.addSteps(run)
	r.addFailedDraft(run)
	r.Waiting = WaitingIn(run, blobs)
	r.Next = r.suggestions(run)
	return r
}

// addFailedDraft tells of a delivery that failed after the flow had, which is then not the run's cause.
func (r *Report) addFailedDraft(run *engine.Run) {
	for _, p := range slices.Backward(run.Passes()) {
		if p.Phase == protocol.PhaseBaseline {
			continue
		}
		if why := p.Result.Failure; p.Phase.Delivers() && why != nil && r.Cause != nil && *r.Cause != why.Cause {
			r.Message += "\nIt could not be delivered either: " + why.Message
		}
		return
	}
}

func unchecked(f *flow.Flow) []gate.Promise {
	promises := []gate.Promise{}
	for _, invariant := range f.Promises.Invariants {
		promises = append(promises, gate.Promise{Text: invariant.Text, Status: gate.Unchecked, Detail: "the flow has not finished"})
	}
	return promises
}

func (r *Report) addSteps(run *engine.Run) {
	cost, seconds := map[string]meter.Money{}, map[string]float64{}
	for _, charge := range run.Bill() {
		if r.Spend.addBilled(charge); !charge.Uncapped {
			cost[charge.Path] += charge.USD
		}
	}
	for _, p := range run.Passes() {
		seconds[p.Path] += p.Ended.Sub(p.Started).Seconds()
		detail := detail.Of(p)
		r.Spend.addReported(detail, p.Charges)
		r.Unsigned = cmp.Or(detail.Unsigned, r.Unsigned)
		if detail.PullRequests != nil {
			r.PullRequests = detail.PullRequests
		}
		r.Tests = cmp.Or(detail.Proofs[""], detail.Tests, r.Tests)
		if p.Phase == protocol.PhaseAccept && p.Step.HasTestsGate() && r.Tests != nil {
			r.Tests.Notes = append(r.Tests.Notes, "step "+p.Path+" was then accepted by hand, and its files were not tested")
		}
		if p.Step == nil && len(detail.Promises) > 0 && r.Result != nil {
			r.Promises = detail.Promises
		}
	}
	units := run.Units()
	r.Steps = make([]Step, len(units))
	for i, u := range units {
		r.Steps[i] = stepOf(u)
		r.Steps[i].USD, r.Steps[i].Seconds = cost[u.Path], rounded(seconds[u.Path])
	}
}

func rounded(seconds float64) float64 { return float64(int64(seconds*1000+0.5)) / 1000 }

func stepOf(u engine.Unit) Step {
	s := Step{
		Path: u.Path, Round: u.Round, Status: u.Status, Kind: u.Step.Kind, Outcome: u.Output.Outcome,
		Accepted: u.Accepted, Since: u.Since, Pass: u.Pass, Outage: u.Outage,
	}
	s.ID, s.Item = splitItem(u.Path, u.Item)
	if u.Failure != nil {
		s.Cause, s.Error = u.Failure.Cause, u.Failure.Message
	}
	return s
}

func splitItem(path string, item *protocol.Item) (id string, index *int) {
	if item == nil {
		return path, nil
	}
	return path[:strings.LastIndexByte(path, '[')], &item.Index
}

// WaitingIn lists the steps of a run that wait.
func WaitingIn(run *engine.Run, blobs *blob.Store) []Waiting {
	waiting := []Waiting{}
	for _, u := range run.Waiting() {
		w := Waiting{
			Step: u.Path, Question: u.Wait.Question, For: u.Wait.For, Decide: u.Wait.NeedsPerson(), Asking: u.Wait.Asking,
			Notice: u.Wait.Notice, Choices: u.Choices, Event: u.Wait.Event, Until: cmp.Or(u.Wait.Until, u.Deadline),
			Show: Text{Blobs: blobs, Ref: u.Wait.Show}, ItemName: itemName(run, blobs, u.Path),
		}
		if w.Decide {
			w.Rejection = new(run.RejectionOf(u.Path))
		}
		if w.Decide && !u.Step.HideDiff {
			w.Trees = history.Span{From: u.Origin, To: u.Output.Judged}
		}
		waiting = append(waiting, w)
	}
	return waiting
}
