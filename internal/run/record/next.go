package record

import (
	"fmt"
	"strings"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/sys/proc"
)

// Suggestion is something that a person can do next. Its command works as printed.
type Suggestion struct {
	To      string `json:"to"`
	Command string `json:"command"`
}

// mostSuggested keeps a hundred waiting items from burying the report.
const mostSuggested = 5

func (r *Report) suggest(to, verb string, args ...string) Suggestion {
	words := []string{"rein", verb, r.ID}
	for _, arg := range args {
		words = append(words, proc.Quote(arg))
	}
	return Suggestion{To: to, Command: strings.Join(words, " ")}
}

func (r *Report) suggestions(run *engine.Run) []Suggestion {
	next := []Suggestion{}
	switch r.Status {
	case engine.RunParked, engine.RunRunning:
		for _, w := range r.Waiting[:min(len(r.Waiting), mostSuggested)] {
			next = append(next, r.answersTo(w)...)
		}
		if r.Status == engine.RunParked && len(r.Waiting) == 0 {
			next = append(next, r.suggest("go on", "resume"))
		}
	case engine.RunOverBudget:
		next = append(next, r.moreBudget(run))
	case engine.RunFailed:
		next = append(next, r.afterFailure(run)...)
	case engine.RunInterrupted, engine.RunCancelled:
		next = append(next, r.suggest("go on", "resume"))
	case engine.RunOK:
		if run.TakenOver() {
			next = append(next, r.suggest("have what was done in the takeover judged", "resume"))
		}
		next = append(next, r.toTakeWork(run)...)
	}
	// A report of an older run keeps the list that scripts have already read.
	ended := r.Status == engine.RunOK || r.Status == engine.RunFailed
	if ended && run.Rules() >= protocol.RulesOfJobs && run.HasJobsToRetry() {
		next = append(next, r.suggest("try the failed jobs again", "resume", "--failed"))
	}
	return next
}

func (r *Report) toTakeWork(run *engine.Run) []Suggestion {
	switch {
	case r.Branch == nil || len(r.PullRequests) > 0 || r.Reviews:
		return nil
	case run.JobsApart():
		return []Suggestion{r.suggest("open a pull request for each job", "pr")}
	case r.Store != "":
		return []Suggestion{{To: "take its work", Command: "git clone --branch " + proc.Quote(*r.Branch) + " " + proc.Quote(r.Store) + " " + proc.Quote(r.ID)}}
	default:
		return []Suggestion{{To: "take its work", Command: "git -C " + proc.Quote(r.Checkout) + " merge " + proc.Quote(*r.Branch)}}
	}
}

func (r *Report) answersTo(w Waiting) (next []Suggestion) {
	switch {
	case r.Status == engine.RunParked && w.LapsedAt(time.Now()):
		return []Suggestion{r.suggest("go on, now that the time for "+w.Step+" has run out", "resume")}
	case w.For == protocol.CauseEvent:
		return []Suggestion{r.suggest("raise the event", "signal", w.Event)}
	case w.For == protocol.CauseUsageLimit && r.Status == engine.RunParked:
		return []Suggestion{r.suggest("go on after "+w.Until.Local().Format("Mon 15:04 MST"), "resume")}
	case w.For == protocol.CauseOutage && r.Status == engine.RunParked:
		return []Suggestion{r.suggest("go on in the same conversation, once the vendor is back", "resume")}
	case !w.Decide:
		return nil
	case w.For == protocol.CauseTestChange && r.Status == engine.RunParked:
		next = append(next, r.suggest("have it judged again, once the files are put right", "resume"))
	case w.For == protocol.CauseSendBacks && r.Status == engine.RunParked:
		next = append(next, r.suggest("allow one more round", "resume"))
	}
	for _, choice := range w.Choices {
		next = append(next, r.suggest("choose "+choice, "approve", w.Step, "--choice", choice))
	}
	if len(w.Choices) == 0 {
		next = append(next, r.suggest("approve", "approve", w.Step))
	}
	return append(next, r.suggest("reject", "reject", w.Step))
}

func (r *Report) moreBudget(run *engine.Run) Suggestion {
	if !run.ReachedCap() {
		return r.suggest("go on, once that limit is raised in the flow's file", "resume", "--reload")
	}
	higher := (max(2*r.MaxCost, r.Spend.USD+meter.Dollar) + meter.Dollar - 1) / meter.Dollar * meter.Dollar
	return r.suggest(fmt.Sprintf("go on with a cap of %s", higher), "resume", "--max-cost", higher.Decimal())
}

func (r *Report) afterFailure(run *engine.Run) []Suggestion {
	if *r.Cause == protocol.CauseRefused || *r.Cause == protocol.CauseNoJobDone {
		return nil
	}
	if *r.Cause == protocol.CauseUndelivered {
		return []Suggestion{r.suggest("deliver it, once that is put right", "resume")}
	}
	if *r.Cause == protocol.CauseNotGreen {
		return []Suggestion{r.suggest("follow it for more rounds", "resume")}
	}
	next := []Suggestion{r.suggest("try again, once it is put right", "resume")}
	if dir := run.Why().Worktree; dir != "" { // so putting the work folder right would change nothing
		next = []Suggestion{
			r.suggest("try again, once it is put right in "+dir, "resume"),
			r.suggest("start afresh, in a new worktree", "resume", "--from", run.WorktreeOwner(r.At)),
		}
	}
	if takesPlainAccept(run, r.At) {
		next = append(next, r.suggest("go on, if you have done that step by hand", "resume", "--accept", r.At))
	}
	return append(next, r.suggest("use the flow as it is now, if you have edited it", "resume", "--reload"))
}

// takesPlainAccept reports whether --accept alone would let the run past the step.
func takesPlainAccept(run *engine.Run, path string) bool {
	u, found := run.Unit(path)
	if !found || len(u.Step.Outcomes()) > 0 || u.Step.Kind == flow.KindEmit || u.Step.Kind == flow.KindStop {
		return false
	}
	return u.IsList() || len(run.Flow().FieldsOf(u.Step)) == 0 || u.Output.Fields.Len() > 0
}
