package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"rein/internal/run"

	"github.com/spf13/cobra"

	"rein/internal/run/record"
	"rein/internal/team/teamrun"
)

func (c *CLI) workflowsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "workflows", Short: "Run, approve and resume a team's workflow.json files", Args: noSuchCommand,
		RunE: commandMissing,
	}
	commands := []*cobra.Command{
		c.workflowsRunCommand(), c.workflowsApproveCommand(), c.workflowsResumeCommand(),
		{Use: "media-drivers", Short: "List the drivers of images, video and audio", RunE: c.printMediaDrivers},
		c.needlessCommand("runner-once", []string{"claimed"}, "run-id", "lease-seconds"),
		c.needlessCommand("runner-tick", []string{"claimed"}, "concurrency", "lease-seconds"),
		c.needlessCommand("worker-tick", nil, "agent-id", "limit", "worker-id"),
		c.needlessCommand("poll-approvals", []string{"polled", "resumed", "skipped"}, "limit"),
		c.needlessCommand("cleanup-queues", []string{"queuesProcessed", "tasksRemoved", "tasksKept"}),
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
			c.warnOfTicket(c.app.Teams.OpenTicket(cmd.Context(), team, start.Flow, session.ID))
			return c.driveWorkflow(cmd.Context(), team, run.Delivery{Session: session}, func(context.Context, *teamrun.Answer) {})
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
	amend func(context.Context, *teamrun.Answer),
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
				return c.printWould(cmd.Context(), team, id, would)
			}
			delivery, err := takeUp(cmd.Context(), id)
			if err != nil {
				return err
			}
			return c.driveWorkflow(cmd.Context(), team, delivery, amend)
		},
	}
	teamFlag(cmd, &team)
	requiredFlag(cmd, &run, "run-id", "the run's `ID`")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "say what would be done, and leave the run as it is")
	return cmd
}

func (c *CLI) printWould(ctx context.Context, team, id string, would func(id string) (string, error)) error {
	deed, err := would(id)
	if err != nil {
		return err
	}
	shown, err := c.app.Runs.Show(ctx, id)
	if err != nil {
		return err
	}
	answer, err := c.app.Teams.Answer(team, shown.Report)
	if err != nil {
		return err
	}
	answer.OK, answer.DryRun, answer.Would = true, true, deed
	return c.print(answer, nil)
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
	cmd := c.teamRunCommand("approve", "Approve or reject a waiting run, and carry it on", decide, would,
		func(ctx context.Context, answer *teamrun.Answer) {
			answer.Decided(yes())
			if err := c.app.Teams.FileApproval(ctx, answer); err != nil {
				c.log.Line("warning: the decision is recorded, but has no approval file: %s", err.Error())
			}
		})
	requiredFlag(cmd, &approved, "approved", "true, 1 or yes approves, and any other `VALUE` rejects")
	cmd.Flags().StringVar(&note, "note", "", "record `TEXT` with the decision; work that is sent back gets it")
	return cmd
}

func (c *CLI) workflowsResumeCommand() *cobra.Command {
	var resume run.Resume
	var finished *run.Finished
	carryOn := func(ctx context.Context, id string) (run.Delivery, error) {
		resume.Run = id
		session, err := c.app.Runs.Resume(ctx, resume)
		if errors.As(err, &finished) {
			err = nil
		}
		return run.Delivery{ID: id, Session: session}, err
	}
	would := func(id string) (string, error) { return c.app.Runs.WouldResume(id) }
	cmd := c.teamRunCommand("resume", "Carry on a run that has stopped", carryOn, would, func(_ context.Context, answer *teamrun.Answer) {
		if finished != nil {
			answer.Message = finished.Error()
		}
	})
	maxCostFlag(cmd, &resume.MaxCost)
	return cmd
}

// driveWorkflow carries a run on, and prints its answer once amend has added what only the command knows.
func (c *CLI) driveWorkflow(ctx context.Context, team string, delivery run.Delivery, amend func(context.Context, *teamrun.Answer)) error {
	report, err := c.reportAfter(ctx, delivery)
	if err != nil {
		return err
	}
	c.warnOfTicket(c.app.Teams.CloseTicket(ctx, team, report))
	answer, err := c.app.Teams.Answer(team, report)
	if err != nil {
		return err
	}
	amend(ctx, answer)
	if err := c.print(answer, nil); err != nil || answer.OK {
		return err
	}
	return stopped{report}
}

// warnOfTicket keeps trouble with the board from stopping a run, or hiding its result.
func (c *CLI) warnOfTicket(err error) {
	if err != nil {
		c.log.Line("warning: the run's ticket is not up to date: %s", err.Error())
	}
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
	return c.print(teamrun.Drivers(list.Drivers), nil)
}

// needlessCommand lets a timer that polls a queue go on succeeding until it is removed. It answers as an empty queue
// would, with each of counts at zero.
func (c *CLI) needlessCommand(name string, counts []string, flags ...string) *cobra.Command {
	const note = "no polling is needed: run and approve carry a workflow on by themselves, and `rein schedule` starts its cron triggers"
	cmd := &cobra.Command{
		Use: name, Short: "Do nothing: rein needs no polling",
		RunE: func(cmd *cobra.Command, _ []string) error {
			answer := map[string]any{"ok": true, "note": note, "message": note, "results": []any{}}
			for _, key := range counts {
				answer[key] = 0
			}
			for key, name := range map[string]string{"teamId": "team-id", "agentId": "agent-id", "workerId": "worker-id"} {
				if flag := cmd.Flags().Lookup(name); flag != nil {
					answer[key] = flag.Value.String()
				}
			}
			return c.print(answer, nil)
		},
	}
	for _, flag := range flags {
		cmd.Flags().String(flag, "", "has no effect")
	}
	cmd.Flags().StringP("team-id", "t", "", "has no effect")
	return cmd
}
