package protocol

import (
	"rein/internal/engine/history"
	"rein/internal/meter"
)

// Command is one thing for the host to do. Exactly one field is set.
type Command struct {
	Launch    *Launch    `json:"launch,omitempty"`
	Allowance *Allowance `json:"grant,omitempty"`
	Abort     *Abort     `json:"abort,omitempty"`
}

// Allowance answers an Ask.
type Allowance struct {
	Path   string       `json:"path"`
	ID     int          `json:"id"`
	Amount meter.Amount `json:"amount,omitzero"`
	Denied string       `json:"denied,omitempty"` // why nothing is granted
}

// Abort stops a launch. The host must still send its Finish.
type Abort struct {
	Path string `json:"path"`
}

// Phase is which part of a step's life a launch is for.
type Phase string

// The phases. Most steps need only PhaseDo.
const (
	PhaseDo      Phase = "do"      // evaluate its if, then list its items, enter its sub-flow, or run it
	PhaseGather  Phase = "gather"  // make one output of its items or its sub-flow, and judge that
	PhaseRegate  Phase = "regate"  // judge Launch.Prior again, without doing the step
	PhaseConfirm Phase = "confirm" // check that the tree is still the one that Launch.Prior judged
	PhaseMerge   Phase = "merge"   // bring its worktree's changes into the work folder
	PhaseRestore Phase = "restore" // put files back
	PhasePublish Phase = "publish" // push the run's branch, and open or update its pull request
	PhaseFollow  Phase = "follow"  // wait for that pull request's checks and reviews
)

// These phases appear in a run's history, but have no launch.
const (
	PhaseDecide   Phase = "decide"
	PhaseSignal   Phase = "signal"
	PhaseEdit     Phase = "edit"
	PhaseAccept   Phase = "accept"
	PhaseRevise   Phase = "revise"
	PhaseBaseline Phase = "survey"
	PhaseTakeover Phase = "takeover"
	PhaseHandBack Phase = "hand back" // ends a takeover, and is missing if rein was killed
)

// Launch is everything that a host needs, besides the flow, to run one phase of a step. The host must answer it with a
// Finish.
type Launch struct {
	Path  string `json:"path"` // such as tasks[2]/review; empty for the run itself
	Phase Phase  `json:"phase"`
	Flow  string `json:"flow,omitempty"` // the key of the sub-flow that the step is in
	Step  int    `json:"step"`           // its index there; -1 for the run itself
	Item  *Item  `json:"item,omitempty"`
	Frame Frame  `json:"frame,omitzero"`
	Pass  int    `json:"pass"` // counts the run's launches, from 1
	// MaxCost is the run's cap. It is given only to an agent step.
	MaxCost meter.Money `json:"max_cost,omitempty"`

	Round  int  `json:"round"`
	Turn   int  `json:"turn,omitempty"`   // how often a model has answered at this path
	Forced bool `json:"forced,omitempty"` // run it without evaluating its if
	Waived bool `json:"waived,omitempty"` // a person has waived its preflight

	// Workspace is the chain of worktrees that leads to the step's work folder,
	// outermost first. Worktree is the step's own, made from that one.
	Workspace []string `json:"workspace,omitempty"`
	Worktree  string   `json:"worktree,omitempty"`

	Input   []Source          `json:"input,omitempty"`
	Reads   map[string]Source `json:"reads,omitempty"`   // the steps that it names, by id
	Parts   []Source          `json:"parts,omitempty"`   // gather: its items, or the last step that ran
	Inner   *Inner            `json:"inner,omitempty"`   // gather: the flow that has run beneath it
	Earlier []Ref             `json:"earlier,omitempty"` // for its gates: outputs before it, newest first
	Prior   Output            `json:"prior,omitzero"`    // its own output so far

	Evidence Ref `json:"evidence,omitzero"` // what the tests showed in the steps before it
	// LateStart says that it works in an item's worktree, which began with other items' work that Evidence lacks.
	LateStart bool     `json:"late_start,omitempty"`
	Allowed   []string `json:"allowed,omitempty"` // the objections to Prior that a person has overruled
	Base      string   `json:"base,omitempty"`    // the tree of a base that has been merged in since the run began

	Verdicts []Verdict      `json:"verdicts,omitempty"` // that must still hold when it starts
	Foreign  []history.Span `json:"foreign,omitempty"`  // write, or an agent that was lost: when somebody else changed the work folder

	// Hurried is set when a verdict is given again for an agent that follows it with no wait. It then stands for the
	// files as they were when it began, so that a person who goes on editing does not have it paid for over and over.
	Hurried bool `json:"hurried,omitempty"`

	Errand   *Errand           `json:"errand,omitempty"`
	Feedback []Ref             `json:"feedback,omitempty"` // the notes of revisions, oldest first
	Rework   *Rework           `json:"rework,omitempty"`
	Findings []Ref             `json:"findings,omitempty"` // its own, from earlier rounds
	Repair   string            `json:"repair,omitempty"`   // what was wrong with Prior
	Notes    map[string]string `json:"notes,omitempty"`
	Restore  *Restore          `json:"restore,omitempty"`
	Refused  bool              `json:"refused,omitempty"` // gather: a fail step ended the flow
}

// Verdict is the tree that a step judged.
type Verdict struct {
	Path string `json:"path"`
	Tree string `json:"tree"`
	// Allowed has what the run has changed since then, beginning with another step that the verdict guards.
	Allowed []history.Span `json:"allowed,omitempty"`
	// Final is set when it will not be asked again, so that a change is only remarked on.
	Final bool `json:"final,omitempty"`
}

// Inner holds the data from which a flow's result and promises are evaluated.
type Inner struct {
	Flow    string            `json:"flow,omitempty"`
	Frame   Frame             `json:"frame,omitzero"`
	Reads   map[string]Source `json:"reads,omitempty"`
	Earlier []Ref             `json:"earlier,omitempty"`
	Account Ref               `json:"account,omitzero"` // the answer of the agent that last changed files
}

// Item is one element of a step's list.
type Item struct {
	Index int `json:"index"` // from 0
	Count int `json:"count"`
	Value Ref `json:"value"` // JSON
}

// Source is another step's output, as a launch sees it.
type Source struct {
	ID      string `json:"id,omitempty"`
	Status  Status `json:"status"`
	Output  Output `json:"output,omitzero"`
	Item    Ref    `json:"item,omitzero"`
	Problem string `json:"problem,omitempty"` // why it failed
}

// Status is the state of a step.
type Status string

// The states of a step.
const (
	Pending   Status = "pending"
	Running   Status = "running"
	Waiting   Status = "waiting"
	OK        Status = "ok"
	Failed    Status = "failed"
	Skipped   Status = "skipped"
	Unreached Status = "unreached"
	Cancelled Status = "cancelled"
)

// Rework is what a step is told when work is sent back to it.
type Rework struct {
	Last     Ref       `json:"last,omitzero"` // its last attempt
	Findings []Finding `json:"findings"`
	Afresh   bool      `json:"afresh,omitempty"` // it is in a new worktree, which lacks that attempt
}

// Finding is one step's reason for sending work back.
type Finding struct {
	From string `json:"from"`
	Text Ref    `json:"text"`
}

// Restore asks for the files that changed in each span to be put back as they
// are in Tree.
type Restore struct {
	Tree  string         `json:"tree"`
	Spans []history.Span `json:"spans"`
}
