package cli

import (
	"context"

	"github.com/spf13/cobra"

	"rein/internal/team"
)

func (c *CLI) bindCommand() *cobra.Command {
	var agentID string
	var route team.Route
	cmd := c.writing("bind", "Route chats to an agent, for the host that delivers them", func(ctx context.Context, w *team.Workspace, _ []string) (outcome, error) {
		return w.Bind(ctx, agentID, route)
	})
	requiredFlag(cmd, &agentID, "agent-id", "the agent's `ID`")
	return routeFlags(cmd, &route)
}

func (c *CLI) unbindCommand() *cobra.Command {
	var agentID string
	var route team.Route
	cmd := c.writing("unbind", "Remove the bindings with exactly this match", func(ctx context.Context, w *team.Workspace, _ []string) (outcome, error) {
		return w.Unbind(ctx, agentID, route)
	})
	cmd.Flags().StringVar(&agentID, "agent-id", "", "only those of the agent `ID`")
	return routeFlags(cmd, &route)
}

func (c *CLI) bindingsCommand() *cobra.Command {
	return c.reading("bindings", "List the bindings", func(w *team.Workspace, _ []string) error { return c.emit(w.Bindings(), nil) })
}

func routeFlags(cmd *cobra.Command, route *team.Route) *cobra.Command {
	flags := cmd.Flags()
	flags.StringVar(&route.Channel, "channel", "", "the chat service's `NAME`, such as telegram")
	flags.StringVar(&route.AccountID, "account-id", "", "the account's `ID`")
	flags.StringVar(&route.PeerKind, "peer-kind", "", "the `KIND` of one chat: dm, group or channel")
	flags.StringVar(&route.PeerID, "peer-id", "", "that chat's `ID`")
	flags.StringVar(&route.GuildID, "guild-id", "", "a Discord server's `ID`")
	flags.StringVar(&route.TeamID, "team-id", "", "a Slack team's `ID`")
	flags.StringVar(&route.Match, "match", "", "the whole match as `JSON5`, in place of the flags above")
	return cmd
}
