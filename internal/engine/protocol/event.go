// Package protocol has the messages between the engine and its host: the events that it is given, and the commands
// that it answers with. Steps and the journal need these, and not the state machine.
package protocol

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"rein/internal/flow"
	"rein/internal/meter"
)

// Event is one thing that happened. Exactly one field besides At is set. Events
// are what the journal stores, so their JSON is a stored format.
type Event struct {
	At time.Time `json:"at"`

	Start  *Start  `json:"start,omitempty"`
	Finish *Finish `json:"finish,omitempty"`
	Ask    *Ask    `json:"ask,omitempty"`
	Settle *Settle `json:"settle,omitempty"`
	Note   *Note   `json:"note,omitempty"`
	Decide *Decide `json:"decide,omitempty"`
	Signal *Signal `json:"signal,omitempty"`
	Stop   *Stop   `json:"stop,omitempty"`
	Resume *Resume `json:"resume,omitempty"`
	// Deliver publishes the work of a run that has stopped.
	Deliver *Delivery `json:"deliver,omitempty"`
	// Takeover is recorded while the run is stopped.
	Takeover *Takeover `json:"takeover,omitempty"`
	// Baseline is the work folder's tree at a moment when no step could write. It distinguishes changes made by plain
	// commands, which take no snapshots, from changes made by a person.
	Baseline string `json:"survey,omitempty"`
	// Slept is a time in which the host's process did not run, which counts in no flow's time limit.
	Slept time.Duration `json:"slept,omitempty"`
	// Tick says only that time has passed. One is due at Run.NextWake.
	Tick bool `json:"tick,omitempty"`
}

// Start begins a run.
type Start struct {
	Flow         *flow.Flow  `json:"flow"`
	Frame        Frame       `json:"frame,omitzero"`
	MaxCost      meter.Money `json:"max_cost"`
	WaitOnLimit  bool        `json:"wait_on_limit,omitempty"`
	OwnBranch    bool        `json:"own_branch,omitempty"`    // the run works on a branch, and not in a person's own folder
	JobsApart    bool        `json:"jobs_apart,omitempty"`    // each job keeps a branch of its own, and is not merged
	JobWorktrees bool        `json:"job_worktrees,omitempty"` // a job in which an agent writes has a worktree, whatever its step says
	Delivery     *Delivery   `json:"delivery,omitempty"`
	Rules        Rules       `json:"rules,omitempty"`
}

// Rules is the edition of the engine's rules that a run follows. A run keeps the one that it began with, since its
// events would not replay under another.
type Rules int

const (
	// RulesOfJobs merges a job when it is finished, keeps the end of a cap for the items that have begun, and
	// fails a run with no job done. Before it, all items were merged in input order when the last had ended.
	RulesOfJobs Rules = 1
	// LatestRules is for new runs.
	LatestRules = RulesOfJobs
)

// Frame is what a flow, or one call of a sub-flow, was given.
type Frame struct {
	Task   Ref    `json:"task,omitzero"`
	Inputs Ref    `json:"inputs,omitzero"`  // a JSON object
	Origin string `json:"origin,omitempty"` // the tree that it started from, when one was taken
}

// Finish ends a launch.
type Finish struct {
	Path   string `json:"path"`
	Result Result `json:"result"`
}

// Ask requests an allowance. The engine answers with an Allowance command.
type Ask struct {
	Path string       `json:"path"`
	ID   int          `json:"id"` // unique within one launch
	Need meter.Amount `json:"need,omitzero"`
	Want meter.Amount `json:"want,omitzero"`
	// Fixed is the part of Need that comes off what is free before the rest is shared, as a long prompt must.
	Fixed meter.Amount `json:"fixed,omitzero"`
	// Withdrawn cancels the request with this ID, and releases anything that it was granted.
	Withdrawn bool `json:"withdrawn,omitempty"`
}

// Settle gives back an allowance and says what was spent.
type Settle struct {
	Path  string       `json:"path"`
	Held  meter.Amount `json:"held,omitzero"`
	Spent meter.Charge `json:"spent,omitzero"`
}

