package temporal

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"rein/internal/engine/protocol"
	"rein/internal/host"
)

const heartbeatInterval = time.Second

// WorkerOptions says how much one worker takes on.
type WorkerOptions struct {
	Steps int           // the most steps that run at once
	Drain time.Duration // how long running steps may take to finish at shutdown
}

// Work runs the fleet's jobs on machine until ctx ends, and then drains the running steps. It calls ready once polling
// has started.
func (c *Client) Work(ctx context.Context, machine Worker, o WorkerOptions, ready func()) error {
	fatal := make(chan error, 2)
	fail := func(err error) { fatal <- err }
	// Workflows have their own SDK worker, which stops last, because a draining step still needs allowances.
	runs := c.workflowWorker(fail)
	if err := runs.Start(); err != nil {
		return c.explain(err)
	}
	defer runs.Stop()
	steps := worker.New(c.sdk, c.Queue, worker.Options{
		DisableWorkflowWorker: true, MaxConcurrentActivityExecutionSize: o.Steps, WorkerStopTimeout: o.Drain, OnFatalError: fail,
	})
	jobs := &activities{client: c.sdk, worker: machine}
	steps.RegisterActivityWithOptions(jobs.do, activity.RegisterOptions{Name: doActivity})
	steps.RegisterActivityWithOptions(jobs.merge, activity.RegisterOptions{Name: mergeActivity})
	if err := steps.Start(); err != nil {
		return c.explain(err)
	}
	ready()
	select {
	case <-ctx.Done():
		steps.Stop()
		jobs.running.Wait()
		return nil
	case err := <-fatal:
		return c.explain(err)
	}
}

func (c *Client) workflowWorker(fail func(error)) worker.Worker {
	w := worker.New(c.sdk, c.Queue, worker.Options{
		LocalActivityWorkerOnly: true, // so that it polls for no steps
		// The default would leave a lost worker's runs waiting for five seconds more.
		StickyScheduleToStartTimeout: time.Second,
		// Continuing as new replays every event so far, which takes a long run more than the default of one second.
		DeadlockDetectionTimeout: time.Minute,
		// An eager activity would go to the worker that runs the workflow, even when other workers are idle.
		DisableEagerActivities: true,
		OnFatalError:           fail,
	})
	w.RegisterWorkflowWithOptions(func(ctx workflow.Context, record Record) (Record, error) {
		return new(run).execute(ctx, record)
	}, workflow.RegisterOptions{Name: workflowType})
	return w
}

type activities struct {
	client  client.Client
	worker  Worker
	running sync.WaitGroup
}

func (a *activities) do(ctx context.Context, job Job) (done Done, _ error) {
	execution := activity.GetInfo(ctx).WorkflowExecution
	line := &executionConn{client: a.client, execution: execution, closed: ctx.Done()}
	account := &account{line: line, path: job.Launch.Path, pass: job.Launch.Pass}
	a.withHeartbeats(ctx, func(ctx context.Context) { done = a.worker.Do(ctx, job, account) })
	done.Settles = account.statement(false)
	return done, nil
}

func (a *activities) merge(ctx context.Context, merge Merge) (merged Merged, err error) {
	a.withHeartbeats(ctx, func(ctx context.Context) { merged, err = a.worker.Merge(ctx, merge) })
	return merged, err
}

// withHeartbeats runs work while sending heartbeats, and cancels it if the workflow has cancelled or abandoned the
// activity. It does not use the SDK's heartbeat, which would also cancel the work during a brief server outage and so
// waste what was paid for.
func (a *activities) withHeartbeats(ctx context.Context, work func(context.Context)) {
	a.running.Add(1)
	defer a.running.Done()
	token := activity.GetInfo(ctx).TaskToken
	working, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		work(working)
	}()
	ticker := time.NewTicker(heartbeatInterval)
	defer ticker.Stop()
	for {
		select {
		case <-finished:
			return
		case <-ticker.C:
			brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*heartbeatInterval)
			if err := a.client.RecordActivityHeartbeat(brief, token); sdk.IsCanceledError(err) || isNotFound(err) {
				abort(host.ErrAborted)
			}
			cancel()
		}
	}
}

func isNotFound(err error) bool { return errors.As(err, new(*serviceerror.NotFound)) }

// executionConn is a connection to one execution of a workflow. It retries while the server is unavailable.
type executionConn struct {
	client    client.Client
	execution workflow.Execution
	closed    <-chan struct{} // closed when the worker must stop retrying
	told      atomic.Int64
}

func (l *executionConn) tell(ctx context.Context, r report) error {
	r.Serial = int(l.told.Add(1))
	for {
		err := l.client.SignalWorkflow(ctx, l.execution.ID, l.execution.RunID, reportSignal, r)
		if err == nil || ctx.Err() != nil || isNotFound(err) {
			return err
		}
		select {
		case <-time.After(heartbeatInterval / 4):
		case <-l.closed:
			return err
		}
	}
}

func (l *executionConn) ask(ctx context.Context, r report) (grant protocol.Allowance, err error) {
	options := client.UpdateWorkflowOptions{
		WorkflowID: l.execution.ID, RunID: l.execution.RunID, UpdateName: fundUpdate, UpdateID: fmt.Sprintf("%d.%d", r.Pass, r.Ask.ID),
		Args: []any{r}, WaitForStage: client.WorkflowUpdateStageCompleted,
	}
	for {
		var handle client.WorkflowUpdateHandle
		if handle, err = l.client.UpdateWorkflow(ctx, options); err == nil {
			err = handle.Get(ctx, &grant)
		}
		if err != nil && ctx.Err() != nil {
			return grant, context.Cause(ctx)
		}
		if err == nil || isNotFound(err) || sdk.IsApplicationError(err) {
			return grant, err
		}
		time.Sleep(heartbeatInterval / 4) // the server is unavailable or busy
	}
}
