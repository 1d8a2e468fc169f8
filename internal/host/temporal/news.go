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

// AllEvents, as the number to skip, leaves a run's events out of its news.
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
		_, lastHeard := run.Span()
		record.Events = append(record.Events, engine.Event{At: lastHeard, Stop: &engine.Stop{Cause: engine.CauseInterrupted, Crashed: true}})
		record.Held = nil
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
	r := &run{}
	replayer.RegisterWorkflowWithOptions(r.execute, workflow.RegisterOptions{Name: workflowType})
	err = replayer.ReplayWorkflowHistory(logger, upToLastTask(history))
	return r.Record, err
}

// upToLastTask leaves out what no worker has finished with, so that a replay shows
// nothing that could yet go differently. A history that no worker has begun gets a first task.
func upToLastTask(history *historypb.History) *historypb.History {
	events := history.GetEvents()
	if last := events[len(events)-1].GetEventType(); last == enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED {
		return history
	}
	for i, event := range slices.Backward(events) {
		if event.GetEventType() != enumspb.EVENT_TYPE_WORKFLOW_TASK_COMPLETED {
			continue
		}
		end := i + 1
		for end < len(events) && isCommand(events[end].GetEventType()) {
			end++
		}
		return &historypb.History{Events: events[:end]}
	}
	first := events[0]
	return &historypb.History{Events: []*historypb.HistoryEvent{
		first,
		{EventId: 2, EventTime: first.GetEventTime(), EventType: enumspb.EVENT_TYPE_WORKFLOW_TASK_SCHEDULED},
		{EventId: 3, EventTime: first.GetEventTime(), EventType: enumspb.EVENT_TYPE_WORKFLOW_TASK_STARTED},
	}}
}

// isCommand reports whether the workflow itself makes events of this type.
func isCommand(kind enumspb.EventType) bool {
	return slices.Contains([]enumspb.EventType{
		enumspb.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED, enumspb.EVENT_TYPE_ACTIVITY_TASK_CANCEL_REQUESTED,
		enumspb.EVENT_TYPE_TIMER_STARTED, enumspb.EVENT_TYPE_TIMER_CANCELED, enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_CONTINUED_AS_NEW,
		enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_UPDATE_ACCEPTED, enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_UPDATE_COMPLETED,
	}, kind)
}
