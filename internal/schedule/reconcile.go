package schedule

import (
	"fmt"
	"slices"
	"time"
)

// Say is the user's decision about enabling a recipe's jobs.
type Say int

// Only EnableAll enables anything.
const (
	Distrust   Say = iota // no person was asked, so a changed job is disabled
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

const leftRecipe = "it is no longer in its recipe"

func (o Owner) removed() string {
	return fmt.Sprintf("the %s %s was removed from %s", o.Kind, o.ID, o.Dir)
}

// Source identifies one use of a recipe by an owner. A recipe and the owner's copy of it share their jobs, while each
// role that is added from a recipe has its own.
type Source struct {
	Owner              Owner
	Recipe, Copy, Role string
}

func (s Source) has(j *Job) bool {
	return j.Turn.Owner == s.Owner && j.Turn.Role == s.Role && (j.Turn.Recipe == s.Recipe || j.Turn.Copy == s.Copy)
}

// JobFrom returns the job of one of a source's entries, or nil.
func (s *State) JobFrom(source Source, entry string) *Job {
	return s.Find(func(j *Job) bool { return source.has(j) && j.Turn.Entry == entry })
}

// Reconcile creates and updates a source's jobs to match wanted, and disables those that are no longer wanted. An
// existing job keeps its history and its Launch.
func (s *State) Reconcile(source Source, wanted []Job, say Say, now time.Time) (changes []Change) {
	for _, want := range wanted {
		job := s.JobFrom(source, want.Turn.Entry)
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
		if source.has(job) && !isWanted && job.Orphaned != leftRecipe {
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
	} else if say == Distrust && changed {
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

// Retire disables the jobs that goes selects, because their owner is being removed.
func (s *State) Retire(owner Owner, goes func(*Job) bool) []Change {
	return s.each(DisabledRemoved, func(j *Job) bool { return j.Orphaned == "" && goes(j) }, func(j *Job) { j.orphan(owner.removed()) })
}

// Restore lets a person enable again what Retire disabled.
func (s *State) Restore(owner Owner) []Change {
	return s.each(Restored, func(j *Job) bool { return j.Orphaned == owner.removed() }, func(j *Job) { j.Orphaned = "" })
}

// Rehome updates the jobs of an owner whose folder has moved.
func (s *State) Rehome(owner Owner, was func(Owner) bool) []Change {
	return s.each(Updated, func(j *Job) bool { return was(j.Turn.Owner) }, func(j *Job) { j.Turn.Owner = owner })
}

func (s *State) each(action Action, matches func(*Job) bool, edit func(*Job)) (changes []Change) {
	for _, job := range s.Jobs {
		if matches(job) {
			edit(job)
			changes = append(changes, Change{action, job})
		}
	}
	return changes
}
