package cli

import "github.com/spf13/cobra"

func (c *CLI) undoCommand() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "undo RUN",
		Short: "Take a run's changes out of the work folder",
		Long: `Take a run's changes out of the work folder, and keep your own. No model is
called. The files are first saved in the run's folder. One whose same lines have
been changed again is left as it is, and the exit code is then 1.`,
		ValidArgsFunction: c.completing(c.runIDs),
		RunE: func(cmd *cobra.Command, args []string) error {
			undone, err := c.app.Runs.Undo(cmd.Context(), args[0], dryRun)
			if err != nil {
				return err
			}
			return c.judge(undone.Whole(), undone, func() { c.out.Undone(undone) })
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "say what would change, and change nothing")
	return cmd
}
