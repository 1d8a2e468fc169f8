package cli

import "github.com/spf13/cobra"

func (c *CLI) convertCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "convert FLOW DIR",
		Short: "Write a flow of another format as a flow folder",
		Long: `Write an ArmaFlow, workflow.json or phase file as the new flow folder DIR, with
its sub-flows beside it. What flow.yaml cannot spell is refused by name, and
then nothing is written. Nothing is overwritten.`,
		RunE: func(_ *cobra.Command, args []string) error {
			converted, err := c.app.Flows.Convert(args[0], args[1])
			if err != nil {
				return err
			}
			return c.print(converted, func() {
				c.log.Problems(converted.Problems, c.app.Runs.Finder().Source)
				for _, file := range converted.Files {
					c.out.Line("Wrote %s", file)
				}
			})
		},
	}
}
