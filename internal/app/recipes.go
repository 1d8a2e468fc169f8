package app

import (
	"time"

	"rein/internal/team"
)

// TeamOptions says how operations on recipes, teams and tickets are carried out.
type TeamOptions struct {
	DryRun bool
	Ask    func(question string) bool // nil when nobody can be asked
}

// Teams opens the workspace that holds recipes, agents, teams and their tickets.
func (a *App) Teams(options TeamOptions) (*team.Workspace, error) {
	return team.Open(team.Options{
		Getenv: a.Getenv, StartDir: a.StartDir, Now: time.Now,
		DryRun: options.DryRun, Ask: options.Ask, Reconcile: a.reconcileJobs,
	})
}
