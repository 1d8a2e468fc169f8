// Package summary says what a run has achieved: what was asked, what changed, what proves it and what is left. Its
// facts come from the record. What a model said is kept in fields of its own, and is shown as a quotation.
package summary

import (
	"rein/internal/engine"
	"rein/internal/git/repo"
	"rein/internal/journal/blob"
	"rein/internal/meter"
	"rein/internal/run/record"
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
	Files   []File   `json:"files"`
	Commits []string `json:"commits"`
	Account *Quote   `json:"account,omitempty"` // of the change, by the agent that made it
	Tests   *Tests   `json:"tests,omitempty"`   // absent if none were run
	Reviews []Review `json:"reviews"`           // oldest first
	Doubts  []string `json:"doubts"`            // why the work is not fully proven, each as a sentence
}

// File is one changed file.
type File struct {
	Path    string `json:"path"`
	From    string `json:"from,omitempty"` // its old name, if it was renamed
	Change  string `json:"change"`         // added, deleted, modified or renamed
	Added   int    `json:"added"`          // lines
	Removed int    `json:"removed"`
	Binary  bool   `json:"binary,omitempty"`
}

// Quote is a model's own words, which nothing has checked.
type Quote struct {
	Step string `json:"step"`
	Text string `json:"text"`
}

// Tests is what the project's tests have shown.
type Tests struct {
	Holds         bool     `json:"holds"` // the latest judgement was in the work's favour
	Commands      []string `json:"commands"`
	Passed        int      `json:"passed"`
	StillPassing  int      `json:"still_passing"` // those of them that also passed before
	Fixed         []string `json:"fixed"`         // they failed on the old code, and pass now
	Failing       []string `json:"failing"`       // now, and not before
	AlreadyBroken []string `json:"already_broken"`
	Flaky         []string `json:"flaky"`
	Changed       []string `json:"changed"` // old tests
	Allowed       []string `json:"allowed"` // the objections that a person has overruled
}

// Review is one verdict.
type Review struct {
	Step     string `json:"step"`
	Round    int    `json:"round"`
	Verdict  string `json:"verdict"`
	Passed   bool   `json:"passed"`
	Earlier  bool   `json:"earlier"`  // the step has been asked again since
	Findings string `json:"findings"` // in the reviewer's own words
}

// Undone is something that was asked for and is not done.
type Undone struct {
	Path   string `json:"path"`
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Job is one job of a run.
type Job struct {
	Path   string        `json:"path"`
	Name   string        `json:"name"` // the first line of its text
	Text   string        `json:"text"`
	Fate   engine.Status `json:"fate"`
	Reason string        `json:"reason,omitempty"`
	Spend  record.Spend  `json:"spend"`
	Work
}

// ForJob is the summary of one job alone, or nil if the run has no job with that path.
func (s *Summary) ForJob(path string) *Summary {
	for _, job := range s.Jobs {
		if job.Path == path {
			return &Summary{
				Run: s.Run, Flow: s.Flow, Project: s.Project, Title: job.Name, Task: job.Text, Job: path,
				Status: s.Status, Reason: job.Reason, Spend: job.Spend, Cap: s.Cap, Rehearsal: s.Rehearsal,
				Work: job.Work,
			}
		}
	}
	return nil
}
