package schedule

import (
	"slices"
	"time"
)

// Say is what has been said about enabling a recipe's jobs.
type Say int

// Only EnableAll enables anything.
const (
	DisableAll Say = iota // nobody could be asked
	Distrust              // no person asks, so a job that changes is disabled
	KeepStates            // a person installs them, and does not enable them
	EnableAll
)

// Action is what became of a job.
type Action string

// The actions.
const (
	Created         Action = "created"
	Updated         Action = "updated"
	Unchanged       Action = "unchanged"
	Disabled        Action = "disabled"
	DisabledRemoved Action = "disabled-removed"
	Restored        Action = "restored"
)

// Change is a job as an Action left it.
type Change struct {
	Action Action
	Job    *Job
}

const (
	leftRecipe   = "it is no longer in its recipe"
	ownerRemoved = "its team or agent was removed"
)

// Reconcile makes the jobs that an owner has from a recipe into those wanted. A job
// keeps its history and its Launch, and one that is no longer wanted is disabled.
func (s *State) Reconcile(owner Owner, recipe string, wanted []Job, say Say, now time.Time) (changes []Change) {
	isOurs := func(j *Job) bool { return j.Turn.Owner == owner && j.Turn.Recipe == recipe }
	for _, want := range wanted {
		job := s.Find(func(j *Job) bool { return isOurs(j) && j.Turn.Entry == want.Turn.Entry })
		if job != nil {
			changes = append(changes, Change{job.become(want, say, now), job})
			continue
		}
		if s.Add(&want); say == EnableAll {
			want.Enable(now)
		}
		changes = append(changes, Change{Created, &want})
	}
	for _, job := range s.Jobs {
		isWanted := slices.ContainsFunc(wanted, func(want Job) bool { return want.Turn.Entry == job.Turn.Entry })
		if isOurs(job) && !isWanted && job.Orphaned != leftRecipe {
			job.orphan(leftRecipe)
			changes = append(changes, Change{DisabledRemoved, job})
		}
	}
	return changes
}

func (j *Job) become(want Job, say Say, now time.Time) Action {
	changed := j.Retime(want.Times, now) || j.Turn != want.Turn || j.Orphaned != ""
	wasEnabled := j.Enabled
	j.Turn, j.Orphaned = want.Turn, ""
	if say == EnableAll {
		j.Enable(now)
	} else if say == DisableAll || say == Distrust && changed {
		j.Enabled = false
	}
	switch {
	case wasEnabled && !j.Enabled:
		return Disabled
	case changed || wasEnabled != j.Enabled:
		return Updated
	default:
		return Unchanged
	}
}

// Retire disables the jobs that go with an owner that is removed.
func (s *State) Retire(goes func(*Job) bool) (changes []Change) {
	for _, job := range s.Jobs {
		if job.Orphaned == "" && goes(job) {
			job.orphan(ownerRemoved)
			changes = append(changes, Change{DisabledRemoved, job})
		}
	}
	return changes
}

// Restore lets a person enable again what Retire disabled.
func (s *State) Restore(back func(*Job) bool) (changes []Change) {
	for _, job := range s.Jobs {
		if job.Orphaned == ownerRemoved && back(job) {
			job.Orphaned = ""
			changes = append(changes, Change{Restored, job})
		}
	}
	return changes
}
