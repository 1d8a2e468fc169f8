package flow

import (
	"time"

	"rein/internal/meter"
	"rein/internal/text/diag"
)

// Kind is what a step does.
type Kind string

// The kinds of step.
const (
	KindAgent     Kind = "agent"
	KindRun       Kind = "run"
	KindSuite     Kind = "suite"
	KindCondition Kind = "condition"
	KindApprove   Kind = "approve"
	KindJoin      Kind = "join"
	KindFlow      Kind = "flow"
	KindMedia     Kind = "media"
	KindWrite     Kind = "write"
	KindEmit      Kind = "emit"
	KindWait      Kind = "wait"
	KindLog       Kind = "log"
	KindSleep     Kind = "sleep"
	KindStop      Kind = "stop"
	KindFail      Kind = "fail"
)

// Step is one node of a flow. Each format's reader makes the ids, edges, send-back targets, timeouts and attempts
// explicit here.
type Step struct {
	ID   string   `json:"id"`
	Kind Kind     `json:"kind"`
	Pos  diag.Pos `json:"pos,omitzero"`

	Needs    []Edge `json:"needs,omitempty"`
	NeedsAll bool   `json:"needs_all,omitempty"` // every edge must be taken, not just one
	If       *Expr  `json:"if,omitempty"`        // evaluated for each item if it refers to item

	Each      *Expr `json:"each,omitempty"`
	Fanout    bool  `json:"fanout,omitempty"`  // the items are the Tasks of the input; gates see the joined text
	Workers   int   `json:"workers,omitempty"` // zero when the step does not set it
	KeepGoing bool  `json:"keep_going,omitempty"`
	Worktree  bool  `json:"worktree,omitempty"`

	Timeout  time.Duration `json:"timeout,omitempty"`  // of one attempt; zero leaves the kind's default
	Attempts int           `json:"attempts,omitempty"` // the first included; zero leaves the kind's default
	Gates    []Gate        `json:"gates,omitempty"`
	Redo     *Redo         `json:"redo,omitempty"`
	Pause    string        `json:"pause,omitempty"` // who the run waits for after this step

	Output []Field `json:"output,omitempty"` // agent and run
	Env    []Pair  `json:"env,omitempty"`    // agent, run and suite

	// Text is the question of approve, the message of log and fail, the event of
	// emit and wait, and the command of suite.
	Text Template `json:"text,omitzero"`

	Agent     *Agent        `json:"agent,omitempty"`
	Run       *Command      `json:"run,omitempty"`
	Condition *Expr         `json:"condition,omitempty"`
	Choices   []string      `json:"choices,omitempty"`   // approve
	Show      Template      `json:"show,omitzero"`       // approve; its input when empty
	HideDiff  bool          `json:"hide_diff,omitempty"` // approve
	First     bool          `json:"first,omitempty"`     // join
	Subflow   *Subflow      `json:"subflow,omitempty"`
	Media     *Media        `json:"media,omitempty"`
	Write     *Write        `json:"write,omitempty"`
	Data      Template      `json:"data,omitzero"` // emit
	Sleep     time.Duration `json:"sleep,omitempty"`
	Stop      Word          `json:"stop,omitzero"` // the id of the step to cancel
}

// Failed is the Edge.On of an edge that handles a failure.
const Failed = "failed"

// Edge leads into a step.
type Edge struct {
	From string   `json:"from"`
	On   string   `json:"on,omitempty"` // empty for success or a skip, Failed, or an outcome
	Pos  diag.Pos `json:"pos,omitzero"`
	// Implied marks an edge that the file does not spell out.
	Implied bool `json:"implied,omitempty"`
	// OrderOnly keeps the text of From out of the step's input.
	OrderOnly bool `json:"order_only,omitempty"`
}

// Redo says where a step sends work back to.
type Redo struct {
	Target   string   `json:"target,omitempty"`  // the id of the step itself or of one upstream
	Template Template `json:"template,omitzero"` // gives the id or role at run time, in place of Target
	// VerdictOnly marks a default target, which only a redo verdict uses. A failed gate, command or approval then fails
	// the step instead of sending work back.
	VerdictOnly bool     `json:"verdict_only,omitempty"`
	Pos         diag.Pos `json:"pos,omitzero"`
}

// Pair is a named template.
type Pair struct {
	Name  string   `json:"name"`
	Value Template `json:"value,omitzero"`
	Pos   diag.Pos `json:"pos,omitzero"`
}

// Command is a shell script, an argument list run with no shell, or a tool.
type Command struct {
	Script      Template   `json:"script,omitzero"`
	Shell       string     `json:"shell,omitempty"` // reads Script; sh when empty
	Argv        []Template `json:"argv,omitempty"`
	Tool        Word       `json:"tool,omitzero"`          // a command that the settings name
	Stdin       *Template  `json:"stdin,omitempty"`        // nil gives it the step's input
	Dir         Template   `json:"dir,omitzero"`           // inside the work folder
	KeepRunning bool       `json:"keep_running,omitempty"` // what it leaves running lasts as long as the run
	Pos         diag.Pos   `json:"pos,omitzero"`
}

