// Package summary says what a run has achieved: what was asked, what changed, what proves it and what is left. Its
// facts come from the record. What a model said is kept in fields of its own, and is shown as a quotation.
package summary

import (
	"cmp"
	"slices"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/git/repo"
	"rein/internal/journal/blob"
	"rein/internal/meter"
	"rein/internal/run/change"
	"rein/internal/run/record"
	"rein/internal/suite/evidence"
)

// Source is what a summary is made from.
type Source struct {
	Run   *engine.Run
	About record.About
	Blobs *blob.Store  // the run's texts; its Secrets, if set, are also taken out of the names of files and tests
	Trees *repo.Folder // any folder that was opened with the run's state folder, since that is where trees are kept
}

// Summary is the outcome of a run, or of one of its jobs. Its JSON is what scripts read, so keys are only ever added.
type Summary struct {
	Run       string           `json:"run"`
	Flow      string           `json:"flow"`
	Project   string           `json:"project"` // the name of its folder
	Title     string           `json:"title"`   // the task's first line, or the job's name
	Task      string           `json:"task"`
	Job       string           `json:"job,omitempty"` // its path, when this is the summary of one job
	Status    engine.RunStatus `json:"status"`
	Finished  bool             `json:"finished"` // the work has ended well, whatever has become of its delivery
	Revisions int              `json:"revisions"`
	Reason    string           `json:"reason,omitempty"` // why it has stopped short
	Tally     engine.Jobs      `json:"tally"`
	Spend     record.Spend     `json:"spend"`
	Cap       meter.Money      `json:"max_cost"`
	Rehearsal bool             `json:"rehearsal"` // the answers were scripted, and the cost is pretended
	Branch    string           `json:"branch,omitempty"`
	Work
	Jobs   []Job    `json:"jobs"`
	Undone []Undone `json:"undone"`
}

// Work is what a run or a job has made, and how it was judged.
type Work struct {
	Files []change.File `json:"files"`
	Notes []string      `json:"notes"` // about those files, such as that they are not known

	Commits []string `json:"commits"`
	Account *Quote   `json:"account,omitempty"` // of the change, by the agent that made it
	Revised []Quote  `json:"revised,omitempty"` // the same of each revision
	Tests   *Tests   `json:"tests,omitempty"`   // absent if none were run
	Reviews []Review `json:"reviews"`           // oldest first
	Doubts  []string `json:"doubts"`            // why the work is not fully proven, each as a sentence
}

// Quote is a model's own words, which nothing has checked.
type Quote struct {
	Step string `json:"step"`
	Text string `json:"text"`
}

// Tests is what the project's tests have shown.
type Tests struct {
	Claim         evidence.Claim `json:"claim"` // that was last judged
	Holds         bool           `json:"holds"`
	Commands      []string       `json:"commands"`
	ExitCodeOnly  []string       `json:"exit_code_only"` // those of them that name no tests
	Passed        int            `json:"passed"`
	StillPassing  int            `json:"still_passing"` // those of them that also passed before
	Fixed         []string       `json:"fixed"`         // they failed on the old code, and pass now
	New           []string       `json:"new"`           // they pass, and were not tried on the old code
	Failing       []string       `json:"failing"`       // now, and not before
	AlreadyBroken []string       `json:"already_broken"`
	Flaky         []string       `json:"flaky"`
	Changed       []string       `json:"changed"`       // old tests
	ChangedFiles  []string       `json:"changed_files"` // of old tests, and of their configuration
	Allowed       []string       `json:"allowed"`       // the objections that a person has overruled
	Omitted       int            `json:"omitted"`       // counts the names that the record has no room for

	failures func() (map[string]string, error)
}

// Failures gives what each fixed, failing or already broken test printed when it failed, by name, if it printed anything.
func (t *Tests) Failures() (map[string]string, error) {
	if t == nil || t.failures == nil {
		return map[string]string{}, nil
	}
	return t.failures()
}

// Review is one verdict.
type Review struct {
	Step    string `json:"step"`
	Round   int    `json:"round"`
	Verdict string `json:"verdict"`
	Passed  bool   `json:"passed"`
	Earlier bool   `json:"earlier"` // the step has been asked again since
	// Outdated says that files have changed since it looked, by a revision or by other people's commits.
	Outdated bool   `json:"outdated,omitempty"`
	Findings string `json:"findings"` // in the reviewer's own words

	tree string // that it saw
}

// Undone is something that was asked for and is not done.
type Undone struct {
	Path   string `json:"path"`
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Job is one job of a run.
type Job struct {
	Path   string          `json:"path"`
	Name   string          `json:"name"` // the first line of its text
	Text   string          `json:"text"`
	Fate   protocol.Status `json:"fate"`
	Reason string          `json:"reason,omitempty"`
	Landed bool            `json:"landed"`           // its files are a part of the run's, as they still are after a revision that failed
	Branch string          `json:"branch,omitempty"` // if it keeps one of its own
	Spend  record.Spend    `json:"spend"`
	Work
}

// ForJob is the summary of one job alone, or nil if the run has no job with that path.
func (s *Summary) ForJob(path string) *Summary {
	i := slices.IndexFunc(s.Jobs, func(job Job) bool { return job.Path == path })
	if i < 0 {
		return nil
	}
	job := s.Jobs[i]
	alone := *s
	alone.Job, alone.Title, alone.Task, alone.Spend, alone.Work = path, job.Name, job.Text, job.Spend, job.Work
	alone.Branch, alone.Reason, alone.Finished = cmp.Or(job.Branch, s.Branch), job.Reason, job.Fate == protocol.OK
	alone.Tally, alone.Jobs = engine.Jobs{}, []Job{}
	alone.Undone = slices.DeleteFunc(slices.Clone(s.Undone), func(u Undone) bool { return u.Path != path })
	switch job.Fate {
	case protocol.OK:
		alone.Status = engine.RunOK
	case protocol.Failed:
		alone.Status = engine.RunFailed
	default:
	}
	return &alone
}
