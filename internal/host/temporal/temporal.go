// Package temporal runs a flow on a fleet of workers. The same engine that the
// local host drives runs inside a Temporal workflow, and each launch is one
// ordinary activity, which Temporal never repeats: the engine decides that.
//
// The types in this file cross the wire and are kept in histories, so their JSON
// is a stored format.
package temporal

import (
	"context"
	"time"

	"rein/internal/engine/protocol"
	"rein/internal/git/remote"
	"rein/internal/step"
)

// These are the names under which the workflows, activities, messages and memo are registered with Temporal.
const (
	workflowType  = "rein.run"
	claimType     = "rein.claim"
	doActivity    = "rein.do"
	mergeActivity = "rein.merge"
	requestSignal = "request"
	reportSignal  = "report"
	fundUpdate    = "fund"
	newsQuery     = "news"
	aboutMemo     = "rein"
)

// Record is the complete state of a run. It is the workflow's input, and its output when it ends or continues as new.
type Record struct {
	Spec   Spec             `json:"spec"`
	Events []protocol.Event `json:"events"`
	// Folders has each work folder's files: the run's under "", and a worktree's under its name.
	Folders map[string]Folder  `json:"folders"`
	Held    []*protocol.Launch `json:"held,omitempty"` // launches whose activities have not been started yet
	// Milestones are the points at which a run on one machine would have committed to its branch.
	Milestones []Milestone `json:"milestones,omitempty"`
	// Answers maps the id of each recent request to the reason that it was refused, or to "" if it was accepted.
	Answers map[string]string `json:"answers,omitempty"`
	// MostHistory is the number of history events at which the workflow continues as new. Zero selects the default.
	MostHistory int `json:"most_history,omitempty"`
	// HeartbeatTimeout is how long a worker may go unheard before its steps are launched elsewhere. Zero selects the default.
	HeartbeatTimeout time.Duration `json:"heartbeat_timeout,omitempty"`
}

// Spec says where a worker finds what a run's steps need.
type Spec struct {
	RunID  string        `json:"run_id"`
	Store  string        `json:"store"`
	Setup  string        `json:"setup"` // the hash of a file in the store: the flow, and how it was launched
	Origin remote.Origin `json:"origin"`
}

// Folder is a work folder's files.
type Folder struct {
	Base remote.State `json:"base"` // when it was made
	Head remote.State `json:"head"`
	// Branch is the last commit of the branch that a delivery has made, while that has all of Head's work.
	Branch remote.State `json:"branch,omitzero"`
}

// Milestone is the run's files when a job, or the flow, had finished.
type Milestone struct {
	Files   remote.State `json:"files"`
	Message string       `json:"message"`
}

// Request is something that a person asks of a run.
type Request struct {
	ID    string         `json:"id"`
	Event protocol.Event `json:"event"`
	// CarryOn resumes a parked or interrupted run once the event is accepted.
	CarryOn bool   `json:"carry_on,omitempty"`
	Setup   string `json:"setup,omitempty"` // a new Spec.Setup, for a reloaded flow
}

// Job is one launch, and the files that it starts from.
type Job struct {
	Spec   Spec             `json:"spec"`
	Launch *protocol.Launch `json:"launch"`
	Files  remote.State     `json:"files"`
	Merges *Folder          `json:"merges,omitempty"` // the worktree that a merge brings in
	// Run is set for a delivery, which describes all that has happened.
	Run *Record `json:"run,omitempty"`
}

// Done is the result of a Job.
type Done struct {
	Result protocol.Result `json:"result"`
	Files  remote.State    `json:"files"`
	// Milestone is the message of a commit, if the launch has finished a job or the flow in the run's own folder.
	Milestone string       `json:"milestone,omitempty"`
	Branch    remote.State `json:"branch,omitzero"` // as in Folder
	// Settles are the charges that the worker had not yet reported.
	Settles []protocol.Settle `json:"settles,omitempty"`
}

// Merge is a request to merge a step's changes into a folder that another step has changed meanwhile.
type Merge struct {
	Spec   Spec         `json:"spec"`
	Path   string       `json:"path"`
	Into   remote.State `json:"into"`
	Change Folder       `json:"change"`
}

// Merged is the result of a Merge.
type Merged struct {
	Files   remote.State `json:"files"`
	Clashes []string     `json:"clashes,omitempty"` // conflicting paths; if there are any, Files is unchanged
}

// report is what a running step tells its workflow.
type report struct {
	Path    string            `json:"path"`
	Pass    int               `json:"pass"`             // a report from an earlier launch is ignored
	Serial  int               `json:"serial,omitempty"` // if not zero, it identifies duplicates
	Settles []protocol.Settle `json:"settles,omitempty"`
	Note    *protocol.Note    `json:"note,omitempty"`
	Ask     *protocol.Ask     `json:"ask,omitempty"`
}

// Worker is a machine that does jobs. It is safe for concurrent use.
type Worker interface {
	// Do reports any error as the job's failure. Everything that Done refers to is in the store when it returns.
	Do(ctx context.Context, job Job, link step.Link) Done
	Merge(ctx context.Context, merge Merge) (Merged, error)
}
