package record

import (
	"rein/internal/engine"
	"rein/internal/journal/blob"
)

// Open says what a person could ask of a run, once it has stopped.
type Open struct {
	RetryJobs bool `json:"retry_jobs"`
	Revise    bool `json:"revise"`
	Undo      bool `json:"undo"`
	Propose   bool `json:"propose"`   // it has a branch on this machine, or one for each job
	RaiseCap  bool `json:"raise_cap"` // it has stopped at max_cost, and not at another limit
}

// OpenTo works out what is open to a person.
func OpenTo(about About, run *engine.Run) Open {
	onBranch, past := about.Branch != nil, run.History("")
	changed := len(past.Own) > 0 || past.Unseen && past.Last != "" // A step that was killed may have written.
	return Open{
		RetryJobs: run.HasJobsToRetry(), Revise: run.HasAuthors(), RaiseCap: run.ReachedCap(),
		Undo: !onBranch && changed, Propose: onBranch && about.Workdir != about.Checkout,
	}
}

// Revision is a note with which work was sent back.
type Revision struct {
	Job  string
	Note Text
}

// RevisionsOf lists a run's revisions, oldest first.
func RevisionsOf(run *engine.Run, blobs *blob.Store) (all []Revision) {
	for _, r := range run.Revisions() {
		all = append(all, Revision{r.Job, Text{Blobs: blobs, Ref: r.Note}})
	}
	return all
}
