package temporal

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
)

// claimLife is how long the claim of a process that has died keeps others out.
const claimLife = 2 * time.Minute

// ErrClaimed is the error of a request for an ended run that another process is opening again.
var ErrClaimed = errors.New("the run is claimed")

// Send durably leaves a request for a run, whether or not any worker is up. Its
// answer will be in the run's Answers, under the id that is returned.
func (c *Client) Send(ctx context.Context, runID string, request Request) (id string, err error) {
	request.ID = time.Now().UTC().Format("20060102150405.000") + rand.Text()[:8]
	if err := c.sdk.SignalWorkflow(ctx, runID, "", requestSignal, request); !isNotFound(err) {
		return request.ID, c.explain(err)
	}
	return request.ID, c.reopen(ctx, runID, request)
}

// reopen starts a new workflow from the record that the last one left. Temporal
// cannot make a start depend on which execution was the last, so without the claim
// another could begin and end between the reading and the start, and be lost.
func (c *Client) reopen(ctx context.Context, runID string, request Request) error {
	ctx, cancel := context.WithTimeout(ctx, claimLife/2) // nothing is done on a claim that may have lapsed
	defer cancel()
	release, err := c.claim(ctx, runID)
	if err != nil {
		return err
	}
	defer release()
	// The claim's last holder may have opened it.
	if err := c.sdk.SignalWorkflow(ctx, runID, "", requestSignal, request); !isNotFound(err) {
		return c.explain(err)
	}
	about, err := c.About(ctx, runID)
	if err != nil {
		return err
	}
	news, err := c.News(ctx, runID, 0)
	if err != nil {
		return err
	}
	_, err = c.sdk.SignalWithStartWorkflow(ctx, runID, requestSignal, request, c.startOptions(about), workflowType, news.Record)
	return c.explain(err)
}

// claim is a lock on the server: a workflow that no worker runs, of which only one can be open.
func (c *Client) claim(ctx context.Context, runID string) (release func(), err error) {
	held, err := c.sdk.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: runID + "/claim", TaskQueue: claimType, WorkflowExecutionTimeout: claimLife, WorkflowExecutionErrorWhenAlreadyStarted: true,
	}, claimType)
	if errors.As(err, new(*serviceerror.WorkflowExecutionAlreadyStarted)) {
		return nil, ErrClaimed
	} else if err != nil {
		return nil, c.explain(err)
	}
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), dialTimeout)
		defer cancel()
		_ = c.sdk.TerminateWorkflow(ctx, held.GetID(), held.GetRunID(), "released") // or else it lapses
	}, nil
}
