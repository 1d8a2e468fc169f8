package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

func (c *CLI) spendCommand() *cobra.Command {
	const century = 36500
	var days int
	cmd := &cobra.Command{
		Use:   "spend",
		Short: "Show the bill by flow, model and day",
		RunE: func(*cobra.Command, []string) error {
			if days < 1 {
				return errors.New("--days must be at least 1, which is today")
			}
			spending, err := c.app.Spending(min(days, century))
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
