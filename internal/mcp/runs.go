package mcp

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"rein/internal/run"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"rein/internal/engine"
	"rein/internal/journal"
	"rein/internal/meter"
	"rein/internal/run/record"
)

const (
	listedRuns  = 20
	longestWait = time.Hour
	longestText = 32 << 10 // in a tool's result, which goes into a model's context
)

type waitArgument struct {
	Wait float64 `json:"wait_seconds,omitempty" jsonschema:"wait up to this long (at most 3600) for the run to end or park; it goes on either way"`
}

type startArguments struct {
	flowArguments
	Task     *string           `json:"task,omitempty" jsonschema:"what is to be done, for a flow that needs a task"`
	Inputs   map[string]string `json:"inputs,omitempty" jsonschema:"the flow's inputs, by name"`
	MaxCost  *float64          `json:"max_cost,omitempty" jsonschema:"a cap in dollars, no higher than the flow's own"`
	Worktree bool              `json:"worktree,omitempty" jsonschema:"work in a git worktree, on a branch of the run's own"`
	Rehearse bool              `json:"rehearse,omitempty" jsonschema:"call no model and make the answers up; commands and gates really run"`
	Force    bool              `json:"force,omitempty" jsonschema:"run a flow whose schedule leaves today out"`
	waitArgument
}

type listArguments struct {
	Flow    string `json:"flow,omitempty" jsonschema:"only runs of this flow"`
	Waiting bool   `json:"waiting,omitempty" jsonschema:"only runs that wait for a person"`
	Limit   uint16 `json:"limit,omitempty" jsonschema:"how many to list; 20 by default"`
}

type readArguments struct {
	Run string `json:"run" jsonschema:"an id, a unique prefix of one, or last"`
	waitArgument
}

func (s *Server) addRunTools(server *sdk.Server) {
	addTool(server, &sdk.Tool{
		Name:        "start_run",
		Description: "Start a flow, which may spend money up to its cap and change files. Returns the run with its id at once, unless wait_seconds is given.",
	}, s.startRun)
	addTool(server, readOnly("list_runs", "List runs, newest first, and how each flow's runs went in the last week."), s.listRuns)
	addTool(server, readOnly("read_run", "Read a run: its status, steps, spend, result and what it waits for."), s.readRun)
}

func (s *Server) startRun(ctx context.Context, in startArguments) (any, error) {
	start, err := s.startOf(in)
	if err != nil {
		return nil, err
	}
	session, err := s.App.Runs.Start(ctx, start)
	if err != nil {
		return nil, err
	}
	notice := session.Notice
	s.Log.Printf("run %s has started", session.ID)
	s.runs.Drive(session)
	run, err := s.await(ctx, notice.ID, in.waitArgument)
	if err != nil {
		return nil, fmt.Errorf("run %s has started, but: %w", notice.ID, err)
	}
	run.Agents, run.Remarks = notice.Agents, notice.Remarks
	return run, nil
}

func (s *Server) startOf(in startArguments) (start run.Start, err error) {
	start = run.Start{Task: in.Task, Inputs: in.Inputs, Worktree: in.Worktree, Force: in.Force}
	if in.Rehearse {
		start.Provider = "fake"
	}
	if start.Flow, err = s.pathOf(in.Flow); err != nil || in.MaxCost == nil {
		return start, err
	}
	plan, err := s.App.Flows.Plan(start)
	if err != nil {
		return start, err
	}
	start.MaxCost, err = meter.ParseCap(strconv.FormatFloat(*in.MaxCost, 'f', -1, 64))
	switch {
	case err != nil:
		return start, fmt.Errorf("max_cost: %w", err)
	case start.MaxCost > plan.Cap.USD:
		return start, fmt.Errorf("max_cost %s is above the flow's own cap of %s, which only a person may raise", start.MaxCost, plan.Cap.USD)
	default:
		return start, nil
	}
}

func (s *Server) stopped(id string, outcome *run.Outcome, err error) {
	if err != nil {
		s.Log.Printf("run %s: %v", id, err)
		return
	}
	for _, warning := range outcome.Warnings {
		s.Log.Printf("run %s: warning: %s", id, warning)
	}
	s.Log.Printf("run %s is %s", id, outcome.Status)
	if outcome.Status == engine.RunInterrupted {
		s.Log.Printf("`rein resume %s` carries it on", id)
	}
}

func (s *Server) listRuns(_ context.Context, in listArguments) (any, error) {
	return s.App.Runs.History(journal.Filter{Flow: in.Flow, Waiting: in.Waiting, Limit: cmp.Or(int(in.Limit), listedRuns)})
}

func (s *Server) readRun(ctx context.Context, in readArguments) (any, error) {
	return s.await(ctx, in.Run, in.waitArgument)
}

// These are the intervals for polling a run. Polling a fleet's run is slower, because each poll replays its history.
const (
	localPoll = 25 * time.Millisecond
	fleetPoll = 500 * time.Millisecond
)

// await waits until nothing is driving a run or the time is up, and then returns its report.
func (s *Server) await(ctx context.Context, name string, patience waitArgument) (*briefRun, error) {
	store, err := s.App.Runs.Journal()
	if err != nil {
		return nil, err
	}
	limit := time.Now().Add(time.Duration(min(max(patience.Wait, 0), longestWait.Seconds()) * float64(time.Second)))
	waiting := func() bool { return time.Now().Before(limit) && ctx.Err() == nil && !s.runs.Closing() }
	head, err := s.App.Runs.Find(name)
	for err == nil && waiting() && head.Remote && head.Status == engine.RunRunning {
		time.Sleep(fleetPoll)
		head, err = s.App.Runs.Find(head.ID)
	}
	if err != nil {
		return nil, err
	}
	for waiting() && store.Live(head.ID) {
		time.Sleep(localPoll)
	}
	shown, err := s.App.Runs.Show(ctx, head.ID)
	if err != nil {
		return nil, err
	}
	return brief(shown.Report)
}

// briefRun is a report with its long texts cut.
type briefRun struct {
	*record.Report
	Result  *string        `json:"result"`
	Waiting []briefWaiting `json:"waiting"`
	Agents  []run.Agent    `json:"providers,omitempty"`
	Remarks []string       `json:"notes,omitempty"`
}

type briefWaiting struct {
	record.Waiting
	Show string `json:"show"`
}

func brief(report *record.Report) (*briefRun, error) {
	run := &briefRun{Report: report, Waiting: []briefWaiting{}}
	var failed error
	cut := func(text record.Text) string {
		head, err := text.Head(longestText)
		if failed = cmp.Or(failed, err); text.Len() > longestText {
			head += fmt.Sprintf("\n[cut here; the resource %s%s has all %d bytes]", runURI, url.PathEscape(report.ID), text.Len())
		}
		return head
	}
	if report.Result != nil {
		run.Result = new(cut(*report.Result))
	}
	for _, waiting := range report.Waiting {
		waiting.Diff = ""
		run.Waiting = append(run.Waiting, briefWaiting{waiting, cut(waiting.Show)})
	}
	return run, failed
}
