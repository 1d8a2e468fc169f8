package cli

import (
	"context"
	"errors"
	"strings"

	"rein/internal/run"
	"rein/internal/team/teamrun"

	"github.com/spf13/cobra"

	"rein/internal/cli/view"
	"rein/internal/team"
	"rein/internal/team/change"
	"rein/internal/team/recipe"
)

const recipesHelp = `Turn a recipe into an agent, or into a team with a ticket board:

  rein recipes scaffold-team development-team --team-id shop --apply-config
  rein recipes dispatch --team-id shop --request "Add a basket" --yes

Results are JSON. Whatever writes takes --dry-run, and does all of its work or none.
Exit code 2 means that a skill is missing, or that a command needed a yes.`

func (c *CLI) recipesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "recipes", Short: "Make agents and teams from recipes, and keep their tickets", Long: recipesHelp, Args: noSuchCommand,
		RunE: commandMissing,
	}
	addGroup(cmd, "Recipes", c.recipeListCommand(), c.recipeShowCommand(), c.recipeStatusCommand(), c.installCommand(), c.installSkillCommand())
	addGroup(cmd, "Agents and teams",
		c.scaffoldCommand(), c.scaffoldTeamCommand(), c.addRoleCommand(),
		c.migrateTeamCommand(), c.removeTeamCommand(), c.cleanupWorkspacesCommand(), c.restoreCommand(), c.kitchenManifestCommand(),
	)
	addGroup(cmd, "Tickets",
		c.ticketsCommand(), c.dispatchCommand(), c.assignCommand(), c.takeCommand(), c.handoffCommand(), c.moveTicketCommand(), c.completeTicketCommand(),
	)
	addGroup(cmd, "Workflows", c.workflowsCommand())
	addGroup(cmd, "Bindings", c.bindCommand(), c.unbindCommand(), c.bindingsCommand())
	return cmd
}

// reading is a command that looks at the workspace.
func (c *CLI) reading(use, short string, run func(w *team.Workspace, args []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, RunE: func(_ *cobra.Command, args []string) error {
		w, err := c.app.Teams.Open(teamrun.Options{})
		if err != nil {
			return err
		}
		return recipeError(run(w, args))
	}}
}

// outcome is the result of a change to the workspace.
type outcome interface{ Steps() []change.Step }

type operation func(ctx context.Context, w *team.Workspace, args []string) (outcome, error)

// writing is a command that changes the workspace.
func (c *CLI) writing(use, short string, run operation) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, RunE: func(cmd *cobra.Command, args []string) error {
		return c.emit(c.perform(cmd.Context(), run, args, isSet(cmd, "dry-run")))
	}}
	cmd.Flags().Bool("dry-run", false, "show what would change, and change nothing")
	return cmd
}

// asking is writing for a command that shows its plan and asks first.
func (c *CLI) asking(use, short string, run operation) *cobra.Command {
	cmd := c.writing(use, short, run)
	cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dryRun := isSet(cmd, "dry-run") || isSet(cmd, "plan")
		if !dryRun && !isSet(cmd, "yes") {
			if err := c.confirm(cmd.Context(), run, args); err != nil {
				return err
			}
		}
		return c.emit(c.perform(cmd.Context(), run, args, dryRun))
	}
	return cmd
}

func isSet(cmd *cobra.Command, flag string) bool {
	set, _ := cmd.Flags().GetBool(flag) // a flag that the command lacks is not set
	return set
}

func (c *CLI) perform(ctx context.Context, run operation, args []string, dryRun bool) (outcome, error) {
	w, err := c.app.Teams.Open(teamrun.Options{DryRun: dryRun, Ask: c.yesOrNo(ctx)})
	if err != nil {
		return nil, err
	}
	result, err := run(ctx, w, args)
	return result, recipeError(err)
}

func (c *CLI) confirm(ctx context.Context, run operation, args []string) error {
	plan, err := c.perform(ctx, run, args, true)
	if err != nil || len(plan.Steps()) == 0 {
		return err
	}
	for _, step := range plan.Steps() {
		c.log.Line("would %s %s", string(step.Action), step.Path)
	}
	switch ask := c.yesOrNo(ctx); {
	case ask == nil:
		return c.unconfirmed(plan, "non-interactive", "there is no terminal to ask at, so nothing was changed; add --yes")
	case !ask("Go ahead?"):
		return c.unconfirmed(plan, "user-declined", "nothing was changed")
	default:
		return nil
	}
}

// unconfirmed is the error of a change that got no yes. Scripts read the plan of a removal even then.
func (c *CLI) unconfirmed(plan outcome, why, message string) error {
	if removal, is := plan.(*team.Removal); is {
		removal.OK, removal.Aborted = false, why
		if err := c.emit(struct {
			*team.Removal
			Error string `json:"error"`
		}{removal, message}, nil); err != nil {
			return err
		}
	}
	return brokenOff{errors.New(message)}
}

// questioner is nil when nobody can be asked.
func (c *CLI) questioner(ctx context.Context) func(question string) string {
	keyboard := view.NewKeyboard(c.Stdin)
	if !keyboard.Attended() {
		return nil
	}
	return func(question string) string {
		return keyboard.Question(c.log, question, func() bool { return ctx.Err() == nil })
	}
}

func (c *CLI) yesOrNo(ctx context.Context) func(question string) bool {
	ask := c.questioner(ctx)
	if ask == nil {
		return nil
	}
	return func(question string) bool {
		answer := strings.ToLower(ask(question + " [y/N]"))
		return answer == "y" || answer == "yes"
	}
}

// emit answers in JSON, with or without --json.
func (c *CLI) emit(value any, err error) error {
	if err != nil {
		return err
	}
	c.emitted = true
	return c.out.JSON(value)
}

func recipeError(err error) error {
	if broken, ok := errors.AsType[recipe.Broken](err); ok {
		return &run.Invalid{Problems: broken.Problems, Source: func(string) string { return broken.Text }}
	}
	if _, ok := errors.AsType[*team.MissingSkills](err); ok {
		return brokenOff{err}
	}
	return err
}

func requiredFlag(cmd *cobra.Command, value *string, name, usage string) {
	cmd.Flags().StringVar(value, name, "", usage)
	_ = cmd.MarkFlagRequired(name) // it fails only for a flag that the command lacks
}

func teamFlag(cmd *cobra.Command, id *string) *cobra.Command {
	cmd.Flags().StringVarP(id, "team-id", "t", "", "the team's `ID`")
	_ = cmd.MarkFlagRequired("team-id") // it fails only for a flag that the command lacks
	return cmd
}
