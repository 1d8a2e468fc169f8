package cli

import (
	"github.com/spf13/cobra"

	"rein/internal/run/summary"
)

func (c *CLI) reportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "report RUN",
		Short: "Sum up what a run changed and what proves it, as Markdown",
		Long: `Sum up a run as Markdown: what was asked, what changed, what the tests and the
reviews showed, what is left undone, and the cost. The facts come from the
record, and what a model said is quoted as such.`,
		ValidArgsFunction: c.byPosition(c.runIDs),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := c.app.Runs.Summary(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			report := struct {
				*summary.Summary
				Markdown string `json:"markdown"`
			}{s, s.Markdown()}
			return c.print(report, func() { c.out.Text(report.Markdown) })
		},
	}
}
