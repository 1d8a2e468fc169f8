// Package cases reads and writes the files that test a flow. A case says what a run starts with, what its agents,
// people and commands do, and what is expected of it.
package cases

import (
	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/text/diag"
	"rein/internal/text/yamlnode"
)

// Checkout is the From of a case that starts with the project as it is now.
const Checkout = "checkout"

// Case is one test of a flow.
type Case struct {
	Name        string
	File        string // as positions have it
	Description string

	Task       *string
	Inputs     map[string]string
	Env        map[string]string
	MaxCost    meter.Money
	Worktree   bool
	Network    bool // its run steps may reach other hosts
	ReplayOnly bool // it means nothing on real agents

	// These make the starting files, in this order. With none, a run starts in an empty folder.
	From    string // Checkout, or one of the project's commits
	History []Commit
	Files   flow.Edits
	Edits   flow.Edits

	Replies   map[string][]flow.Reply
	Decisions map[string][]Decision
	Commands  map[string][]flow.Exit // by step, or by STEP.GATE
	Expect    Expect

	Weft *Weft // set for a case of agentweft's

	root    *yamlnode.Node
	folders []string // beside it, in which it has starting files
}

// Commit is a change in a case's history.
type Commit struct {
	Message string
	Tag     string
	Files   flow.Edits
}

// Decision is what happens to a step that waits.
type Decision struct {
	Verb   Verb
	Note   string // or the data of a signal
	Choice string
	Pos    diag.Pos `json:"pos"` // under that name, it is no part of a case's meaning
}

// Verb is the kind of a Decision.
type Verb string

// The verbs.
const (
	Approve Verb = "approve"
	Reject  Verb = "reject"
	Signal  Verb = "signal"
	Timeout Verb = "timeout" // nobody answers, and the step's time runs out
)

// Expect is what a run is held to. What is nil or empty is not looked at, but for the status. Its texts are patterns.
type Expect struct {
	Status  string
	Cause   string
	Message *string
	Steps   []string // each is a path, and then perhaps ": " and how the step came out
	Skipped []string
	Result  *string
	Text    map[string]string            // by step
	Fields  map[string]map[string]string // by step, and then by name
	Changed []string
	Files   map[string]string
	Absent  []string
	Calls   *int64
	Cost    *meter.Money // the most
}

// At is the place of a key, or else of the nearest key above it that the file has.
func (c *Case) At(path ...string) diag.Pos {
	pos, n := diag.Pos{File: c.File}, c.root
	for _, key := range path {
		if n = n.Get(key); n == nil {
			break
		}
		pos = n.KeyPos
	}
	return pos
}

// StepAt is the place of one of the expected steps, or of the last if there are fewer.
func (c *Case) StepAt(index int) diag.Pos {
	if steps := c.root.Get("expect").Get("steps").Items(); len(steps) > 0 {
		return steps[min(index, len(steps)-1)].Pos
	}
	return c.At("expect", "steps")
}

// HasExpectations reports whether the file has any of its own.
func (c *Case) HasExpectations() bool { return c.root.Get("expect").Is(yamlnode.Map) }
