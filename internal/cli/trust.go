package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"rein/internal/cli/view"
	"rein/internal/run"
)

func (c *CLI) trustCommand() *cobra.Command {
	var t run.Trust
	cmd := &cobra.Command{
		Use:   "trust [FLOW...]",
		Short: "List what this project's files ask for, and allow it",
		Long: "List whatever in this project's files would run a program outside the sandbox, widen it, or send a key or\n" +
			"code to another address, and allow it as it is now. Give FLOW for one that `rein list` does not show.\n" +
			"REIN_TRUST=1 allows everything for one command, and stores nothing.",
		Example:           "  rein trust --dry-run\n  rein trust",
		Args:              cobra.ArbitraryArgs,
		ValidArgsFunction: c.completing(c.flowNames),
		RunE: func(_ *cobra.Command, args []string) error {
			if t.Flows = args; t.DryRun && t.Revoke {
				return errors.New("--dry-run changes nothing and --revoke does; keep one")
			}
			list, err := c.app.Runs.Trust(t)
			if err != nil {
				return err
			}
			return c.print(list, func() { c.out.Trusted(list, c.app.Runs) })
		},
	}
	cmd.Flags().StringVar(&t.Workdir, "workdir", "", "include the project in `DIR`")
	cmd.Flags().BoolVar(&t.DryRun, "dry-run", false, "only list it")
	cmd.Flags().BoolVar(&t.Revoke, "revoke", false, "take back all that this project was allowed")
	return cmd
}

// askForTrust has a command, and those under it, ask a person at a terminal for the trust that it
// lacks, and start over on a yes. A command that lacks trust has done nothing yet.
func (c *CLI) askForTrust(command *cobra.Command) {
	for _, inner := range command.Commands() {
		c.askForTrust(inner)
	}
	try := command.RunE
	if try == nil {
		return
	}
	command.RunE = func(cmd *cobra.Command, args []string) error {
		for {
			err := try(cmd, args)
			invalid, is := errors.AsType[*run.Invalid](err)
			if !is || !invalid.OnlyUntrusted() || c.json || c.app.Runs.RefuseAgents() != nil {
				return err
			}
			if !c.log.AskTrust(cmd.Context(), view.NewKeyboard(c.Stdin), invalid.Untrusted, c.app.Runs) {
				return err
			}
			if err := c.app.Runs.Grant(invalid.Untrusted); err != nil {
				return err
			}
		}
	}
}
