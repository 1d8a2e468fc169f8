package temporal

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"rein/internal/engine"
)

// queryPatience is how long a worker has to answer before the history is read in its place.
const queryPatience = time.Second

// AllEvents is the number to skip that leaves a run's events out of its news.
const AllEvents = math.MaxInt32

// News returns a run's record, less its first skip events. It needs no worker: a
// running workflow is replayed here.
func (c *Client) News(ctx context.Context, runID string, skip int) (News, error) {
	return c.news(ctx, runID, skip, false)
}

// Watch is News for one who asks often. It asks a worker first.
func (c *Client) Watch(ctx context.Context, runID string, skip int) (News, error) {
	return c.news(ctx, runID, skip, true)
}

func (c *Client) news(ctx context.Context, runID string, skip int, askWorker bool) (News, error) {
	described, err := c.describe(ctx, runID)
	if err != nil {
		return News{}, err
	}
	info := described.GetWorkflowExecutionInfo()
	execution, status := info.GetExecution().GetRunId(), info.GetStatus()
	var record Record
	switch status {
	case enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING, enumspb.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW:
		if askWorker {
			if news, answered := c.query(ctx, runID, skip); answered {
				return news, nil
			}
		}
		record, err = c.replay(ctx, runID, execution)
	case enumspb.WORKFLOW_EXECUTION_STATUS_COMPLETED:
		err = c.explain(c.sdk.GetWorkflow(ctx, runID, execution).Get(ctx, &record))
	default: // it was terminated from outside, as a process may be killed
		if record, err = c.replay(ctx, runID, execution); err == nil {
			record = crashed(record)
		}
	}
	return newsOf(record, skip), err
}

func (c *Client) query(ctx context.Context, runID string, skip int) (news News, answered bool) {
	ctx, cancel := context.WithTimeout(ctx, queryPatience)
	defer cancel()
	answer, err := c.sdk.QueryWorkflow(ctx, runID, "", newsQuery, skip)
	return news, err == nil && answer.Get(&news) == nil
}

func crashed(record Record) Record {
	if run, err := engine.Replay(record.Events); err == nil && run.Status() == engine.RunRunning {
		record.Events, record.Held = append(record.Events, run.Crash()), nil
	}
	return record
}

func (c *Client) replay(ctx context.Context, runID, execution string) (Record, error) {
	history := &historypb.History{}
	for events := c.sdk.GetWorkflowHistory(ctx, runID, execution, false, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		if err != nil {
			return Record{}, c.explain(err)
		}
		history.Events = append(history.Events, event)
	}
	record, err := replay(history, c.storage, c.logger)
	if err != nil {
		return record, fmt.Errorf("reading the history of run %s: %w", runID, err)
	}
	return record, nil
}

// replay runs a history through the workflow as it is today, and returns the record that it comes to.
func replay(history *historypb.History, storage converter.ExternalStorage, logger log.Logger) (Record, error) {
	replayer, err := worker.NewWorkflowReplayerWithOptions(worker.WorkflowReplayerOptions{ExternalStorage: storage, DisableDeadlockDetection: true})
	if err != nil {
		return Record{}, err
	}
	r, events := &run{}, finishedWith(history.GetEvents())
	execute := r.execute
	if len(events) == 0 {
		// No worker has begun it, so its record is its input. Only a replay can fetch a large one.
		events = withEmptyTask(history.GetEvents()[0])
		execute = func(ctx workflow.Context, record Record) (Record, error) {
			r.Record = record
			return record, workflow.Await(ctx, func() bool { return false })
		}
	}
	replayer.RegisterWorkflowWithOptions(execute, workflow.RegisterOptions{Name: workflowType})
	err = replayer.ReplayWorkflowHistory(logger, &historypb.History{Events: events})
	return r.Record, err
}

// finishedWith leaves out what no worker has finished with, so that a replay shows
// nothing that could yet go differently.
func finishedWith(events []*historypb.HistoryEvent) []*historypb.HistoryEvent {
	for i, event := range slices.Backward(events) {
		if event.GetEventType() != enumspb.EVENT_TYPE_WORKFLOW_TASK_COMPLETED {
			continue
		}
		end := i + 1
		for end < len(events) && isCommand(events[end].GetEventType()) {
			end++
		}
		return events[:end]
	}
	return nil
}

func withEmptyTask(start *historypb.HistoryEvent) []*historypb.HistoryEvent {
	events := []*historypb.HistoryEvent{start}
	for _, kind := range []enumspb.EventType{
		enumspb.EVENT_TYPE_WORKFLOW_TASK_SCHEDULED, enumspb.EVENT_TYPE_WORKFLOW_TASK_STARTED, enumspb.EVENT_TYPE_WORKFLOW_TASK_COMPLETED,
	} {
		events = append(events, &historypb.HistoryEvent{EventId: int64(len(events) + 1), EventTime: start.GetEventTime(), EventType: kind})
	}
	events[3].Attributes = &historypb.HistoryEvent_WorkflowTaskCompletedEventAttributes{
		WorkflowTaskCompletedEventAttributes: &historypb.WorkflowTaskCompletedEventAttributes{ScheduledEventId: 2, StartedEventId: 3},
	}
	return events
}

// isCommand reports whether the workflow itself makes events of this type.
func isCommand(kind enumspb.EventType) bool {
	return slices.Contains([]enumspb.EventType{
		enumspb.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED, enumspb.EVENT_TYPE_ACTIVITY_TASK_CANCEL_REQUESTED,
		enumspb.EVENT_TYPE_TIMER_STARTED, enumspb.EVENT_TYPE_TIMER_CANCELED, enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_CONTINUED_AS_NEW,
		enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED,
		enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_UPDATE_ACCEPTED, enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_UPDATE_COMPLETED,
	}, kind)
}