// ProgramInput is the input in which rein's own flows are given the path of the rein program.
const ProgramInput = "rein"

// IsRein reports whether a flow calls rein itself with this command. Its user never wrote that, so a failure is told
// by what rein printed, without the command or its exit code.
func (c Command) IsRein() bool {
	program := c.Script
	if len(c.Argv) > 0 {
		program = c.Argv[0]
	}
	if program.Empty() {
		return false
	}
	first := program.Parts[0].Ref
	return first != nil && first.Source == FromInput && first.Name == ProgramInput
}

// CorrectionLine starts the corrected text in a review.
const CorrectionLine = "CORRECTED TEXT:"

// RemarksLabel begins a reviewer's words after an ok that are about the work, and are not to replace it.
const RemarksLabel = "REMARKS:"

// Agent is the part of a step that asks a model.
type Agent struct {
	Role     string   `json:"role,omitempty"`
	Prompt   Template `json:"prompt,omitzero"`    // the step's own file, then its inline ask
	RoleText Template `json:"role_text,omitzero"` // from the role library
	Verdict  bool     `json:"verdict,omitempty"`  // its prompt asks for a verdict line
	Remarks  bool     `json:"remarks,omitempty"`  // its words after an ok replace the work only from a CorrectionLine on

	Fragments    Template `json:"fragments,omitzero"`     // what its project tells every agent
	RoleFragment Template `json:"role_fragment,omitzero"` // what its project tells its role

	Provider    *Provider `json:"provider,omitempty"` // replaces the flow's
	Model       Word      `json:"model,omitzero"`     // a tier or a literal id
	Effort      Word      `json:"effort,omitzero"`
	Temperature *float64  `json:"temperature,omitempty"`

	Tools   *[]Tool     `json:"tools,omitempty"`  // nil grants them all
	Writes  *[]Template `json:"writes,omitempty"` // globs that it may change; nil is any
	Protect []Template  `json:"protect,omitempty"`
	Allow   []Template  `json:"allow,omitempty"` // folders besides the work folder
	MCP     []Word      `json:"mcp,omitempty"`

	Seed      []Seed   `json:"seed,omitempty"`
	InPlace   bool     `json:"in_place,omitempty"` // it works in the work folder itself, and not in a private copy
	Continues Word     `json:"continues,omitzero"` // a step id
	Reports   []string `json:"reports,omitempty"`  // ids of the steps whose text replaces its input

	MustProduce string      `json:"must_produce,omitempty"`
	Repair      int         `json:"repair,omitempty"`
	MaxCost     meter.Money `json:"max_cost,omitempty"`
	Preflight   *Preflight  `json:"preflight,omitempty"`
}

// Tool is a kind of thing that an agent may do.
type Tool string

// The tools that a step can grant.
const (
	ToolRead    Tool = "read"
	ToolGrep    Tool = "grep"
	ToolWrite   Tool = "write"
	ToolEdit    Tool = "edit"
	ToolShell   Tool = "shell"
	ToolBrowser Tool = "browser"
)

// AllTools is what a step with no tools key is granted.
var AllTools = []Tool{ToolRead, ToolGrep, ToolWrite, ToolEdit, ToolShell, ToolBrowser}

// Tiers are the names that stand for a provider's models.
var Tiers = []string{"low", "mid", "high"}

// Seed is a message that an agent's conversation starts with.
type Seed struct {
	Role string   `json:"role"` // system, user or assistant
	Text Template `json:"text"`
	Pos  diag.Pos `json:"pos,omitzero"`
}

// Preflight is what to do when a step is about to edit a risky file.
type Preflight struct {
	Mode      string   `json:"mode"` // flag, refuse or park
	Threshold float64  `json:"threshold"`
	Pos       diag.Pos `json:"pos,omitzero"`
}

// Subflow is a call of another flow.
type Subflow struct {
	Name Word   `json:"name"`           // as written
	Key  string `json:"key"`            // in the outermost Flow.Subflows
	With []Pair `json:"with,omitempty"` // its inputs; "task" is its task
}

// Media asks for an image, a video or a sound.
type Media struct {
	Type     string        `json:"type"`
	Ask      Template      `json:"ask,omitzero"`
	Driver   Word          `json:"driver,omitzero"`
	Model    string        `json:"model,omitempty"`
	Size     string        `json:"size,omitempty"`
	Duration time.Duration `json:"duration,omitempty"`
	Path     Template      `json:"path,omitzero"`
}

// Write puts text in a file of the work folder.
type Write struct {
	Path    Template  `json:"path"`
	Content *Template `json:"content,omitempty"` // nil writes the step's input
	Append  bool      `json:"append,omitempty"`
}
