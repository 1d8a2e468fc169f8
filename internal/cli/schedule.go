package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"rein/internal/run"
	"rein/internal/schedule/schedulerun"

	"github.com/spf13/cobra"

	"rein/internal/engine"
	"rein/internal/schedule"
)

func (c *CLI) scheduling() *schedulerun.Service { return c.app.Jobs(schedule.SystemClock{}) }

func (c *CLI) scheduleCommand() *cobra.Command {
	list := func(*cobra.Command, []string) error { return c.printSchedule(c.scheduling().List()) }
	cmd := &cobra.Command{
		Use:   "schedule",
		Short: "List, enable and run timed jobs",
		Long: `List timed jobs: those of recipes, and flows that have a cron line. A job runs once a
person has enabled it, while "rein serve" or "rein schedule run" is up.

JOB is a job's id, a flow, or a team or an agent for all of its jobs.`,
		Args: noSuchCommand,
		RunE: list,
	}
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List the jobs, with their next times and last runs", Args: argumentsOfUse, RunE: list},
		c.scheduleEnableCommand(),
		c.jobsCommand("disable", "Stop jobs from starting; a run that has begun goes on", func(ctx context.Context, s *schedulerun.Service, jobs []string) error {
			return c.printSchedule(s.Disable(ctx, jobs))
		}),
		c.scheduleRunCommand(),
	)
	return cmd
}

// jobsCommand is a command that changes the jobs that it is given.
func (c *CLI) jobsCommand(name, short string, change func(context.Context, *schedulerun.Service, []string) error) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use: name + " JOB...", Short: short, Args: argumentsOfUse,
		RunE: func(cmd *cobra.Command, jobs []string) error {
			s := c.scheduling()
			s.DryRun = dryRun
			err := change(cmd.Context(), s, jobs)
			if err == nil && dryRun {
				c.log.Line("This was a dry run, so nothing was changed.")
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the jobs as they would be, and change nothing")
	return cmd
}

func (c *CLI) printSchedule(list *schedulerun.Schedule, err error) error {
	if err != nil {
		return err
	}
	return c.print(list, func() { c.out.Schedule(list) })
}

func (c *CLI) scheduleEnableCommand() *cobra.Command {
	var how run.Start
	var inputs []string
	cmd := c.jobsCommand("enable", "Let jobs run at their times, with these flags", func(ctx context.Context, s *schedulerun.Service, jobs []string) (err error) {
		if how.Inputs, err = parseInputs(inputs); err != nil {
			return err
		}
		if err = c.printSchedule(s.Enable(ctx, jobs, how)); err == nil && !s.DryRun {
			c.log.Line("Jobs start while `rein serve` or `rein schedule run` is up.")
		}
		return err
	})
	cmd.Flags().Func("task", "give every run the task `TEXT`", func(text string) error { how.Task = &text; return nil })
	cmd.Flags().StringArrayVar(&inputs, "input", nil, "give every run an input, as `NAME=VALUE` (repeatable)")
	c.choiceFlags(cmd, &how.Choices)
	maxCostFlag(cmd, &how.MaxCost)
	return cmd
}

func (c *CLI) scheduleRunCommand() *cobra.Command {
	var once bool
	cmd := &cobra.Command{
		Use: "run", Short: "Start the enabled jobs at their times, until interrupted", Args: argumentsOfUse,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.runScheduler(cmd.Context(), once) },
	}
	cmd.Flags().BoolVar(&once, "once", false, "start what is due, wait for it and exit, as system cron needs")
	return cmd
}

func (c *CLI) runScheduler(ctx context.Context, once bool) error {
	tally := &slotTally{cli: c, keep: once || c.json, slots: []schedule.Slot{}}
	scheduler, err := c.scheduling().Scheduler(schedulerun.News{Closed: tally.closed, Stopped: tally.stopped, Failed: tally.failed})
	if err != nil {
		return err
	}
	if err := scheduler.Fire(ctx); err != nil {
		return err
	}
	if !once {
		c.log.Line("Starting the enabled jobs at their times. Ctrl-C stops; runs in flight can then be resumed.")
		scheduler.Serve(ctx)
	}
	scheduler.Wait()
	if err := c.print(map[string]any{"slots": tally.slots}, func() {}); err != nil || !once || !tally.trouble {
		return err
	}
	return brokenOff{errors.New("a job did not start, or its run did not end well; `rein schedule` shows which")}
}

// scheduleBeside runs a scheduler until the function that it returns is called.
func (c *CLI) scheduleBeside(ctx context.Context) (stop func()) {
	scheduler, err := c.scheduling().Scheduler(schedulerun.News{Closed: c.log.Slot, Stopped: c.stoppedInBackground, Failed: c.log.Error})
	if err != nil {
		c.log.Line("This server starts no timed job: %s", err)
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serving.Go(func() { scheduler.Serve(ctx) })
	return func() {
		cancel()
		serving.Wait()
	}
}

// slotTally logs what a scheduler does, and remembers it for the answer.
type slotTally struct {
	cli  *CLI
	keep bool

	mu      sync.Mutex
	slots   []schedule.Slot
	trouble bool
}

func (t *slotTally) closed(slot schedule.Slot) {
	t.cli.log.Slot(slot)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.trouble = t.trouble || slot.Skipped == schedule.NotStarted; t.keep {
		t.slots = append(t.slots, slot)
	}
}

func (t *slotTally) stopped(run string, outcome *run.Outcome, err error) {
	t.cli.stoppedInBackground(run, outcome, err)
	var status engine.RunStatus
	if err == nil {
		status = outcome.Status
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.trouble = t.trouble || status != engine.RunOK && status != engine.RunParked
	if i := slices.IndexFunc(t.slots, func(slot schedule.Slot) bool { return slot.Run == run }); i >= 0 {
		t.slots[i].Status = string(cmp.Or(status, engine.RunInterrupted))
	}
}

func (t *slotTally) failed(err error) {
	t.cli.log.Error(err)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.trouble = true
}
