package app

import (
	"rein/internal/schedule"
	"rein/internal/team"
	teamchange "rein/internal/team/change"
)

// reconcileJobs is the one place where scaffolding, add-role, migrating, removing and
// restoring hand over an owner's timed jobs. It runs while their change is planned.
func (a *App) reconcileJobs(set *teamchange.Set, request team.JobRequest) (*team.JobReport, error) {
	return a.Scheduling(schedule.SystemClock{}).reconcile(set, request)
}
