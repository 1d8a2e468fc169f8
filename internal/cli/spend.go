package cli

import (
	"github.com/spf13/cobra"
)

func (c *CLI) spendCommand() *cobra.Command {
	var days int
	cmd := &cobra.Command{
		Use:   "spend",
		Short: "Show the bill by flow, model and day",
		Long: `Show the bill by flow, model and day. Rehearsals are listed apart from the total,
and runs that were cleaned away still count. In any cost, ~ marks an estimate, and
* a model with no price.`,
		RunE: func(*cobra.Command, []string) error {
			spending, err := c.app.Runs.Spending(days)
			if err != nil {
				return err
			}
			if spending.Stale != "" {
				c.log.Line("Runs on Temporal may be missing: %s", spending.Stale)
			}
			return c.print(spending, func() { c.out.Spending(spending, days) })
		},
	}
	cmd.Flags().IntVar(&days, "days", 30, "cover the last `N` days, today included")
	return cmd
}
