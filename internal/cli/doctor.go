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
