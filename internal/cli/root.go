package cli

import (
	"cmp"
	"runtime/debug"

	"rein/internal/run"

	"github.com/spf13/cobra"
)

const rootHelp = `rein runs multi-step agent workflows: checked before they cost anything, held to
a budget, recorded, and resumable. To see one work, with no key:

  rein run fix-with-test --demo

FLOW is a name or a path. RUN is an id, a unique prefix of one, or "last".

Exit codes: 0 done; 1 could not start, or a check found errors; 2 failed or
cancelled; 3 parked; 4 over budget; 5 a fail step; 130 interrupted.`

func (c *CLI) rootCommand() *cobra.Command {
	var version bool
	root := &cobra.Command{
		Use: "rein", Long: rootHelp, SilenceErrors: true, SilenceUsage: true, PersistentPreRunE: c.open, Args: c.noSuchCommandOrFlow,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !version {
				return cmd.Help()
			}
			return c.print(map[string]string{"version": c.version()}, func() { c.out.Line("rein %s", c.version()) })
		},
	}
	root.Flags().BoolVar(&version, "version", false, "print rein's version")
	root.SetFlagErrorFunc(c.badFlagOrNoRun)
	flags := root.PersistentFlags()
	flags.BoolVar(&c.json, "json", false, "print one JSON document on stdout")
	flags.StringVar(&c.options.Flows, "flows", "", "look for flows in `DIR` first")
	flags.BoolVar(&c.options.NoProject, "no-project-config", false, "leave out the project's .env, rein.yaml, flows, roles and hooks")
	flags.StringVar(&c.options.HostName, "engine", "", "host runs on `NAME`: local (the default) or temporal")
	flags.StringVar(&c.options.Store, "store", "", "temporal: pass files through the git repository at `URL`")
	flags.StringVar(&c.options.Queue, "task-queue", "", "temporal: use the task queue `NAME` (default: rein)")
	completeFlag(root, "engine", oneOf(run.HostLocal, run.HostTemporal))

	addGroup(root, "Running",
		c.detachable(c.runCommand()),
		c.detachable(c.resumeCommand()),
		c.attachCommand(),
		c.detachable(c.reviseCommand()),
		c.takeoverCommand(),
		c.detachable(c.approveCommand()),
		c.detachable(c.rejectCommand()),
		c.detachable(c.signalCommand()),
		c.cancelCommand(),
		c.detachable(c.prCommand()),
		c.undoCommand(),
		c.workCommand(),
		c.mcpCommand(),
		c.recipesCommand(),
		c.serveCommand(),
		c.scheduleCommand(),
		c.workerCommand(),
	)
	addGroup(root, "The record",
		c.runsCommand(),
		c.showCommand(),
		c.reportCommand(),
		c.diffCommand(),
		c.spendCommand(),
		c.cleanCommand(),
	)
	addGroup(root, "Flows",
		c.listCommand(),
		c.newCommand(),
		c.checkCommand(),
		c.testCommand(),
		c.compareCommand(),
		c.graphCommand(),
		c.convertCommand(),
		c.catalogCommand(),
	)
	addGroup(root, "Set-up",
		c.initCommand(),
		c.trustCommand(),
		c.doctorCommand(),
		c.mediaCommand(),
	)
	root.AddCommand(c.flwStepCommand())
	c.askForTrust(root)
	root.SetCompletionCommandGroupID("Set-up")
	root.SetHelpCommandGroupID("Set-up")
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, command := range commands {
		command.GroupID = title
		if command.Args == nil {
			command.Args = argumentsOfUse
		}
	}
	root.AddCommand(commands...)
}

func (c *CLI) version() string {
	var built string
	if info, ok := debug.ReadBuildInfo(); ok {
		built = info.Main.Version
	}
	return cmp.Or(c.Version, built, "(devel)")
}
