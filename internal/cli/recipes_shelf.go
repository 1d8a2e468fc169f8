package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"rein/internal/team"
)

func (c *CLI) recipeListCommand() *cobra.Command {
	return c.reading("list", "List the built-in recipes and the workspace's", func(w *team.Workspace, _ []string) error {
		return c.emit(w.List())
	})
}

func (c *CLI) recipeShowCommand() *cobra.Command {
	return c.reading("show RECIPE", "Print a recipe's file", func(w *team.Workspace, args []string) error {
		shelf, err := w.Recipes()
		if err != nil {
			return err
		}
		r, err := shelf.Find(args[0])
		if err != nil {
			return err
		}
		c.log.Problems(r.Problems, func(string) string { return r.Text })
		return c.printText("text", r.Text)
	})
}

func (c *CLI) recipeStatusCommand() *cobra.Command {
	return c.reading("status [RECIPE]", "Say which required skills are missing", func(w *team.Workspace, args []string) error {
		return c.emit(w.Status(strings.Join(args, "")))
	})
}

func (c *CLI) installCommand() *cobra.Command {
	var registry string
	var overwrite bool
	cmd := c.writing("install SLUG", "Download a recipe from a registry, check it and save it", func(ctx context.Context, w *team.Workspace, args []string) (outcome, error) {
		return w.Install(ctx, args[0], registry, overwrite)
	})
	cmd.Aliases = []string{"install-recipe"}
	cmd.Flags().StringVar(&registry, "registry-base", "", "the registry's `URL` (default: $REIN_RECIPE_REGISTRY)")
	cmd.Flags().BoolVar(&overwrite, "overwrite", false, "replace a file of the same name")
	return cmd
}

func (c *CLI) installSkillCommand() *cobra.Command {
	var agentID, teamID string
	var overwrite bool
	cmd := c.asking("install-skill SOURCE", "Install a skill from a folder or a git URL, or check those of a name or a recipe",
		func(ctx context.Context, w *team.Workspace, args []string) (outcome, error) {
			return w.InstallSkill(ctx, team.SkillRequest{Source: args[0], OwnerID: cmp.Or(agentID, teamID), Overwrite: overwrite, Environ: c.Environ})
		})
	cmd.Flags().Bool("global", false, "for every agent (the default)")
	cmd.Flags().StringVar(&agentID, "agent-id", "", "for the agent `ID` alone")
	cmd.Flags().StringVar(&teamID, "team-id", "", "for the team `ID` alone")
	cmd.Flags().BoolVar(&overwrite, "overwrite", false, "replace a skill of the same name")
	cmd.MarkFlagsMutuallyExclusive("global", "agent-id", "team-id")
	return cmd
}
