package temporal

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
)

// claimTTL is how long a claim lasts if its holder dies without releasing it.
const claimTTL = 2 * time.Minute

// ErrClaimed is returned for a request to an ended run that another process is reopening.
var ErrClaimed = errors.New("the run is claimed")

// Send durably queues a request for a run, even if no worker is running. The answer will appear in the run's Answers
// under the returned id.
func (c *Client) Send(ctx context.Context, runID string, request Request) (id string, err error) {
	request.ID = time.Now().UTC().Format("20060102150405.000") + rand.Text()[:8]
	if err := c.sdk.SignalWorkflow(ctx, runID, "", requestSignal, request); !isNotFound(err) {
		return request.ID, c.explain(err)
	}
	return request.ID, c.reopen(ctx, runID, request)
}

// reopen starts a new workflow from the record of the previous execution. It holds a claim because Temporal cannot make
// a start conditional on which execution was the last. Without the claim, another execution could start and end between
// the read and the start, and its events would be lost.
func (c *Client) reopen(ctx context.Context, runID string, request Request) error {
	ctx, cancel := context.WithTimeout(ctx, claimTTL/2) // finish well before the claim can expire
	defer cancel()
	release, err := c.claim(ctx, runID)
	if err != nil {
		return err
	}
	defer release()
	// The previous holder of the claim may have reopened the run already.
	if err := c.sdk.SignalWorkflow(ctx, runID, "", requestSignal, request); !isNotFound(err) {
		return c.explain(err)
	}
	about, err := c.About(ctx, runID)
	if err != nil {
		return err
	}
	record, err := c.News(ctx, runID, 0)
	if err != nil {
		return err
	}
	_, err = c.sdk.SignalWithStartWorkflow(ctx, runID, requestSignal, request, c.startOptions(about), workflowType, record)
	return c.explain(err)
}

func claimOf(runID string) string { return runID + "/claim" }

// claim takes a lock on the server. The lock is a workflow that no worker runs, and it works because only one workflow
// with a given id can be open.
func (c *Client) claim(ctx context.Context, runID string) (release func(), err error) {
	held, err := c.sdk.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: claimOf(runID), TaskQueue: claimType, WorkflowExecutionTimeout: claimTTL, WorkflowExecutionErrorWhenAlreadyStarted: true,
	}, claimType)
	if errors.As(err, new(*serviceerror.WorkflowExecutionAlreadyStarted)) {
		return nil, ErrClaimed
	} else if err != nil {
		return nil, c.explain(err)
	}
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), dialTimeout)
		defer cancel()
		_ = c.sdk.TerminateWorkflow(ctx, held.GetID(), held.GetRunID(), "released") // on failure, the claim expires
	}, nil
}
