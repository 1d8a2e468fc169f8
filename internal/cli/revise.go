package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"rein/internal/run"
)

func (c *CLI) reviseCommand() *cobra.Command {
	var revise run.Revise
	var noteFile string
	cmd := &cobra.Command{
		Use:   "revise RUN",
		Short: "Send a run's work back with feedback",
		Long: `Send a run's work back to its agents with a note. It goes through its gates and
review again, under the same cap, onto the same branch and pull request.`,
		Example:           `  rein revise last --note "Handle strings too"`,
		ValidArgsFunction: c.completing(c.runIDs),
		RunE: func(cmd *cobra.Command, args []string) error {
			if revise.Run = args[0]; noteFile != "" {
				file, err := c.readFile(noteFile)
				if err != nil {
					return fmt.Errorf("--note-file: %w", err)
				}
				revise.Note = file.Text
			}
			session, err := c.app.Runs.Revise(cmd.Context(), revise)
			return c.driveIfDue(cmd.Context(), session, err)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&revise.Note, "note", "", "what is to change, as `TEXT`")
	flags.StringVar(&noteFile, "note-file", "", "read the note from `FILE`, or from stdin if that is -")
	flags.StringVar(&revise.Job, "job", "", "revise only `JOB`, by its path, its index or its text")
	completeFlag(cmd, "job", c.completing(c.jobPaths))
	cmd.MarkFlagsOneRequired("note", "note-file")
	cmd.MarkFlagsMutuallyExclusive("note", "note-file")
	maxCostFlag(cmd, &revise.MaxCost)
	missingFilesFlags(cmd, &revise.Resume)
	return cmd
}
