package cli

import (
	"github.com/spf13/cobra"

	"rein/internal/flow"
)

func (c *CLI) catalogCommand() *cobra.Command {
	var schema bool
	cmd := &cobra.Command{
		Use:   "catalog",
		Short: "Print every step kind, key and gate of flow.yaml",
		RunE: func(*cobra.Command, []string) error {
			if schema {
				return c.out.JSON(flow.JSONSchema())
			}
			return c.print(flow.Language(), func() { c.out.Text(flow.Language().Reference()) })
		},
	}
	cmd.Flags().BoolVar(&schema, "schema", false, "print the JSON Schema of flow.yaml, for an editor")
	return cmd
}
