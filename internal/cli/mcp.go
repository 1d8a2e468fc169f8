package cli

import (
	"log"

	"github.com/spf13/cobra"

	"rein/internal/mcp"
)

func (c *CLI) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve MCP on stdio, so that an agent can start flows and read runs",
		Long: `Serve MCP on stdio. An agent can list, check and start flows, and read runs. It
cannot approve, reject, resume, signal, or raise a flow's cap.

Runs go on in this process. When it ends they are interrupted, and can be resumed.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c.json = false // stdout is the protocol's alone, even after an error
			server := &mcp.Server{App: c.app, Version: c.version(), Log: log.New(c.Stderr, "rein: ", 0)}
			return server.Serve(cmd.Context(), c.Stdin, c.Stdout)
		},
	}
}
