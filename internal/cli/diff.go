package cli

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"rein/internal/cli/view"
	"rein/internal/run"
	"rein/internal/run/change"
)

func (c *CLI) diffCommand() *cobra.Command {
	var part change.Part
	var stat bool
	cmd := &cobra.Command{
		Use:   "diff RUN [JOB]",
		Short: "Show all that a run changed, or one job's part",
		Long: `Show all that a run changed, or one job's part. JOB is a path such as work[2],
an index, or some of the job's text. On a terminal the diff goes through git's
pager. Anywhere else it is a patch for git apply, with any secrets redacted.`,
		ValidArgsFunction: c.byPosition(c.runIDs, c.jobPaths),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 {
				if part.Job != "" {
					return misuse(cmd, "the job is named twice")
				} else if part.Job = args[1]; part.Job == "" {
					return misuse(cmd, "JOB is empty")
				}
			}
			changed, err := c.app.Runs.Changed(cmd.Context(), args[0], part)
			if err != nil {
				return err
			}
			return c.diff(cmd.Context(), changed, stat)
		},
	}
	cmd.Flags().StringVar(&part.Job, "job", "", "show only the work of `JOB`")
	cmd.Flags().IntVar(&part.Since, "since", 0, "show only what has changed since revision `N` was asked for")
	cmd.Flags().BoolVar(&stat, "stat", false, "list the files, and count their added and removed lines")
	completeFlag(cmd, "job", c.completing(c.jobPaths))
	return cmd
}

func (c *CLI) diff(ctx context.Context, changed *run.Changed, stat bool) error {
	files, err := changed.Files(ctx)
	if err != nil {
		return err
	}
	if c.json {
		answer := struct {
			Run   string        `json:"run"`
			Job   string        `json:"job,omitempty"`
			Files []change.File `json:"files"`
			Notes []string      `json:"notes"`
			Patch *string       `json:"patch,omitempty"`
		}{Run: changed.Run, Job: changed.Job, Files: files, Notes: append([]string{}, changed.Notes...)}
		if !stat {
			var patch strings.Builder
			if err := changed.Patch(ctx, &patch, true); err != nil {
				return err
			}
			answer.Patch = new(patch.String())
		}
		return c.print(answer, nil)
	}
	for _, note := range changed.Notes {
		c.log.Line("%s", note)
	}
	if len(files) == 0 {
		c.log.Line("No files were changed.")
		return nil
	}
	return c.paged(ctx, func(out *view.Printer) error {
		if stat {
			out.Stat(files)
			return nil
		}
		return out.Patch(func(w io.Writer) error { return changed.Patch(ctx, w, !out.IsTerminal()) })
	})
}

func (c *CLI) jobPaths(_ *cobra.Command, args []string) (paths []string) {
	if len(args) == 0 {
		return nil
	}
	jobs, _ := c.app.Runs.Jobs(args[0])
	for _, job := range jobs {
		paths = append(paths, cobra.CompletionWithDesc(job.Path, view.OneLine(job.Name)))
	}
	return paths
}
