package app

import (
	"time"

	"rein/internal/schedule"
	"rein/internal/team"
	"rein/internal/team/ticket"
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
		DryRun: options.DryRun, Ask: options.Ask, Reconcile: a.Scheduling(schedule.SystemClock{}).reconcile,
	})
}

// Board opens a team's tickets.
func (a *App) Board(teamID string) (*ticket.Board, error) {
	workspace, err := a.Teams(TeamOptions{})
	if err != nil {
		return nil, err
	}
	return workspace.Board(teamID)
}
