package protocol

import (
	"encoding/json"
	"time"
)

// Ending is how a launch ended.
type Ending string

// The endings.
const (
	EndDone    Ending = "ok"
	EndSkipped Ending = "skipped" // its if was false
	EndFailed  Ending = "failed"  // see Result.Failure
	EndWaiting Ending = "waiting" // see Result.Wait
	EndListed  Ending = "listed"  // see Result.Items
	EndEntered Ending = "entered" // see Result.Frame
	EndStale   Ending = "stale"   // the tree is not the one that was judged
	EndCutOff  Ending = "cut off" // it was aborted, or its process was lost
)

// Result is the result of a launch.
type Result struct {
	Ending  Ending   `json:"ending"`
	Output  Output   `json:"output,omitzero"`
	Failure *Failure `json:"failure,omitempty"`
	Wait    *Wait    `json:"wait,omitempty"`
	Items   []Ref    `json:"items,omitempty"` // JSON values
	Frame   Frame    `json:"frame,omitzero"`
	Emitted *Signal  `json:"emitted,omitempty"`
	RedoTo  string   `json:"redo_to,omitempty"` // the id or role that a templated on_redo gave

	Delivered *Delivered `json:"delivered,omitempty"`

	Lost   bool `json:"lost,omitempty"`   // EndCutOff: its process died without reporting
	Called bool `json:"called,omitempty"` // a model answered, or failed to
	// Strayed is the failure to report if files changed during a read-only step. The engine ignores it if a step that
	// may write was running at the same time.
	Strayed *Failure `json:"strayed,omitempty"`

	// Outdated is set with EndStale by a step that has not begun, and names the Launch.Verdicts that no longer hold.
	Outdated []string `json:"outdated,omitempty"`

	// Began is the tree that a private copy was made from. Before is then the one that its work was merged into.
	Began  string            `json:"began,omitempty"`
	Before string            `json:"before,omitempty"` // trees, where they were taken
	After  string            `json:"after,omitempty"`
	Notes  map[string]string `json:"notes,omitempty"` // replaces the step's notes

	// Record holds details for reports. The engine stores it but does not read it.
	Record json.RawMessage `json:"record,omitempty"`
}

// Output is what a step offers to the steps after it.
type Output struct {
	Text         Ref    `json:"text,omitzero"`
	Fields       Ref    `json:"fields,omitzero"`  // a JSON object
	Items        Ref    `json:"items,omitzero"`   // a JSON list
	Missing      Ref    `json:"missing,omitzero"` // the failed items that Text leaves out, and why
	Outcome      string `json:"outcome,omitempty"`
	Conversation Ref    `json:"conversation,omitzero"`
	Evidence     Ref    `json:"evidence,omitzero"` // what its tests showed
	Judged       string `json:"judged,omitempty"`  // the tree that its gate, review or approval saw
}

// Failure is why a step or a run did not succeed.
type Failure struct {
	Cause    Cause  `json:"cause"`
	Message  string `json:"message"`
	Path     string `json:"path,omitempty"`     // where it began; the engine fills it in
	Findings Ref    `json:"findings,omitzero"`  // for whoever redoes the work
	Retry    bool   `json:"retry,omitempty"`    // another attempt might succeed
	Own      bool   `json:"own,omitempty"`      // the fault is in its own answer, so no work is sent back
	Unclear  bool   `json:"unclear,omitempty"`  // its verdict could not be read, so it is asked once more
	Worktree string `json:"worktree,omitempty"` // the step's worktree in which it happened, if any
	// Account is set when every step that calls this vendor would fail alike, so that keep_going does not go on.
	Account bool `json:"account,omitempty"`
	// Objections is set when a person may overrule the failure.
	Objections []string `json:"objections,omitempty"`
	// RetryAfter is the least wait before that attempt.
	RetryAfter time.Duration `json:"retry_after,omitempty"`
}

// Cause is the kind of a Failure, or the reason that a run parked.
type Cause string

// The causes. Scripts match on them.
const (
	CauseRedo        Cause = "redo" // a review's verdict
	CauseGate        Cause = "gate failed"
	CauseBrokenGate  Cause = "gate broken"
	CauseSuite       Cause = "suite broken" // the tests cannot judge anything, though nothing has changed
	CauseOutput      Cause = "bad output"   // the reply lacks its fields
	CauseTooLarge    Cause = "output too large"
	CauseExit        Cause = "command failed"
	CauseNoAnswer    Cause = "no answer"
	CauseProvider    Cause = "provider error"
	CauseTimeout     Cause = "timeout"
	CauseFence       Cause = "fence" // it changed files that it may not
	CausePreflight   Cause = "preflight"
	CauseConflict    Cause = "merge conflict"
	CausePromise     Cause = "promise broken"
	CauseRejected    Cause = "rejected"
	CauseRefused     Cause = "fail step"
	CauseNoJobDone   Cause = "no job done"
	CauseUndelivered Cause = "not delivered" // the work is done, and could not be pushed or proposed
	CauseNotGreen    Cause = "not green"     // following a pull request has given up
	CauseBudget      Cause = "budget"
	CauseError       Cause = "error" // the step could not be carried out
	CauseStopped     Cause = "stopped"
	CauseCancelled   Cause = "cancelled"
	CauseInterrupted Cause = "interrupted"

	CauseApproval   Cause = "approval"
	CausePause      Cause = "pause"
	CauseSendBacks  Cause = "send-back limit"
	CauseTestChange Cause = "test change" // a gate objects to something that a person may allow
	CauseUsageLimit Cause = "usage limit"
	CauseOutage     Cause = "outage" // a vendor has failed for longer than the run would wait
	CauseEvent      Cause = "event"
	CauseSleep      Cause = "sleep"
	CauseBackoff    Cause = "retry"
)

// Wait describes what a step is waiting for. A waiting step has no process running.
type Wait struct {
	For      Cause     `json:"for"`
	Question string    `json:"question,omitempty"`
	Notice   string    `json:"notice,omitempty"` // why it is asked again
	Show     Ref       `json:"show,omitzero"`    // what a person needs in order to answer
	Event    string    `json:"event,omitempty"`
	Until    time.Time `json:"until,omitzero"`   // when it ends by itself
	Asking   int       `json:"asking,omitempty"` // counts the run's waits; the engine fills it in
	// Objections are what an approval would overrule.
	Objections []string `json:"objections,omitempty"`
}

// NeedsPerson reports whether approve and reject can answer the wait.
func (w *Wait) NeedsPerson() bool {
	switch w.For {
	case CauseApproval, CausePause, CauseSendBacks, CausePreflight, CauseTestChange:
		return true
	default:
		return false
	}
}
