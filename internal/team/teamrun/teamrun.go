// Package teamrun joins teams to runs: it opens their workspace, and finds their workflows and runs.
package teamrun

import (
	"time"

	"rein/internal/run"
	"rein/internal/team"
	"rein/internal/team/ticket"
)

// Service opens teams in the environment that runs have.
type Service struct {
	Runs *run.Service
	// Reconcile keeps the timed jobs in step with the recipes. It is needed only to change a team.
	Reconcile team.Reconciler
}

// Options says how operations on recipes, teams and tickets are carried out.
type Options struct {
	DryRun bool
	Ask    func(question string) bool // nil when nobody can be asked
}

// Open opens the workspace that holds recipes, agents, teams and their tickets.
func (svc *Service) Open(options Options) (*team.Workspace, error) {
	return team.Open(team.Options{
		Getenv: svc.Runs.Getenv, StartDir: svc.Runs.StartDir, Now: time.Now,
		DryRun: options.DryRun, Ask: options.Ask, Reconcile: svc.Reconcile,
	})
}

// Board opens a team's tickets.
func (svc *Service) Board(teamID string) (*ticket.Board, error) {
	workspace, err := svc.Open(Options{})
	if err != nil {
		return nil, err
	}
	return workspace.Board(teamID)
}
