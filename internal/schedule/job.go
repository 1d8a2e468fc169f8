// Package schedule starts runs at set times. Its state is one file that any number of processes can share. Each
// occurrence of a job, called a slot, is claimed there with its share of the daily cap before its run starts.
package schedule

import (
	"fmt"
	"slices"
	"time"

	"rein/internal/flow"
	"rein/internal/flow/timetable"
	"rein/internal/meter"
)

// Job is something that runs at set times: a flow, or an agent's turn.
type Job struct {
	ID     string           `json:"id"` // the name that users see
	Times  []timetable.Line `json:"times"`
	Flow   string           `json:"flow,omitempty"` // its path
	Turn   Turn             `json:"turn,omitzero"`
	Launch Options          `json:"launch"`

	Enabled  bool        `json:"enabled"`
	Grant    Permissions `json:"grant,omitzero"`     // the most that a Turn is allowed
	Orphaned string      `json:"orphaned,omitempty"` // why it can no longer be enabled
	Cursor   time.Time   `json:"cursor,omitzero"`    // every slot up to this time has been handled
	LastRun  *Slot       `json:"last_run"`
	LastSkip *Slot       `json:"last_skip"`
}

// Turn is a scheduled message to an agent, as defined by a job in a recipe.
type Turn struct {
	Owner          Owner  `json:"owner"`
	Recipe         string `json:"recipe"`
	Copy           string `json:"copy"`           // the id of the recipe's copy
	Role           string `json:"role,omitempty"` // set if the recipe was added to a team as a role
	Entry          string `json:"entry"`          // its id in the recipe
	Name           string `json:"name"`
	Description    string `json:"description,omitempty"`
	Agent          string `json:"agent"`
	OwnAgent       bool   `json:"own_agent"` // Agent is one that the recipe makes
	Message        string `json:"message"`
	TimeoutSeconds int    `json:"timeout_seconds,omitempty"`
	Announce       bool   `json:"announce"`
	Channel        string `json:"channel,omitempty"`
	To             string `json:"to,omitempty"`
}

// Permissions records the folder and tools that a job's agent had when a person enabled the job.
type Permissions struct {
	Dir   string      `json:"dir"`
	Tools []flow.Tool `json:"tools"`
}

// Owner is the agent or team that a recipe's job belongs to.
type Owner struct {
	Kind string `json:"kind"`
	ID   string `json:"id"`
	Dir  string `json:"dir"`
}

// Options holds the settings for a job's runs, so that they do not depend on where a scheduler was started.
type Options struct {
	StartDir  string `json:"start_dir"` // whose settings apply
	Flows     string `json:"flows,omitempty"`
	NoProject bool   `json:"no_project,omitempty"`
	Workspace string `json:"workspace,omitempty"` // of a Turn's agent

	Workdir  string            `json:"workdir,omitempty"`
	Provider string            `json:"provider,omitempty"`
	Replies  string            `json:"replies,omitempty"`
	ModelFor []string          `json:"model_for,omitempty"`
	Task     *string           `json:"task,omitempty"`
	Inputs   map[string]string `json:"inputs,omitempty"`
	MaxCost  meter.Money       `json:"max_cost,omitempty"`
}

// Slot is one scheduled occurrence of a job, and its result.
type Slot struct {
	Job     string      `json:"job"`
	At      time.Time   `json:"at"`
	Run     string      `json:"run,omitempty"`
	Cap     meter.Money `json:"cap,omitempty"`
	Status  string      `json:"status,omitempty"` // of Run; filled in for listings
	Skipped Reason      `json:"skipped,omitempty"`
	Detail  string      `json:"detail,omitempty"`
}

// Reason is why a slot has no run.
type Reason string

// The reasons.
const (
	Missed     Reason = "missed"
	Overlap    Reason = "overlap"
	Parked     Reason = "parked"
	OverCap    Reason = "daily_cap"
	NotDue     Reason = "not_due"
	NotStarted Reason = "not_started"
	Gone       Reason = "gone" // the job is then disabled
)

// Skip is an error that says why a slot is skipped.
type Skip struct {
	Reason Reason
	Detail string
}

func (s *Skip) Error() string { return s.Detail }

// Skipf makes a Skip.
func Skipf(reason Reason, format string, args ...any) *Skip {
	return &Skip{reason, fmt.Sprintf(format, args...)}
}

// Enable lets a job run from now on. Slots that passed while it was disabled are not run.
func (j *Job) Enable(now time.Time) {
	if !j.Enabled {
		j.Enabled, j.Cursor = true, now
	}
}

// Retime sets a job's times, and reports whether they changed. If they did, no slot before since will run.
func (j *Job) Retime(times []timetable.Line, since time.Time) (changed bool) {
	if slices.Equal(j.Times, times) {
		return false
	}
	if j.Times = times; j.Cursor.Before(since) {
		j.Cursor = since
	}
	return true
}

func (j *Job) orphan(why string) { j.Enabled, j.Orphaned = false, why }

// Next lists a job's next times, as they would be if it were enabled.
func (j *Job) Next(now time.Time, count int) ([]time.Time, error) {
	table, err := timetable.New(j.Times, now.Location())
	times := []time.Time{}
	for at := table.Next(now); !at.IsZero() && len(times) < count; at = table.Next(at) {
		times = append(times, at)
	}
	return times, err
}

// grace is how late a slot may still start.
const grace = time.Hour

// due returns the slot to handle now, or the zero time if none is due. That is the latest slot within grace or, if all
// are older, the first one that was missed.
func (j *Job) due(now time.Time) (slot time.Time, err error) {
	table, err := timetable.New(j.Times, now.Location())
	if slot = table.Next(j.Cursor); slot.IsZero() || slot.After(now) {
		return time.Time{}, err
	}
	from := slot
	if now.Sub(slot) > grace {
		from = now.Add(-grace - time.Nanosecond)
	}
	for at := table.Next(from); !at.IsZero() && !at.After(now); at = table.Next(at) {
		slot = at
	}
	return slot, nil
}
