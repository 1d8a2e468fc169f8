// Package provider is the one interface to everything that can answer a prompt.
// Each sub-package drives one agent program or model API. A provider makes one
// attempt, in which it waits out a vendor's outages. Further attempts and time limits belong to its caller.
package provider

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/sys/sandbox"
)

// Provider answers prompts. It is safe for concurrent use.
type Provider interface {
	// Capabilities starts no program and cannot fail, so that a flow can be checked anywhere.
	Capabilities() Capabilities
	// Ready finds the program and the key, and makes no model call. Its error
	// says what is missing and how to supply it.
	Ready(ctx context.Context) (Status, error)
	// Ask makes one attempt. The Reply is filled as far as it got even when there
	// is an error, which is an *Error, the context's cause, or wraps
	// meter.ErrOverBudget or ErrTooLarge.
	Ask(ctx context.Context, request *Request) (Reply, error)
}

// Login is a Provider that may be paid for by a person's login to its program.
type Login interface {
	// CheckLogin says how to log in, if there is no such login. It calls no model.
	CheckLogin(ctx context.Context) error
}

// Prober is a Provider that must start its program to learn whether that works.
type Prober interface {
	// Probe goes as far as a step would before its prompt, and so calls no model. The request has no Meter.
	Probe(ctx context.Context, request *Request) (version string, err error)
}

// Scripted is a Provider that knows beforehand whether it will change files.
type Scripted interface {
	Writes(Rehearsal) bool
}

// Config is what a provider is built from.
type Config struct {
	flow.Provider
	// Lookup reads a setting from the environment or .env, and says which it was.
	Lookup func(name string) (value, origin string)
	// StateDir is a folder of the provider's own, for the conversations of one run.
	StateDir string
	// CacheDir is one that all runs share, for what is fetched and holds nothing of theirs.
	CacheDir string
	// StartDir is where relative paths in the options start.
	StartDir string
	// Servers is the MCP servers of the settings, by name.
	Servers map[string]Server
	// MayStart, if it is set, refuses a program of the project's that has changed since it was trusted.
	MayStart func() error
	// Asked, if it is set, is told of each request to the fake provider, and may refuse it.
	Asked func(Rehearsal) error
}

// Capabilities is what a provider can do, for the checker to hold a flow against.
type Capabilities struct {
	Tools       bool              // it can act on the work folder at all
	Enforces    []flow.Tool       // the tools that its own permission layer can withhold
	Paths       bool              // that layer can hold it to writes and protect
	Schema      bool              // it has structured output of its own
	Seed        bool              // it takes earlier messages as real history
	Continues   bool              // it can carry a conversation on
	MCP         bool              // it can be handed MCP servers
	Temperature bool              // it takes a temperature
	Efforts     []string          // the efforts that it takes
	Tiers       map[string]string // the default model of each tier
	Reads       []string          // the names under which it reads a project's settings for itself, as in .gemini
}

// Hold is how a provider is kept to its allowance.
type Hold string

// The ways to hold a provider.
const (
	HeldExactly   Hold = "exact"     // rein sends each request itself, within a reservation
	HeldByGateway Hold = "gateway"   // each request passes rein's gateway, within a reservation
	Watched       Hold = "watched"   // rein reads usage afterwards and interrupts: calls in flight may pass the cap
	Unmetered     Hold = "estimated" // nothing is reported: the cost is guessed from the length of the text
)

// Status is what a run says about a provider before it starts.
type Status struct {
	Program   string `json:"program,omitempty"` // its path, or the API's address
	Version   string `json:"version,omitempty"`
	Billing   string `json:"billing,omitempty"`    // api or subscription; empty when unknown
	KeyOrigin string `json:"key_origin,omitempty"` // such as "ANTHROPIC_API_KEY in .env"
	Hold      Hold   `json:"hold"`
}

