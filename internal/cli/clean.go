package cli

import (
	"github.com/spf13/cobra"

	"rein/internal/run/clean"
)

func (c *CLI) cleanCommand() *cobra.Command {
	var o clean.Options
	olderThan := age{30 * day, "30d"}
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Remove old runs and their worktrees",
		Long: `Remove runs that ended long ago, with their worktrees, snapshots and agents'
conversations. A run that is live or parked, or whose worktree has uncommitted
or unmerged work, is kept and listed. So is one that has the only copy of ignored
files that it made. Old comparisons go too.
A fleet's store loses the runs that nothing can resume any more.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.OlderThan = olderThan.Duration
			cleaned, err := c.app.Clean(cmd.Context(), o)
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
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "say what would be removed, and remove nothing")
	cmd.Flags().BoolVar(&o.Ignored, "ignored", false, "also remove runs that have the only copy of ignored files, and name those")
	return cmd
}
