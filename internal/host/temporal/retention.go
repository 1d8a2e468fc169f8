package temporal

import (
	"context"
	"fmt"

	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"

	"rein/internal/engine"
)

// NamespaceID tells the namespace from any other server's of the same name, whatever address it is reached by.
func (c *Client) NamespaceID(ctx context.Context) (string, error) {
	described, err := c.sdk.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: c.Namespace})
	return described.GetNamespaceInfo().GetId(), c.explain(err)
}

// Retains reports whether the server still has a run. If not, nothing can resume it.
func (c *Client) Retains(ctx context.Context, runID string) (bool, error) {
	_, err := c.sdk.DescribeWorkflow(ctx, runID, "")
	if isNotFound(err) {
		return false, nil
	}
	return err == nil, c.explain(err)
}

// Finished reports whether a run has ended well, so that it has nothing left to resume.
func (c *Client) Finished(ctx context.Context, runID string) (bool, error) {
	described, err := c.describe(ctx, runID)
	if err != nil || described.GetWorkflowExecutionInfo().GetStatus() != enumspb.WORKFLOW_EXECUTION_STATUS_COMPLETED {
		return false, err
	}
	news, err := c.News(ctx, runID, 0)
	if err != nil {
		return false, err
	}
	run, err := engine.Replay(news.Events)
	return err == nil && run.Status() == engine.RunOK && !run.HasJobsToRetry(), err
}

// Forget has the server delete a run if it has finished, and reports whether it did.
func (c *Client) Forget(ctx context.Context, runID string) (bool, error) {
	release, err := c.claim(ctx, runID)
	if err != nil {
		return false, err
	}
	if finished, err := c.Finished(ctx, runID); !finished {
		release()
		return false, err
	}
	// The server deletes in its own time, so the claim is left to expire. Until then nobody can reopen the run.
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: fmt.Sprintf("WorkflowId = %q", runID)}
	for more := true; more; more = len(request.NextPageToken) > 0 {
		page, err := c.sdk.ListWorkflow(ctx, request)
		if err != nil {
			return false, c.explain(err)
		}
		for _, listed := range page.GetExecutions() {
			if err := c.delete(ctx, listed.GetExecution()); err != nil {
				return false, err
			}
		}
		request.NextPageToken = page.GetNextPageToken()
	}
	return true, c.delete(ctx, &commonpb.WorkflowExecution{WorkflowId: runID}) // The list may lack the newest.
}

// Claimed reports whether a run is being deleted or reopened.
func (c *Client) Claimed(ctx context.Context, runID string) bool {
	described, err := c.describe(ctx, claimOf(runID))
	return err == nil && described.GetWorkflowExecutionInfo().GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING
}

func (c *Client) delete(ctx context.Context, execution *commonpb.WorkflowExecution) error {
	request := &workflowservice.DeleteWorkflowExecutionRequest{Namespace: c.Namespace, WorkflowExecution: execution}
	if _, err := c.sdk.WorkflowService().DeleteWorkflowExecution(ctx, request); !isNotFound(err) {
		return c.explain(err)
	}
	return nil
}