// Note stores a value that a step needs if it is cut off and launched again. The engine reads only those below, and
// passes all the notes to the step's next launch.
type Note struct {
	Path  string `json:"path"`
	Key   string `json:"key"`
	Value string `json:"value"`
}

// The notes that the engine reads.
const (
	NoteBefore  = "before"  // the tree that a launch found in the folder where it works
	NoteCopy    = "copy"    // the launch works in a private copy, so that losing it changes no file
	NoteOutage  = "outage"  // an Outage in JSON while the launch waits for a vendor, and then empty
	NoteStarted = "started" // the launch has found that its Launch.Verdicts hold, and is about to act on them
	NoteArrived = "arrived" // the trees before and after the work of a private copy or a worktree is merged, with a space between
)

// Outage is a vendor's failure that a running step is waiting out.
type Outage struct {
	Vendor string    `json:"vendor"`
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
}

// Decide is a person's answer to a waiting step.
type Decide struct {
	Path string `json:"path"`
	// Asking is the Wait.Asking that the person saw, so that a late or repeated
	// answer cannot settle a later question.
	Asking  int    `json:"asking"`
	Approve bool   `json:"approve"`
	Choice  string `json:"choice,omitempty"`
	Note    Ref    `json:"note,omitzero"`
	By      string `json:"by,omitempty"`
}

// CheckChoice reports a decision whose choice is not one of those on offer.
func (d *Decide) CheckChoice(choices []string) error {
	switch {
	case d.Approve && len(choices) > 0 && !slices.Contains(choices, d.Choice):
		return fmt.Errorf("step %s needs one of these choices: %s", d.Path, strings.Join(choices, ", "))
	case d.Choice != "" && (len(choices) == 0 || !d.Approve):
		return fmt.Errorf("step %s takes no choice here", d.Path)
	}
	return nil
}

// Signal raises a named event from outside the run.
type Signal struct {
	Name string `json:"name"`
	Data Ref    `json:"data,omitzero"`
}

// Stop ends a run early, for CauseCancelled or CauseInterrupted.
type Stop struct {
	Cause Cause `json:"cause"`
	// Crashed says that the process is gone, so what was in flight will never finish.
	Crashed bool `json:"crashed,omitempty"`
}

// Resume carries on a run that has stopped.
type Resume struct {
	// Decided marks a resume that follows a decision or a signal. Any other resume of a parked run counts as a person's
	// approval to pass a pause or to allow one more round.
	Decided bool        `json:"decided,omitempty"`
	MaxCost meter.Money `json:"max_cost,omitempty"` // zero keeps the cap
	Flow    *flow.Flow  `json:"flow,omitempty"`     // the edited flow to adopt
	From    string      `json:"from,omitempty"`     // the step to go back to
	Failed  bool        `json:"failed,omitempty"`   // try the failed jobs again
	Edits   []Edit      `json:"edits,omitempty"`
	Accept  *Edit       `json:"accept,omitempty"` // a step that a person did
	Revise  *Revision   `json:"revise,omitempty"`
}

// Edit is a step's output as a person wrote it.
type Edit struct {
	Path    string `json:"path"`
	Text    Ref    `json:"text,omitzero"`
	Fields  Ref    `json:"fields,omitzero"`
	Items   Ref    `json:"items,omitzero"` // of a step that has items
	Outcome string `json:"outcome,omitempty"`
}

// Revision sends work back to the agents that did it, with a note. Files stay as they are.
type Revision struct {
	Job  string `json:"job,omitempty"` // the path of one job; empty for all of the run's work
	Note Ref    `json:"note"`
	By   string `json:"by,omitempty"`
}

// Takeover says that a person is about to work in a step's conversation and folder, or has done so.
type Takeover struct {
	Path         string            `json:"path"`
	Ended        bool              `json:"ended,omitempty"`
	Before       string            `json:"before,omitempty"` // the folder's trees, where they can be taken
	After        string            `json:"after,omitempty"`
	Conversation Ref               `json:"conversation,omitzero"` // with what the person has added
	Notes        map[string]string `json:"notes,omitempty"`       // replaces the step's notes
	Record       json.RawMessage   `json:"record,omitempty"`      // as in Result
	Charges      []meter.Charge    `json:"charges,omitempty"`     // for the bill, and not the cap
}
