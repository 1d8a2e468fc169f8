package cli

import (
	"github.com/spf13/cobra"

	"rein/internal/app/flows"
)

func (c *CLI) checkCommand() *cobra.Command {
	var check flows.Check
	cmd := &cobra.Command{
		Use:               "check FLOW...",
		Short:             "Find what is wrong with flows, at no cost",
		Long:              "Report every problem of the flows in one pass. An error gives exit code 1; a warning does not.",
		ValidArgsFunction: c.completing(c.flowNames),
		RunE: func(_ *cobra.Command, args []string) error {
			check.Flows = args
			report, err := c.app.Flows.Check(check)
			if err != nil {
				return err
			}
			return c.judge(report.OK, report, func() { c.out.Checked(report, c.app.Runs.Finder().Source) })
		},
	}
	c.choiceFlags(cmd, &check.Choices)
	cmd.Flags().BoolVar(&check.Strict, "strict", false, ".flw: hold every dialect to the checklist as it is written")
	catalogFlag(cmd, &check.Catalog)
	return cmd
}

func catalogFlag(cmd *cobra.Command, file *string) {
	cmd.Flags().StringVar(file, "catalog", "", ".flw: take the node types from `FILE`, a flow_catalog.json")
}
