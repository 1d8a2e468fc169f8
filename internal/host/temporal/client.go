package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"rein/internal/sys/environ"

	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
)

// DefaultQueue is the task queue when none is set.
const DefaultQueue = "rein"

const dialTimeout = 3 * time.Second

// Options is how to reach the server. The address, namespace, TLS and API key come
// from the variables and the profile that Temporal's own tools read.
type Options struct {
	Environ []string
	Queue   string
	// Address and Namespace, if set, override the environment.
	Address, Namespace string
	Files              Files
	Logger             *slog.Logger
}

// Client is a connection to the server. It is safe for concurrent use.
type Client struct {
	Address, Namespace, Queue string

	sdk     client.Client
	storage converter.ExternalStorage
	logger  log.Logger
}

// ErrUnreachable is wrapped by the error of a Dial that found no server.
var ErrUnreachable = errors.New("no Temporal server answers")

// Dial connects to the server, and gives up after dialTimeout.
func Dial(ctx context.Context, o Options) (*Client, error) {
	options, err := envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{EnvLookup: environment(o.Environ)})
	if err != nil {
		return nil, fmt.Errorf("reading Temporal's settings: %w", err)
	}
	c := &Client{
		Address:   cmp.Or(o.Address, options.HostPort, client.DefaultHostPort),
		Namespace: cmp.Or(o.Namespace, options.Namespace, client.DefaultNamespace),
		Queue:     cmp.Or(o.Queue, DefaultQueue),
		storage:   storageIn(o.Files),
		logger:    log.NewStructuredLogger(cmp.Or(o.Logger, slog.New(slog.DiscardHandler))),
	}
	options.HostPort, options.Namespace, options.Logger, options.ExternalStorage = c.Address, c.Namespace, c.logger, c.storage
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	if c.sdk, err = client.DialContext(ctx, options); err != nil {
		remedy := "start one with `temporal server start-dev`, or set TEMPORAL_ADDRESS"
		if options.Credentials != nil || options.ConnectionOptions.TLS != nil {
			remedy = "check TEMPORAL_ADDRESS, TEMPORAL_API_KEY and the TEMPORAL_TLS settings"
		}
		return nil, fmt.Errorf("%w at %s: %w; %s", ErrUnreachable, c.Address, err, remedy)
	}
	return c, nil
}

// environment is an envconfig.EnvLookup over a list of NAME=value.
type environment []string

func (e environment) Environ() []string { return e }

func (e environment) LookupEnv(name string) (string, bool) { return environ.Lookup(e, name) }

// Close ends the connection.
func (c *Client) Close() { c.sdk.Close() }

// Healthy reports what is wrong with the connection, if anything.
func (c *Client) Healthy(ctx context.Context) error {
	_, err := c.sdk.CheckHealth(ctx, nil)
	return err
}

// Unattended reports whether the server lists no worker on the task queue. A worker stays listed for a few minutes
// after it has stopped.
func (c *Client) Unattended(ctx context.Context) bool {
	queue, err := c.sdk.DescribeTaskQueue(ctx, c.Queue, enumspb.TASK_QUEUE_TYPE_ACTIVITY)
	return err == nil && len(queue.GetPollers()) == 0
}

func (c *Client) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.As(err, new(*serviceerror.NamespaceNotFound)):
		return fmt.Errorf("the Temporal server at %s has no namespace %q; create it, or set TEMPORAL_NAMESPACE", c.Address, c.Namespace)
	default:
		return fmt.Errorf("the Temporal server at %s: %w", c.Address, err)
	}
}

// About is a run's metadata. It is stored in the workflow's memo, so it can be read without the history.
type About struct {
	ID      string `json:"id"`
	Flow    string `json:"flow"`
	Fake    bool   `json:"fake"`
	Options []byte `json:"options"` // how it was launched
	Queue   string `json:"queue"`
}

func (c *Client) startOptions(about About) client.StartWorkflowOptions {
	about.Queue = cmp.Or(about.Queue, c.Queue)
	return client.StartWorkflowOptions{
		ID: about.ID, TaskQueue: about.Queue, Memo: map[string]any{aboutMemo: about}, StaticSummary: about.Flow,
	}
}

// Start starts the workflow of a new run.
func (c *Client) Start(ctx context.Context, about About, record Record) error {
	_, err := c.sdk.ExecuteWorkflow(ctx, c.startOptions(about), workflowType, record)
	return c.explain(err)
}

func (c *Client) describe(ctx context.Context, runID string) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	described, err := c.sdk.DescribeWorkflow(ctx, runID, "")
	if isNotFound(err) {
		return nil, fmt.Errorf("the Temporal server has no run %s; it keeps ended ones only for the namespace's retention period", runID)
	}
	if err != nil {
		return nil, c.explain(err)
	}
	return described.RawResponse, nil
}

// About finds a run by its whole id.
func (c *Client) About(ctx context.Context, runID string) (About, error) {
	described, err := c.describe(ctx, runID)
	if err != nil {
		return About{}, err
	}
	return aboutIn(described.GetWorkflowExecutionInfo().GetMemo())
}

func aboutIn(memo *commonpb.Memo) (about About, err error) {
	if err := converter.GetDefaultDataConverter().FromPayload(memo.GetFields()[aboutMemo], &about); err != nil || about.ID == "" {
		return about, errors.Join(errors.New("the workflow is not one of rein's"), err)
	}
	return about, nil
}

// Listed is a run as the server lists it.
type Listed struct {
	About
	Closed time.Time // zero while a workflow is running it
}

// List returns the newest runs of the task queue, at most limit, newest first.
func (c *Client) List(ctx context.Context, limit int) (runs []Listed, err error) {
	request := &workflowservice.ListWorkflowExecutionsRequest{
		Query: fmt.Sprintf("WorkflowType = %q AND TaskQueue = %q AND ExecutionStatus != 'ContinuedAsNew'", workflowType, c.Queue),
	}
	seen := map[string]bool{}
	for more := true; more && len(runs) < limit; {
		page, err := c.sdk.ListWorkflow(ctx, request)
		if err != nil {
			return nil, c.explain(err)
		}
		for _, execution := range page.GetExecutions() {
			about, err := aboutIn(execution.GetMemo())
			if err != nil || seen[about.ID] || len(runs) == limit {
				continue // a resumed run has several executions, and the newest comes first
			}
			seen[about.ID] = true
			runs = append(runs, Listed{About: about})
			if execution.GetStatus() != enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING {
				runs[len(runs)-1].Closed = execution.GetCloseTime().AsTime()
			}
		}
		request.NextPageToken = page.GetNextPageToken()
		more = len(request.NextPageToken) > 0
	}
	return runs, nil
}
