package cli

import (
	"github.com/spf13/cobra"
)

func (c *CLI) cleanCommand() *cobra.Command {
	var dryRun bool
	olderThan := age{30 * day, "30d"}
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Remove old runs and their worktrees",
		Long: `Remove runs that ended long ago, with their worktrees, snapshots and agents'
conversations. A run that is live or parked, or whose worktree has uncommitted
or unmerged work, is kept and listed. Ignored files that a run made, and that
go with it, are named: look first with --dry-run. Old comparisons go too.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cleaned, err := c.app.Clean(cmd.Context(), olderThan.Duration, dryRun)
			if err != nil {
				if cleaned != nil && !c.json { // what has gone already must still be named
					c.out.Cleaned(cleaned)
				}
				return err
			}
			return c.print(cleaned, func() { c.out.Cleaned(cleaned) })
		},
	}
	cmd.Flags().Var(&olderThan, "older-than", "only runs last heard of more than `AGE` ago, such as 7d or 12h")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "say what would be removed, and remove nothing")
	return cmd
}
