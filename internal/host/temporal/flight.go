package temporal

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"rein/internal/engine/protocol"
	"rein/internal/git/remote"
)

const (
	// activityTimeout is set only because Temporal requires a timeout. A step's own limits end it much sooner.
	activityTimeout = 30 * 24 * time.Hour
	// maxFlights keeps a workflow well below the server's limit of 2,000 pending activities.
	maxFlights = 1000
)

// flight is a launch whose activity is in progress.
type flight struct {
	pass   int
	cancel workflow.CancelFunc
	grants map[int]protocol.Allowance // by Ask.ID
	told   map[int]bool               // by report.Serial
}

func (r *run) hasRoom(ctx workflow.Context) bool {
	return len(r.flights) < maxFlights && !r.historyIsLong(ctx)
}

func (r *run) launchHeld(ctx workflow.Context) {
	for len(r.Held) > 0 && r.hasRoom(ctx) {
		next := r.Held[0]
		r.Held = r.Held[1:]
		r.launch(ctx, next)
	}
}

func (r *run) launch(ctx workflow.Context, launch *protocol.Launch) {
	if !r.hasRoom(ctx) {
		r.Held = append(r.Held, launch)
		return
	}
	// The activity must outlive the handler or coroutine that started it, so it gets a disconnected context.
	apart, cancel := workflow.NewDisconnectedContext(ctx)
	apart = workflow.WithActivityOptions(apart, workflow.ActivityOptions{
		StartToCloseTimeout: activityTimeout, HeartbeatTimeout: r.heartbeatTimeout(), WaitForCancellation: true,
		RetryPolicy: &sdk.RetryPolicy{MaximumAttempts: 1}, Summary: launch.Path,
	})
	r.flights[launch.Path] = &flight{pass: launch.Pass, cancel: cancel, grants: map[int]protocol.Allowance{}, told: map[int]bool{}}
	name, job := r.jobOf(launch)
	activity := workflow.ExecuteActivity(apart, doActivity, job)
	landing, _ := workflow.NewDisconnectedContext(ctx)
	workflow.Go(landing, func(ctx workflow.Context) {
		var done Done
		if err := activity.Get(ctx, &done); err != nil {
			done = Done{Files: job.Files, Result: protocol.Result{Ending: protocol.EndCutOff, Lost: !sdk.IsCanceledError(err), Notes: launch.Notes}}
		}
		r.land(ctx, name, job, done)
	})
}

// jobOf returns the job for a launch and the name of the folder that it works in. It records any worktree that does not
// exist yet.
func (r *run) jobOf(launch *protocol.Launch) (folder string, job Job) {
	chain := slices.Clone(launch.Workspace)
	if launch.Worktree != "" {
		chain = append(chain, launch.Worktree)
	}
	outer := ""
	for _, name := range chain {
		if _, made := r.Folders[name]; !made {
			r.Folders[name] = Folder{Base: r.Folders[folder].Head, Head: r.Folders[folder].Head}
		}
		outer, folder = folder, name
	}
	job = Job{Spec: r.Spec, Launch: launch}
	if launch.Phase == protocol.PhaseMerge {
		job.Merges, folder = new(r.Folders[folder]), outer
	}
	if launch.Errand != nil {
		job.Run = &Record{Events: r.Events, Folders: r.Folders, Milestones: r.Milestones}
	}
	job.Files = r.Folders[folder].Head
	return folder, job
}

func (r *run) land(ctx workflow.Context, folder string, job Job, done Done) {
	path := job.Launch.Path
	r.takeReports(ctx) // apply the step's earlier reports before its result
	r.settle(ctx, done.Settles)
	if done.Files != job.Files {
		if why := r.keepFiles(ctx, folder, path, Folder{Base: job.Files, Head: done.Files}); why != nil {
			done.Result.Ending, done.Result.Failure = protocol.EndFailed, why
		}
	}
	if done.Milestone != "" && done.Result.Ending == protocol.EndDone {
		r.Milestones = append(r.Milestones, Milestone{Files: r.Folders[folder].Head, Message: done.Milestone})
	}
	if done.Branch.Commit != "" {
		delivered := r.Folders[folder]
		delivered.Branch = done.Branch
		r.Folders[folder] = delivered
	}
	if job.Merges != nil && done.Result.Ending == protocol.EndDone {
		delete(r.Folders, job.Launch.Worktree)
	}
	delete(r.flights, path)
	r.mustApply(ctx, protocol.Event{Finish: &protocol.Finish{Path: path, Result: done.Result}})
	r.launchHeld(ctx)
}

