package cli

import (
	"errors"

	"rein/internal/engine"
	"rein/internal/journal"
	"rein/internal/run"

	"github.com/spf13/cobra"
)

func (c *CLI) resumeCommand() *cobra.Command {
	var resume run.Resume
	cmd := &cobra.Command{
		Use:   "resume [RUN]",
		Short: "Carry on a run that has stopped",
		Long: `Carry on a run under the same id, repeating only what was in flight. With no RUN,
take the newest that can be resumed, or with --failed the newest that has a failed
job. An edit to a file in the run's outputs/ folder is what that step now passes
on. A new --max-cost includes what is already spent.`,
		ValidArgsFunction: c.completing(c.unfinishedRuns),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if resume.Run, err = c.runToResume(args, resume.Failed); err != nil {
				return err
			}
			session, err := c.app.Runs.Resume(cmd.Context(), resume)
			return c.driveIfDue(cmd.Context(), session, err)
		},
	}
	flags := cmd.Flags()
	maxCostFlag(cmd, &resume.MaxCost)
	flags.StringVar(&resume.From, "from", "", "go back to `STEP`, and put back the files that it first saw")
	flags.BoolVar(&resume.Failed, "failed", false, "try the failed jobs again, and then the steps after them")
	flags.BoolVar(&resume.Reload, "reload", false, "adopt the flow as it is now; unchanged steps are kept")
	flags.StringVar(&resume.Accept, "accept", "", "take `STEP` as done by hand")
	flags.StringVar(&resume.TextFile, "text", "", "the accepted step passes on the text of `FILE`")
	missingFilesFlags(cmd, &resume)
	completeFlag(cmd, "from", c.completing(c.stepPaths))
	completeFlag(cmd, "accept", c.completing(c.stepPaths))
	return cmd
}

func missingFilesFlags(cmd *cobra.Command, resume *run.Resume) {
	flags := cmd.Flags()
	flags.BoolVar(&resume.RestoreFiles, "restore-files", false, "put back finished steps' work that is gone from the work folder")
	flags.BoolVar(&resume.KeepFiles, "keep-files", false, "go on without finished steps' work that is gone")
	cmd.MarkFlagsMutuallyExclusive("restore-files", "keep-files")
}

func (c *CLI) runToResume(args []string, failedJobs bool) (string, error) {
	if len(args) > 0 {
		return args[0], nil
	}
	if failedJobs {
		return c.newestWithFailedJobs()
	}
	runs, err := c.app.Runs.Unfinished()
	if err != nil {
		return "", err
	}
	if len(runs) == 0 {
		return "", errors.New("no run is waiting to be resumed; `rein runs` lists them all")
	}
	return runs[0].ID, nil
}

func (c *CLI) newestWithFailedJobs() (string, error) {
	history, err := c.app.Runs.History(journal.Filter{Failed: true})
	if err != nil {
		return "", err
	}
	for _, run := range history.Runs {
		if run.Jobs.Failed > 0 && run.Status != engine.RunRunning {
			return run.ID, nil
		}
	}
	return "", errors.New("no run that has stopped has a failed job; `rein runs` lists them all")
}
