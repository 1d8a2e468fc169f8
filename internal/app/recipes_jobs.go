package app

import (
	"rein/internal/team"
	teamchange "rein/internal/team/change"
)

// reconcileJobs is the one place where scaffolding, add-role, migrating, removing and
// restoring hand over an owner's timed jobs. It runs while their change is planned.
func (a *App) reconcileJobs(_ *teamchange.Set, _ team.JobRequest) (*team.JobReport, error) {
	return &team.JobReport{OK: true, Note: "no scheduler is attached, so no job was changed"}, nil
}