// keepFiles adds a step's changes to its folder. If parallel steps have changed the folder meanwhile, the changes are
// merged file by file.
func (r *run) keepFiles(ctx workflow.Context, name, path string, change Folder) *protocol.Failure {
	_ = r.merging.Lock(ctx) // this context is never cancelled
	defer r.merging.Unlock()
	folder := r.Folders[name]
	merged := Merged{Files: change.Head}
	if folder.Head != change.Base {
		// A merge calls no model, so it is safe to let Temporal retry it.
		ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
			StartToCloseTimeout: time.Hour, HeartbeatTimeout: r.heartbeatTimeout(), RetryPolicy: &sdk.RetryPolicy{MaximumAttempts: 5},
		})
		merge := Merge{Spec: r.Spec, Path: path, Into: folder.Head, Change: change}
		if err := workflow.ExecuteActivity(ctx, mergeActivity, merge).Get(ctx, &merged); err != nil {
			return &protocol.Failure{Cause: protocol.CauseError, Message: fmt.Sprint("merging its changes: ", errors.Unwrap(err))}
		}
	}
	if len(merged.Clashes) > 0 {
		return clash(merged.Clashes, change.Head)
	}
	folder.Head, folder.Branch = merged.Files, remote.State{}
	r.Folders[name] = folder
	return nil
}

func clash(paths []string, work remote.State) *protocol.Failure {
	return &protocol.Failure{Cause: protocol.CauseConflict, Message: fmt.Sprintf(
		"a step beside it also changed %s; its own work is commit %s in the store", strings.Join(paths, ", "), work.Commit)}
}

func (r *run) abort(ctx workflow.Context, path string) {
	if f := r.flights[path]; f != nil {
		f.cancel()
		return
	}
	i := slices.IndexFunc(r.Held, func(l *protocol.Launch) bool { return l.Path == path })
	if i >= 0 {
		notes := r.Held[i].Notes
		r.Held = slices.Delete(r.Held, i, i+1)
		r.mustApply(ctx, protocol.Event{Finish: &protocol.Finish{Path: path, Result: protocol.Result{Ending: protocol.EndCutOff, Notes: notes}}})
	}
}

func (r *run) takeReports(ctx workflow.Context) {
	reports := workflow.GetSignalChannel(ctx, reportSignal)
	for next := (report{}); reports.ReceiveAsync(&next); next = (report{}) {
		r.take(ctx, next)
	}
}

// take applies a report unless it is a duplicate, and returns the flight that sent it. It returns nil if that flight
// has already ended.
func (r *run) take(ctx workflow.Context, report report) *flight {
	f := r.flights[report.Path]
	if f == nil || f.pass != report.Pass {
		return nil
	}
	if f.told[report.Serial] {
		return f
	}
	f.told[report.Serial] = report.Serial != 0
	r.settle(ctx, report.Settles)
	if report.Note != nil {
		r.mustApply(ctx, protocol.Event{Note: report.Note})
	}
	if report.Ask != nil {
		r.mustApply(ctx, protocol.Event{Ask: report.Ask})
	}
	return f
}

func (r *run) settle(ctx workflow.Context, settles []protocol.Settle) {
	for _, settle := range settles {
		r.mustApply(ctx, protocol.Event{Settle: &settle})
	}
}

// fund handles a step's request for an allowance. It blocks until the engine answers or the flight ends.
func (r *run) fund(ctx workflow.Context, report report) (grant protocol.Allowance, err error) {
	r.updates++
	r.takeReports(ctx)
	f, granted := r.take(ctx, report), false
	if f != nil {
		err = workflow.Await(ctx, func() bool {
			grant, granted = f.grants[report.Ask.ID]
			return granted || r.flights[report.Path] != f
		})
	}
	if !granted {
		return grant, errors.Join(err, errors.New("the step has been given up"))
	}
	return grant, nil
}
