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

// queryTimeout is how long to wait for a worker to answer a query before replaying the history instead.
const queryTimeout = time.Second

// AllEvents is a value of skip that omits every event, for callers that need only the rest of the record.
const AllEvents = math.MaxInt32

// News returns a run's record without its first skip events. It needs no worker, because a running workflow is replayed
// in this process.
func (c *Client) News(ctx context.Context, runID string, skip int) (Record, error) {
	return c.news(ctx, runID, skip, false)
}

// Watch is like News, for callers that poll. It queries a worker first, which avoids replaying the history.
func (c *Client) Watch(ctx context.Context, runID string, skip int) (Record, error) {
	return c.news(ctx, runID, skip, true)
}

func (c *Client) news(ctx context.Context, runID string, skip int, askWorker bool) (Record, error) {
	described, err := c.describe(ctx, runID)
	if err != nil {
		return Record{}, err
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
	default: // the workflow was ended from outside, which is treated like a killed process
		if record, err = c.replay(ctx, runID, execution); err == nil {
			record = crashed(record)
		}
	}
	return newsOf(record, skip), err
}

func (c *Client) query(ctx context.Context, runID string, skip int) (news Record, answered bool) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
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

// replay runs a history through the current workflow code, and returns the resulting record.
func replay(history *historypb.History, storage converter.ExternalStorage, logger log.Logger) (Record, error) {
	replayer, err := worker.NewWorkflowReplayerWithOptions(worker.WorkflowReplayerOptions{ExternalStorage: storage, DisableDeadlockDetection: true})
	if err != nil {
		return Record{}, err
	}
	r, events := &run{}, completedHistory(history.GetEvents())
	execute := r.execute
	if len(events) == 0 {
		// No worker has started the workflow, so its record is still its input. The input is read through a replay
		// because only that can fetch a large payload from external storage.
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

// completedHistory cuts the history after the last completed workflow task and its commands. No worker has processed
// the later events, so replaying them could show a result that never happens.
func completedHistory(events []*historypb.HistoryEvent) []*historypb.HistoryEvent {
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

// isCommand reports whether events of this type result from the workflow's own commands.
func isCommand(kind enumspb.EventType) bool {
	return slices.Contains([]enumspb.EventType{
		enumspb.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED, enumspb.EVENT_TYPE_ACTIVITY_TASK_CANCEL_REQUESTED,
		enumspb.EVENT_TYPE_TIMER_STARTED, enumspb.EVENT_TYPE_TIMER_CANCELED, enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_CONTINUED_AS_NEW,
		enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED,
		enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_UPDATE_ACCEPTED, enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_UPDATE_COMPLETED,
	}, kind)
}
