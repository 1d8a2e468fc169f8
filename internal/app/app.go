// Package app wires together what rein can do. The command line, the web server and the
// MCP server are thin fronts over it.
package app

import (
	"context"
	"errors"

	"rein/internal/app/builder"
	"rein/internal/app/doctor"
	"rein/internal/app/flows"
	"rein/internal/eval"
	"rein/internal/eval/compare"
	"rein/internal/run"
	"rein/internal/run/clean"
	"rein/internal/run/temporalhost"
	"rein/internal/schedule"
	"rein/internal/schedule/schedulerun"
	"rein/internal/team/teamrun"
	"rein/internal/work/workrun"
)

// App has a service for each of rein's jobs. It is safe for concurrent use.
type App struct {
	Runs    *run.Service
	Flows   *flows.Service
	Builder *builder.Service
	Doctor  *doctor.Service
	Teams   *teamrun.Service
	Work    *workrun.Service
	Eval    *eval.Service
	Compare *compare.Service
}

// New touches no file: the journal is opened when it is first needed.
func New(config run.Config) (*App, error) {
	runs, err := run.New(config, temporalhost.New)
	if err != nil {
		return nil, err
	}
	a := &App{Runs: runs, Flows: &flows.Service{Runs: runs}, Doctor: &doctor.Service{Runs: runs}, Eval: &eval.Service{Runs: runs}}
	jobs := a.Jobs(schedule.SystemClock{})
	runs.Readmit = jobs.Readmit
	a.Compare = &compare.Service{Runs: runs}
	a.Builder = &builder.Service{Runs: runs, Flows: a.Flows}
	a.Teams = &teamrun.Service{Runs: runs, Reconcile: jobs.Reconcile}
	a.Work = &workrun.Service{Runs: runs, Teams: a.Teams}
	return a, nil
}

// Jobs returns the timed jobs, as a clock sees them.
func (a *App) Jobs(clock schedule.Clock) *schedulerun.Service { return schedulerun.New(a.Runs, clock) }

// Clean removes old comparisons, which lets go of their trials, and then old runs.
func (a *App) Clean(ctx context.Context, o clean.Options) (*clean.Report, error) {
	comparisons, stuck := a.Compare.Clean(ctx, o.OlderThan, o.DryRun)
	report, err := clean.Runs(ctx, a.Runs, o)
	if report != nil {
		report.Comparisons = comparisons
	}
	return report, errors.Join(stuck, err)
}

// Close ends the App's use of the journal.
func (a *App) Close() error { return a.Runs.Close() }
