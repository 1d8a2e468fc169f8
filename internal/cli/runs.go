package cli

import (
	"errors"
	"strings"

	"rein/internal/run"

	"github.com/spf13/cobra"

	"rein/internal/journal"
)

func (c *CLI) runsCommand() *cobra.Command {
	var (
		filter   journal.Filter
		statuses []string
	)
	cmd := &cobra.Command{
		Use:   "runs",
		Short: "List runs, newest first, and sum up the last week",
		RunE: func(*cobra.Command, []string) (err error) {
			if filter.Limit < 0 {
				return errors.New("--limit cannot be negative; 0 lists every run")
			}
			if filter.Statuses, err = run.ParseStatuses(statuses); err != nil {
				return err
			}
			history, err := c.app.Runs.History(filter)
			if err != nil {
				return err
			}
			if history.Stale != "" {
				c.log.Line("Runs on Temporal may be out of date: %s", history.Stale)
			}
			if history.Lost != "" {
				c.log.Line("Runs are missing, since %s", history.Lost)
			}
			return c.print(history, func() { c.out.History(history) })
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&filter.Flow, "flow", "", "only runs of the flow `NAME`")
	flags.StringSliceVar(&statuses, "status", nil, "only runs with `STATUS`: "+strings.Join(run.Statuses, ", "))
	flags.BoolVar(&filter.Failed, "failed", false,
		"only runs that failed, went over budget, were interrupted or have a failed job")
	flags.IntVar(&filter.Limit, "limit", 20, "list at most `N` runs; 0 lists all")
	completeFlag(cmd, "flow", c.completing(c.flowNames))
	completeFlag(cmd, "status", oneOf(run.Statuses...))
	return cmd
}
