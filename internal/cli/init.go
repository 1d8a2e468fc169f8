package cli

import (
	"github.com/spf13/cobra"

	"rein/internal/app/doctor"
)

func (c *CLI) initCommand() *cobra.Command {
	var init doctor.Init
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Find this project's tests and agent programs, and try them",
		Long: "Show the project's test suites, its set-up and the agent programs, and run the suites once in a workspace.\n" +
			"What the defaults would get wrong is added to rein.yaml. No model is called, and no setting is overwritten.",
		Example: `  rein init --test "make check"`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !c.json {
				c.log.Line("Running the project's tests in a workspace...")
			}
			project, err := c.app.Doctor.Init(cmd.Context(), init)
			if err != nil {
				return err
			}
			return c.judge(project.OK, project, func() { c.out.Project(project) })
		},
	}
	cmd.Flags().StringArrayVar(&init.Tests, "test", nil, "try `COMMAND` as a suite, and write it if it runs; may be repeated")
	cmd.Flags().StringVar(&init.Workdir, "workdir", "", "look at the project in `DIR`")
	cmd.Flags().BoolVar(&init.DryRun, "dry-run", false, "write nothing")
	return cmd
}
