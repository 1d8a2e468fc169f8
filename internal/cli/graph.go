package cli

import "github.com/spf13/cobra"

func (c *CLI) graphCommand() *cobra.Command {
	var language, catalog string
	cmd := &cobra.Command{
		Use:   "graph FLOW",
		Short: "Draw a flow as Mermaid or Graphviz text",
		Long: `Draw a flow of any format as Mermaid or Graphviz text. One with errors is drawn as
far as it can be read, and the exit code is then 1.`,
		Example:           "  rein graph fix-with-test --format dot | dot -Tsvg > flow.svg",
		ValidArgsFunction: c.completing(c.flowNames),
		RunE: func(_ *cobra.Command, args []string) error {
			graph, err := c.app.Flows.Graph(args[0], language, catalog)
			if err != nil {
				return err
			}
			c.log.Problems(graph.Problems, c.app.Runs.Finder().Source)
			return c.judge(!graph.Problems.HasErrors(), graph, func() { c.out.Text(graph.Text) })
		},
	}
	cmd.Flags().StringVar(&language, "format", "mermaid", "write `FORMAT`: mermaid or dot")
	catalogFlag(cmd, &catalog)
	completeFlag(cmd, "format", oneOf("mermaid", "dot"))
	return cmd
}
