package cli

import "github.com/spf13/cobra"

func (c *CLI) doctorCommand() *cobra.Command {
	var (
		live bool
		only string
	)
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Show what is installed and configured",
		Long: `Show the state folder, git, the sandbox, the settings files, the price table's date,
and each provider with its models, its billing and where its key came from. The
exit code is 1 if something is broken; a provider that is not ready counts only
with --provider. The call of --live goes to the low tier, and is capped at $0.50.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			health, err := c.app.Doctor.Examine(cmd.Context(), only, live)
			if err != nil {
				return err
			}
			return c.judge(health.OK, health, func() { c.out.Health(health, c.app.Runs.Finder().Source) })
		},
	}
	cmd.Flags().BoolVar(&live, "live", false, "make one small call to the default provider, or to --provider")
	cmd.Flags().StringVar(&only, "provider", "", "look only at `NAME`, and fail if it is not ready")
	completeFlag(cmd, "provider", c.completing(c.providerNames))
	return cmd
}
