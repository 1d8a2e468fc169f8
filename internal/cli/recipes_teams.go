package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"rein/internal/team"
)

func (c *CLI) scaffoldCommand() *cobra.Command {
	var s team.Scaffold
	cmd := c.writing("scaffold RECIPE", "Make an agent from a recipe", func(ctx context.Context, w *team.Workspace, args []string) (outcome, error) {
		s.Recipe = args[0]
		return c.scaffold(ctx, s, w.ScaffoldAgent)
	})
	requiredFlag(cmd, &s.AgentID, "agent-id", "the agent's `ID`")
	cmd.Flags().StringVar(&s.Name, "name", "", "the agent's `NAME` (default: the recipe's)")
	return copyFlags(scaffoldFlags(cmd, &s), &s)
}

func (c *CLI) scaffoldTeamCommand() *cobra.Command {
	var s team.Scaffold
	cmd := c.writing("scaffold-team RECIPE", "Make a team from a recipe", func(ctx context.Context, w *team.Workspace, args []string) (outcome, error) {
		s.Recipe = args[0]
		return c.scaffold(ctx, s, w.ScaffoldTeam)
	})
	cmd.Flags().BoolVar(&s.Heartbeat, "enable-heartbeat", false, "add a regular turn for the lead, or for the roles that ask for one")
	return copyFlags(scaffoldFlags(teamFlag(cmd, &s.TeamID), &s), &s)
}

func (c *CLI) addRoleCommand() *cobra.Command {
	var s team.Scaffold
	cmd := c.writing("add-role", "Add a role to a team, from an agent's recipe", func(ctx context.Context, w *team.Workspace, _ []string) (outcome, error) {
		return c.scaffold(ctx, s, w.AddRole)
	})
	requiredFlag(cmd, &s.Role, "role", "the role's `NAME`")
	requiredFlag(cmd, &s.Recipe, "recipe", "the recipe's `ID`")
	cmd.Flags().StringVar(&s.AgentID, "agent-id", "", "the agent's `ID` (default: TEAM-ROLE)")
	cmd.Flags().BoolVar(&s.NoCron, "no-cron", false, "leave out the recipe's timed jobs")
	return scaffoldFlags(teamFlag(cmd, &s.TeamID), &s)
}

func (c *CLI) scaffold(ctx context.Context, s team.Scaffold,
	do func(context.Context, team.Scaffold) (*team.Made, error),
) (outcome, error) {
	made, err := do(ctx, s)
	if err != nil {
		return nil, err
	}
	if len(made.Problems) > 0 {
		c.log.Problems(made.Problems, nil)
	}
	return s.Answer(made), nil
}

func scaffoldFlags(cmd *cobra.Command, s *team.Scaffold) *cobra.Command {
	cmd.Flags().BoolVar(&s.Overwrite, "overwrite", false, "replace files that exist, except memory and those marked createOnly")
	cmd.Flags().BoolVar(&s.ApplyConfig, "apply-config", false, "enter each agent in openclaw.json")
	return cmd
}

func copyFlags(cmd *cobra.Command, s *team.Scaffold) *cobra.Command {
	cmd.Flags().StringVar(&s.CopyID, "recipe-id", "", "save the recipe's copy as `ID` (default: the agent's or team's)")
	cmd.Flags().BoolVar(&s.OverwriteRecipe, "overwrite-recipe", false, "if that copy exists, replace it")
	cmd.Flags().BoolVar(&s.AutoIncrement, "auto-increment", false, "if that id is taken, use the first free ID-2, ID-3, ...")
	return cmd
}

func (c *CLI) migrateTeamCommand() *cobra.Command {
	var m team.Migration
	var mode string
	cmd := c.writing("migrate-team", "Give a team in the old layout a folder of its own", func(ctx context.Context, w *team.Workspace, _ []string) (outcome, error) {
		if m.Copy = mode == "copy"; !m.Copy && mode != "move" {
			return nil, fmt.Errorf("--mode is move or copy, not %q", mode)
		}
		return w.Migrate(ctx, m)
	})
	cmd.Flags().StringVar(&mode, "mode", "move", "`HOW`: move or copy")
	cmd.Flags().BoolVar(&m.Overwrite, "overwrite", false, "merge with a folder that exists")
	completeFlag(cmd, "mode", oneOf("move", "copy"))
	return teamFlag(cmd, &m.TeamID)
}

func (c *CLI) removeTeamCommand() *cobra.Command {
	var id string
	var ambiguous bool
	cmd := c.asking("remove-team", "Remove a team with its agents, bindings and jobs", func(ctx context.Context, w *team.Workspace, _ []string) (outcome, error) {
		return w.RemoveTeam(ctx, id, ambiguous)
	})
	cmd.Flags().Bool("plan", false, "the same as --dry-run")
	cmd.Flags().BoolVar(&ambiguous, "include-ambiguous", false, "also remove jobs that merely mention the team")
	return teamFlag(cmd, &id)
}

func (c *CLI) cleanupWorkspacesCommand() *cobra.Command {
	var prefixes []string
	var cleanup *team.Cleanup
	run := func(ctx context.Context, w *team.Workspace, _ []string) (_ outcome, err error) {
		cleanup, err = w.CleanUp(ctx, prefixes)
		return cleanup, err
	}
	cmd := c.writing("cleanup-workspaces", "List the folders of throwaway teams, or remove them", run)
	cmd.Flags().BoolP("yes", "y", false, "remove them")
	cmd.Flags().StringArrayVar(&prefixes, "prefix", nil, "ids that start with `TEXT` (default: smoke-, qa-, tmp- and test-)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if _, err := c.perform(cmd.Context(), run, nil, isSet(cmd, "dry-run") || !isSet(cmd, "yes")); err != nil {
			return err
		}
		return c.print(cleanup, func() { c.showCleanup(cleanup) })
	}
	return cmd
}

func (c *CLI) showCleanup(cleanup *team.Cleanup) {
	for _, folder := range cleanup.Candidates {
		c.out.Line("%s", folder.Path)
	}
	switch {
	case len(cleanup.Candidates) == 0:
		c.out.Line("There is nothing to clean up in %s.", cleanup.Root)
	case cleanup.DryRun:
		c.out.Line("Nothing was removed. With --yes, these are.")
	default:
		c.out.Line("Removed. To get them back: rein recipes restore %s", cleanup.Kept)
	}
}

func (c *CLI) restoreCommand() *cobra.Command {
	const use, short = "restore [ID]", `List what was removed or replaced, or put one back (ID may be "last")`
	cmd := c.writing(use, short, func(ctx context.Context, w *team.Workspace, args []string) (outcome, error) {
		return w.Restore(ctx, args[0])
	})
	restore := cmd.RunE
	list := c.reading(use, short, func(w *team.Workspace, _ []string) error { return c.emit(w.Restorable()) }).RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return list(cmd, args)
		}
		return restore(cmd, args)
	}
	return cmd
}

func (c *CLI) kitchenManifestCommand() *cobra.Command {
	var output string
	cmd := c.writing("kitchen-manifest", "Write the summary of teams, agents and recipes that ClawKitchen reads",
		func(ctx context.Context, w *team.Workspace, _ []string) (outcome, error) {
			return c.app.Teams.WriteManifest(ctx, w, output)
		})
	cmd.Flags().StringVar(&output, "output", "", "write it to `FILE` (default: ~/.openclaw/kitchen-manifest.json)")
	return cmd
}
