// Package flow is the one model that every file format is read into: steps,
// edges, templates and conditions, each with its place in the source. It does
// no I/O. A Flow is complete in itself, prompts and sub-flows included, and a
// run stores it as JSON, so the JSON names here are a stored format.
package flow

import (
	"slices"
	"time"

	"rein/internal/meter"
	"rein/internal/text/diag"
	"rein/internal/text/limits"
)

// These are limits on input. A flow that exceeds one is rejected with an error that names the limit. See also
// textfile.MaxSize and limits.Nesting.
const (
	MaxSteps        = limits.Steps // also the most items of one step
	MaxSubflowDepth = 16
)

// These are the defaults for settings that a flow leaves out.
const (
	DefaultMaxCost       = 10 * meter.Dollar
	DefaultSendBacks     = 2
	DefaultWorkers       = 16
	DefaultFanoutWorkers = 3
	DefaultAttempts      = 3 // of an agent or media step; any other gets one
	DefaultPatience      = 2 * time.Hour
	DefaultIdle          = 10 * time.Minute
	DefaultTimeout       = 30 * time.Minute // of a command or gate
)

// Flow is a graph of steps.
type Flow struct {
	Name        string   `json:"name"`            // on the command line and in run ids
	Title       string   `json:"title,omitempty"` // for display
	Description string   `json:"description,omitempty"`
	Pos         diag.Pos `json:"pos,omitzero"` // File is the file that it was read from
	Inputs      []Input  `json:"inputs,omitempty"`
	Steps       []*Step  `json:"steps"`

	Instructions Template `json:"instructions,omitzero"` // given to every agent
	Promises     Promises `json:"promises,omitzero"`
	Result       Template `json:"result,omitzero"` // when empty, the text of the last listed step that ran
	Commit       Template `json:"commit,omitzero"` // when empty, the answer of the agent that last changed files

	// Limits are the flow's own caps. A zero field means that the flow does not set that cap.
	Limits    meter.Amount  `json:"limits,omitzero"`
	SendBacks int           `json:"send_backs"`
	Workers   int           `json:"workers,omitempty"`  // zero when not set
	Serial    bool          `json:"serial,omitempty"`   // a step starts only when all before it have ended
	Deadline  time.Duration `json:"deadline,omitempty"` // for the whole flow, from each start or resume
	OnLimit   OnLimit       `json:"on_limit,omitempty"`

	Provider *Provider         `json:"provider,omitempty"`
	Tiers    map[string]string `json:"tiers,omitempty"` // role to tier
	Workdir  string            `json:"workdir,omitempty"`
	Worktree bool              `json:"worktree,omitempty"`
	PassEnv  []string          `json:"pass_env,omitempty"` // variables that its agents and gates get besides the usual ones
	Watch    []string          `json:"watch,omitempty"`    // paths that count in the tree although git ignores them
	Context  *ContextServer    `json:"context,omitempty"`

	// TeamFolder is set on a sub-flow that is another team's. Its templates read, its write steps write and its
	// scripts run in that absolute folder.
	TeamFolder string `json:"team_folder,omitempty"`

	// Incidental lists the paths whose changes outdate no verdict. One that starts with ! is an exception.
	Incidental []string `json:"incidental,omitempty"`

	Day      Word      `json:"day,omitzero"` // "daily" or a weekday: on any other day a run is not due
	Triggers []Trigger `json:"triggers,omitempty"`

	// Subflows holds every flow that this one can run, directly or indirectly, by Subflow.Key. It is set only on the
	// outermost flow.
	Subflows map[string]*Flow `json:"subflows,omitempty"`
}

// Word is a name written in a file, with its position.
type Word struct {
	Text string   `json:"text"`
	Pos  diag.Pos `json:"pos,omitzero"`
}

// Input is a value that a run is given.
type Input struct {
	Name        string   `json:"name"`
	Default     *string  `json:"default,omitempty"` // nil makes it required
	Description string   `json:"description,omitempty"`
	Pos         diag.Pos `json:"pos,omitzero"`
}

