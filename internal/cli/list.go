package cli

import "github.com/spf13/cobra"

func (c *CLI) listCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the project's flows and the library's",
		RunE: func(*cobra.Command, []string) error {
			flows, err := c.app.Flows.List()
			if err != nil {
				return err
			}
			return c.print(map[string]any{"flows": flows}, func() { c.out.Flows(flows) })
		},
	}
}
