package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"rein/internal/run"

	"github.com/spf13/cobra"

	"rein/internal/engine"
	"rein/internal/run/record"
)

// workflowRun is a run's report, with the keys that scripts around `recipes workflows` read.
type workflowRun struct {
	OK         bool   `json:"ok"`
	RunID      string `json:"runId"`
	RunLogPath string `json:"runLogPath"`
	DryRun     bool   `json:"dryRun,omitempty"`
	Would      string `json:"would,omitempty"` // what a dry run left undone
	*record.Report
}

func (c *CLI) workflowsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "workflows", Short: "Run, approve and resume a team's workflow.json files", Args: noSuchCommand,
		RunE: commandMissing,
	}
	commands := []*cobra.Command{
		c.workflowsRunCommand(), c.workflowsApproveCommand(), c.workflowsResumeCommand(),
		{Use: "media-drivers", Short: "List the drivers of images, video and audio", RunE: c.printMediaDrivers},
		c.needlessCommand("runner-once", "run-id", "lease-seconds"),
		c.needlessCommand("runner-tick", "concurrency", "lease-seconds"),
		c.needlessCommand("worker-tick", "agent-id", "limit", "worker-id"),
		c.needlessCommand("poll-approvals", "limit"),
		c.needlessCommand("cleanup-queues"),
	}
	for _, command := range commands {
		command.Args = argumentsOfUse
		command.PreRun = func(*cobra.Command, []string) { c.json = true }
	}
	cmd.AddCommand(commands...)
	return cmd
}

func (c *CLI) workflowsRunCommand() *cobra.Command {
	var start run.Start
	var team, file string
	var inputs []string
	var dryRun bool
	cmd := &cobra.Command{
		Use: "run", Short: "Run a workflow until it ends or waits for a person",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if start.Flow, err = c.app.Teams.Workflow(team, file); err != nil {
				return err
			}
			if start.Inputs, err = parseInputs(inputs); err != nil {
				return err
			}
			if start.Named = start.Flow; dryRun {
				return c.plan(start)
			}
			session, err := c.app.Runs.Start(cmd.Context(), start)
			if err != nil {
				return err
			}
			return c.driveWorkflow(cmd.Context(), run.Delivery{Session: session})
		},
	}
	teamFlag(cmd, &team)
	requiredFlag(cmd, &file, "workflow-file", "the `NAME` of a file in its shared-context/workflows")
	cmd.Flags().StringArrayVar(&inputs, "input", nil, "give {{trigger.KEY}} a value, as `KEY=VALUE` (repeatable)")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print the plan, and run nothing")
	c.providerFlags(cmd, &start.Choices)
	maxCostFlag(cmd, &start.MaxCost)
	return cmd
}

// teamRunCommand is a command that takes up one run of a team's workflow, or says what that would do.
func (c *CLI) teamRunCommand(use, short string,
	takeUp func(ctx context.Context, id string) (run.Delivery, error), would func(id string) (string, error),
) *cobra.Command {
	var team, run string
	var dryRun bool
	cmd := &cobra.Command{
		Use: use, Short: short,
		RunE: func(cmd *cobra.Command, _ []string) error {
			id, err := c.app.Teams.RunOf(team, run)
			if err != nil {
				return err
			}
			if dryRun {
				return c.printWould(cmd.Context(), id, would)
			}
			delivery, err := takeUp(cmd.Context(), id)
			if err != nil {
				return err
			}
			return c.driveWorkflow(cmd.Context(), delivery)
		},
	}
	teamFlag(cmd, &team)
	requiredFlag(cmd, &run, "run-id", "the run's `ID`")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "say what would be done, and leave the run as it is")
	return cmd
}

func (c *CLI) printWould(ctx context.Context, id string, would func(id string) (string, error)) error {
	deed, err := would(id)
	if err != nil {
		return err
	}
	shown, err := c.app.Runs.Show(ctx, id)
	if err != nil {
		return err
	}
	return c.print(workflowRun{OK: true, RunID: id, RunLogPath: shown.Dir, DryRun: true, Would: deed, Report: shown.Report}, nil)
}

func (c *CLI) workflowsApproveCommand() *cobra.Command {
	var approved, note string
	yes := func() bool {
		return slices.Contains([]string{"true", "1", "yes"}, strings.ToLower(strings.TrimSpace(approved)))
	}
	decide := func(ctx context.Context, id string) (run.Delivery, error) {
		return c.app.Runs.Decide(ctx, run.Decision{Run: id, Approve: yes(), Note: note})
	}
	would := func(id string) (string, error) { return c.app.Runs.WouldDecide(id, yes()) }
	cmd := c.teamRunCommand("approve", "Approve or reject a waiting run, and carry it on", decide, would)
	requiredFlag(cmd, &approved, "approved", "true, 1 or yes approves, and any other `VALUE` rejects")
	cmd.Flags().StringVar(&note, "note", "", "record `TEXT` with the decision; work that is sent back gets it")
	return cmd
}

func (c *CLI) workflowsResumeCommand() *cobra.Command {
	var resume run.Resume
	carryOn := func(ctx context.Context, id string) (run.Delivery, error) {
		resume.Run = id
		session, err := c.app.Runs.Resume(ctx, resume)
		if _, finished := errors.AsType[*run.Finished](err); finished {
			err = nil
		}
		return run.Delivery{ID: id, Session: session}, err
	}
	would := func(id string) (string, error) { return c.app.Runs.WouldResume(id) }
	cmd := c.teamRunCommand("resume", "Carry on a run that has stopped", carryOn, would)
	maxCostFlag(cmd, &resume.MaxCost)
	return cmd
}

// driveWorkflow takes waiting for a person as success, as the scripts that call these commands do.
func (c *CLI) driveWorkflow(ctx context.Context, delivery run.Delivery) error {
	report, err := c.reportAfter(ctx, delivery)
	if err != nil {
		return err
	}
	ok := slices.Contains([]engine.RunStatus{engine.RunOK, engine.RunParked, engine.RunRunning}, report.Status)
	if err := c.print(workflowRun{OK: ok, RunID: report.ID, RunLogPath: report.Dir, Report: report}, nil); err != nil || ok {
		return err
	}
	return stopped{report}
}

func (c *CLI) reportAfter(ctx context.Context, delivery run.Delivery) (*record.Report, error) {
	if delivery.Session == nil {
		shown, err := c.app.Runs.Show(ctx, delivery.ID)
		if err != nil {
			return nil, err
		}
		return shown.Report, nil
	}
	outcome, err := c.follow(ctx, delivery.Session)
	if err != nil {
		return nil, err
	}
	return outcome.Report, nil
}

func (c *CLI) printMediaDrivers(*cobra.Command, []string) error {
	list, err := c.app.Doctor.Media()
	if err != nil {
		return err
	}
	return c.print(list.Drivers, nil)
}

// needlessCommand lets a timer that polls a queue go on succeeding until it is removed.
func (c *CLI) needlessCommand(name string, flags ...string) *cobra.Command {
	const note = "no polling is needed: run and approve carry a workflow on by themselves, and `rein schedule` starts its cron triggers"
	cmd := &cobra.Command{
		Use: name, Short: "Do nothing: rein needs no polling",
		RunE: func(*cobra.Command, []string) error { return c.print(map[string]any{"ok": true, "note": note}, nil) },
	}
	for _, flag := range flags {
		cmd.Flags().String(flag, "", "has no effect")
	}
	cmd.Flags().StringP("team-id", "t", "", "has no effect")
	return cmd
}
