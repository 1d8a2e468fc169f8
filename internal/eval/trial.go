// Package eval tries flows on cases, and judges how they do. A trial is an ordinary run in a
// scratch project, on real agents or on the replies that its case gives.
package eval

import (
	"context"
	"slices"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/run/record"
	"rein/internal/text/diag"
)

// Service tries flows. It is safe for concurrent use.
type Service struct {
	Runs *run.Service
}

// Case is something that a flow can be tried on: a case file, or a commit from the repository's history.
type Case interface {
	Name() string
	// Digest changes when the case does, or what it starts from.
	Digest(ctx context.Context) (string, error)
	// SetUp makes the project in dir, which is an empty folder, and gives the task and inputs. It may also give what
	// is Hidden, and as Scratch a folder in dir to work in.
	SetUp(ctx context.Context, dir string) (run.Start, error)
	// Answer plays the person for a step that waits, and has been answered turn times before. For a step that waits
	// for an event, the note is the event's data. ok is false when the case has no decision for it.
	Answer(waiting record.Waiting, turn int) (d run.Decision, ok bool)
	// Judge lists what is wrong with the stopped run, whose files are in dir; nothing means a pass.
	// Live judging never looks at exact text.
	Judge(ctx context.Context, dir string, outcome *run.Outcome) ([]Difference, error)
}

// Difference is one way in which a run is not what its case expects.
type Difference struct {
	What string `json:"what"` // such as "status" or "file calc.sh"
	Want string `json:"want"` // if it is empty, Got ends the sentence that What begins
	Got  string `json:"got"`
	// Diff shows the two together, and takes their place if they are long. Pos is where a file says what is wanted.
	Diff string `json:"diff,omitempty"`
	diag.Pos
}

// Trial is one case under one flow.
type Trial struct {
	Case Case
	Flow string // a name or a path
	run.Choices
	MaxCost meter.Money // for the whole run, with what it has spent; zero leaves the flow's
	Dir     string      // the scratch project: absolute, and empty or absent until the trial has begun
	Run     string      // to carry on, if it has begun
	// Began is called once the run is recorded, before anything is spent. It may be nil, and so may Observer.
	Began    func(runID string) error
	Observer run.Observer
}

// Verdict is how a trial went.
type Verdict string

// The verdicts.
const (
	Passed     Verdict = "passed"
	Failed     Verdict = "failed"
	Stale      Verdict = "stale"      // of a replay: all is as expected, but a reply was recorded for another prompt
	Updated    Verdict = "updated"    // of a replay: the case has been rewritten, and now passes
	Unfinished Verdict = "unfinished" // an outage, the cap or an interrupt ended it
)

// Result is what came of a trial.
type Result struct {
	Run         string        `json:"run"`
	Verdict     Verdict       `json:"verdict"`
	Why         string        `json:"why,omitempty"`     // it is unfinished
	Refused     string        `json:"refused,omitempty"` // what the commands of one that failed were kept from
	Differences []Difference  `json:"differences"`
	Spent       meter.Amount  `json:"spent"` // by the whole run, if it was carried on
	Took        time.Duration `json:"took"`  // while a step was at work
}

// Try makes a live trial, in the user's own journal and bill. It has the user's settings and keys though it works
// in t.Dir, and it never notifies or pushes. After an error, the result still has the run and what it spent.
func (s *Service) Try(ctx context.Context, t Trial) (Result, error) {
	config := s.Runs.Config
	config.HostName = run.HostLocal // A fleet would be sent the scratch project.
	p := &player{Trial: t}
	file, isFile := t.Case.(*caseFile)
	var offline *deadEnd
	if isFile {
		var err error
		if offline, err = file.cutOff(); err != nil {
			return Result{}, err
		}
		defer offline.Close()
	}
	p.open = func(workdir string) (*run.Service, error) {
		if isFile {
			config.Stage = file.liveStage(workdir, offline)
		}
		return s.Runs.With(config)
	}
	err := p.play(ctx, s.Runs)
	if p.Run == "" {
		return Result{}, err
	}
	shown, showErr := s.Runs.Show(context.WithoutCancel(ctx), p.Run)
	if showErr != nil {
		return Result{Run: p.Run}, showErr
	}
	result := resultOf(shown)
	if err != nil || cutShort(shown) {
		result.Verdict, result.Why = Unfinished, shown.Message
		return result, err
	}
	if result.Differences, err = t.Case.Judge(ctx, shown.Workdir, &run.Outcome{Report: shown.Report}); err != nil {
		result.Verdict = Unfinished
	} else if len(result.Differences) > 0 {
		result.Verdict = Failed
		if isFile {
			result.Refused = offline.refused()
		}
	}
	return result, err
}

func resultOf(shown *run.Shown) Result {
	spend := shown.Spend
	return Result{
		Run: shown.ID, Verdict: Passed, Took: busy(shown.Passes),
		Spent: meter.Amount{USD: spend.USD, Calls: spend.Calls, Tokens: spend.InputTokens + spend.OutputTokens},
	}
}

// cutShort reports whether a run stopped for a reason that says nothing of its flow.
func cutShort(shown *run.Shown) bool {
	switch shown.Status {
	case engine.RunInterrupted, engine.RunCancelled, engine.RunRunning:
		return true
	case engine.RunOverBudget:
		return shown.Open().RaiseCap
	default:
		return shown.Cause != nil && (*shown.Cause == protocol.CauseOutage || *shown.Cause == protocol.CauseUsageLimit || turnedAway(shown))
	}
}

// turnedAway reports whether a provider failed the run without having reported any usage, as for a bad key or model name.
func turnedAway(shown *run.Shown) bool {
	cause := *shown.Cause
	for _, p := range slices.Backward(shown.Passes) {
		if p.Kind != flow.KindAgent || p.Cause == nil || *p.Cause != protocol.CauseProvider && *p.Cause != protocol.CauseNoAnswer {
			continue
		}
		if *p.Cause == cause || cause == protocol.CauseNoJobDone {
			return p.Tokens == nil || !p.Tokens.Counted || p.Tokens.Input+p.Tokens.Output == 0
		}
	}
	return false
}

// busy is the time in which at least one pass was going on.
func busy(passes []record.Pass) (total time.Duration) {
	var until time.Time
	for _, p := range slices.SortedFunc(slices.Values(passes), func(a, b record.Pass) int { return a.Time.Compare(b.Time) }) {
		if p.Time.After(until) {
			until = p.Time
		}
		if end := p.Time.Add(time.Duration(p.Seconds * float64(time.Second))); end.After(until) {
			total, until = total+end.Sub(until), end
		}
	}
	return total
}