// Request is one attempt at an agent step.
type Request struct {
	Prompt string
	Seed   []Message // what comes before Prompt in a new conversation
	// Continue is an earlier Reply.Conversation of the same provider, or the last
	// value given to Checkpoint. It is left as it was, so several steps may
	// continue it.
	Continue json.RawMessage

	Model       string // an id; empty leaves the provider's own default
	Effort      string
	Temperature *float64
	Fields      []flow.Field // when set, the answer is to be one JSON object with these

	Dir         string   // the work folder
	Env         []string // a child's whole environment, before the provider's own changes
	Withheld    []string // the user's variables that Env lacks, from which a provider takes those of its own program
	Trusted     bool     // the user has allowed the project's own hooks and MCP servers
	Mark        string   // the proc.Command.Mark of every child
	Permissions Permissions
	MCP         map[string]Server // those that the step names
	Project     Project
	Idle        time.Duration // the longest silence to allow; zero is any
	Patience    *Patience     // nil fails at the first outage

	Meter      *meter.Meter
	Answer     io.Writer                          // takes the final answer, of any size
	Progress   func(text string)                  // takes what the agent says and does as it happens
	Checkpoint func(conversation json.RawMessage) // durably notes how to carry on if rein is killed

	Rehearsal Rehearsal
	Terminal  *Terminal // only for Interactive.Open
}

// Project is what a project has set up for an agent program, as the run read it. It is never read
// from Request.Dir, where an earlier step may have changed it.
type Project struct {
	// Deny is in the program's own syntax. In claude's rules, /path starts at Request.Dir.
	Deny    []string
	Hooks   map[string][]json.RawMessage // the groups of each event
	Servers map[string]Server
	Files   []File // that a program may read for itself
}

// File is a project's file as the user has trusted it.
type File struct{ Path, Digest string }

// Message is one turn of a conversation.
type Message struct {
	Role string `json:"role"` // system, user or assistant
	Text string `json:"text"`
}

// Permissions is what an agent may do.
type Permissions struct {
	Tools    []flow.Tool
	Scoped   bool     // the step narrows the default grant in some way
	ReadOnly bool     // it may change nothing in the work folder
	Writes   []string // doublestar globs of what it may change, from Request.Dir; empty is anything
	Protect  []string // globs of what it may not
	Allow    []string // absolute folders that it may read and write besides
	Readable []string // absolute folders that it may only read
	Sealed   []string // absolute folders that it must never write to: rein's state, and the user's checkout
	// Sandbox is what the system is to keep from it, before the provider adds the folders that it works in.
	Sandbox sandbox.Policy
}

// Server is how to reach an MCP server: by starting Command, or else at URL.
type Server struct {
	Command []string          `json:"command,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

// Rehearsal tells the fake provider which answer is due, and what shape an
// unscripted one must have.
type Rehearsal struct {
	Path      string // such as tasks[2]/review
	Role      string
	Turn      int // how many attempts at this path have been answered before
	Item      int // its index, when Items is not zero
	Items     int
	Step      *flow.Step
	FeedsList bool // a fanout step reads its lines
}

// Reply is the record of an attempt.
type Reply struct {
	Model        string          `json:"model,omitempty"` // the one that answered
	Session      string          `json:"session,omitempty"`
	Conversation json.RawMessage `json:"-"`
	Cost         *meter.Money    `json:"cost,omitempty"` // the provider's own figure for this attempt
	Hold         Hold            `json:"hold,omitempty"`
	Argv         []string        `json:"argv,omitempty"`
	Version      string          `json:"version,omitempty"`
	EnforcedBy   []string        `json:"enforced_by,omitempty"` // such as "claude permissions" and "landlock"
	// ToolsWithheld says that the program kept from the agent the tools that it was not granted.
	// A fence around its folders does not do that.
	ToolsWithheld bool     `json:"-"`
	Denied        []string `json:"denied,omitempty"` // what the agent tried and was refused
	// Billing is how this attempt was paid for, as in Status. It is subscription only if none of it was billed.
	Billing string `json:"-"`
	// UnknownEvents lists the kinds of event that the program printed and its driver has never heard of.
	UnknownEvents []string `json:"-"`
}