// Promises is a flow's declared contract. Inputs and Outputs are prose.
type Promises struct {
	Inputs     string      `json:"inputs,omitempty"`
	Outputs    string      `json:"outputs,omitempty"`
	Invariants []Invariant `json:"invariants,omitempty"`
}

// Invariant is a rule that is included in every agent's prompt. It is checked on the flow's result by its gate or, if
// it has none, by its wording.
type Invariant struct {
	Text string   `json:"text"`
	Gate *Gate    `json:"gate,omitempty"`
	Pos  diag.Pos `json:"pos,omitzero"`
}

// OnLimit is what a run does when a vendor's usage limit is reached.
type OnLimit string

// If OnLimit is empty, a run that a person started parks, and a scheduled run waits.
const (
	ParkOnLimit OnLimit = "park"
	WaitOnLimit OnLimit = "wait"
)

// Provider chooses who answers an agent step. An empty field is left to the settings.
type Provider struct {
	Name      string   `json:"name,omitempty"`
	Command   []string `json:"command,omitempty"` // the program and its first arguments
	URL       string   `json:"url,omitempty"`
	Model     string   `json:"model,omitempty"` // a literal id
	MaxTokens int64    `json:"max_tokens,omitempty"`
	Billing   string   `json:"billing,omitempty"` // api, subscription or extra-usage
	Server    string   `json:"server,omitempty"`  // mcp: a server named in the settings
	Tool      string   `json:"tool,omitempty"`    // mcp: its tool

	// These tell rein of a program that it drives through the Agent Client Protocol.
	Vendor string            `json:"vendor,omitempty"` // whose API it calls
	Env    map[string]string `json:"env,omitempty"`
	State  []string          `json:"state,omitempty"` // the user's files and folders that hold its login

	Price *meter.Rate `json:"price,omitempty"` // of every model that it calls, in place of the price table

	// These are the fake provider's answers, in order of precedence.
	Replies map[string][]Reply `json:"replies,omitempty"` // by step id or path
	Reply   string             `json:"reply,omitempty"`
	File    string             `json:"file,omitempty"`
	Default string             `json:"default,omitempty"`

	Pos diag.Pos `json:"pos,omitzero"`
}

// ProviderOptions lists the keys of a provider block that each built-in provider reads.
var ProviderOptions = map[string][]string{
	"claude": programOptions, "codex": programOptions, "gemini": programOptions, "opencode": programOptions, "cli": programOptions,
	"anthropic": apiOptions, "openai": apiOptions, "api": apiOptions,
	"acp":     append([]string{"vendor", "env", "state"}, programOptions...),
	"command": {"command", "model", "price"},
	"mcp":     {"server", "command", "url", "tool", "model", "price"},
	"fake":    {"replies", "reply", "file", "default", "model", "price"},
}

var (
	programOptions = []string{"command", "model", "billing", "url", "max_tokens", "price"}
	apiOptions     = []string{"url", "model", "max_tokens", "price"}
)

// ContextServer is an MCP server whose tool ranks the project's files by risk.
type ContextServer struct {
	Command   []string       `json:"command"`
	Tool      string         `json:"tool"`
	Arguments map[string]any `json:"arguments,omitempty"`
	Timeout   time.Duration  `json:"timeout,omitempty"`
	Pos       diag.Pos       `json:"pos,omitzero"`
}

// Trigger is a timed start, for the scheduler.
type Trigger struct {
	ID       string   `json:"id,omitempty"`
	Cron     string   `json:"cron"`
	Timezone string   `json:"timezone,omitempty"`
	Disabled bool     `json:"disabled,omitempty"`
	Pos      diag.Pos `json:"pos,omitzero"`
}

// AnyStep reports whether a step of the flow, or of one of its sub-flows, passes a test.
func (f *Flow) AnyStep(test func(*Step) bool) bool {
	return slices.ContainsFunc(f.WithSubflows(), func(each *Flow) bool { return slices.ContainsFunc(each.Steps, test) })
}
