package cli

import "github.com/spf13/cobra"

func (c *CLI) newCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "new NAME",
		Short:             "Start a flow of your own",
		Long:              "Write a small flow to start from in ./flows/NAME, or under --flows. Nothing is overwritten.",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(_ *cobra.Command, args []string) error {
			created, err := c.app.NewFlow(args[0])
			if err != nil {
				return err
			}
			return c.print(created, func() { c.out.Created(created) })
		},
	}
}
