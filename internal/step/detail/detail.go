// Package detail is the record that a launch leaves for reports, which the engine stores and does not read.
package detail

import (
	"encoding/json"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/step/gate"
	"rein/internal/suite/evidence"
)

// Detail is what a step notes about one launch. It is stored as protocol.Result.Record.
type Detail struct {
	Provider    string          `json:"provider,omitempty"`
	Billing     string          `json:"billing,omitempty"`
	Model       *ModelChoice    `json:"model,omitempty"`
	Prompt      protocol.Ref    `json:"prompt,omitzero"`
	Answer      protocol.Ref    `json:"answer,omitzero"` // as it was given, verdict line and all
	Reply       *provider.Reply `json:"reply,omitempty"`
	Permissions *Permissions    `json:"grant,omitempty"`

	Exit     *int              `json:"exit,omitempty"` // when it is not zero
	Gates    []gate.Result     `json:"gates,omitempty"`
	Promises []gate.Promise    `json:"promises,omitempty"`
	Tests    *evidence.Summary `json:"tests,omitempty"`
	Unmended protocol.Ref      `json:"unmended,omitzero"` // what the tests that fail have printed, by name
	Changed  []string          `json:"changed,omitempty"` // files
	Commit   string            `json:"commit,omitempty"`
	Unsigned string            `json:"unsigned,omitempty"` // says that a commit could not be signed, and why
	Message  string            `json:"message,omitempty"`  // of a log step
	Notes    []string          `json:"notes,omitempty"`    // what a person should know, though nothing failed

	SetAside *SetAside `json:"set_aside,omitempty"`

	PullRequests []PullRequest `json:"pull_requests,omitempty"`
	// Proofs has what the tests show of each commit that was to be pushed, by the job whose branch it is, or else "".
	Proofs map[string]*evidence.Summary `json:"proofs,omitempty"`
}

// SetAside is the files that a launch on a worker has put in the run's folder there.
type SetAside struct {
	Dir     string       `json:"dir"`     // that folder
	Archive protocol.Ref `json:"archive"` // a zip file
}

// PullRequest is how a pull request of the run's stood when rein last looked.
type PullRequest struct {
	Job    string   `json:"job,omitempty"` // if it is one job's
	Number int      `json:"number"`
	URL    string   `json:"url"`
	State  string   `json:"state" jsonschema:"open, merged or closed"`
	Draft  bool     `json:"draft"`
	Doubts []string `json:"doubts,omitempty"` // why it is a draft
	Green  bool     `json:"green"`            // it was followed until no check failed and no comment was left to answer
	Branch string   `json:"branch"`
	Commit string   `json:"commit"` // that was last pushed
}

// ModelChoice is the model that a step asked for, and why.
type ModelChoice struct {
	ID    string `json:"id,omitempty"`
	Asked string `json:"asked,omitempty"` // the tier or id as it was written
	From  string `json:"from,omitempty"`
}

// Permissions is what an agent was allowed, and what held it to that.
type Permissions struct {
	Tools       []flow.Tool `json:"tools" jsonschema:"Null if it was given none"`
	ReadOnly    bool        `json:"read_only,omitempty"`
	Writes      []string    `json:"writes,omitempty"`
	Protect     []string    `json:"protect,omitempty"`
	Allow       []string    `json:"allow,omitempty"`
	PrivateCopy bool        `json:"private_copy,omitempty"` // it worked in a copy of the work folder
	Withheld    []string    `json:"withheld,omitempty"`     // the names of the user's variables that it did not get
	Enforced    bool        `json:"enforced"`               // something prevented more than this; else it was only asked for and checked
	EnforcedBy  []string    `json:"enforced_by"`            // what did
	CheckedBy   []string    `json:"checked_by"`             // what looked afterwards
	Caveat      string      `json:"caveat,omitempty"`
	Argv        []string    `json:"argv,omitempty"` // what the program was passed
	Version     string      `json:"cli_version,omitempty"`
}

// Of reads the detail of a pass.
func Of(p engine.Pass) (d Detail) {
	if len(p.Result.Record) > 0 {
		_ = json.Unmarshal(p.Result.Record, &d) // a step wrote it from this type
	}
	return d
}
