package cli

import (
	"os"
	"os/signal"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/run/takeover"
)

func (c *CLI) takeoverCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "takeover RUN [STEP]",
		Short: "Go on with an agent's conversation yourself",
		Long: `Open an agent's own conversation, in the step's work folder. With no STEP, take the
one that the run stopped at, or else the last agent. Afterwards "rein resume" judges
what you changed. What you spend there does not count under the run's cap.`,
		ValidArgsFunction: c.byPosition(c.runIDs, c.agentSteps),
		RunE: func(cmd *cobra.Command, args []string) error {
			request := takeover.Request{Run: args[0], Terminal: c.terminal(), Opening: c.yieldTerminal}
			if len(args) > 1 {
				request.Step = args[1]
			}
			result, err := takeover.Do(cmd.Context(), c.app.Runs, request)
			if err != nil {
				return err
			}
			c.log.HandedBack(*result)
			return c.judge(len(result.Warnings) == 0, result, func() {})
		},
	}
}

// yieldTerminal leaves Ctrl-C to the agent program. It takes several to leave one, and one too many must not end
// rein before the takeover is on record.
func (c *CLI) yieldTerminal(t takeover.Result) {
	if c.log.TakingOver(t); c.exiting {
		signal.Reset(os.Interrupt)
		signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Ignored, it would be ignored by the program too.
	}
}

// terminal is nil unless a person is at one. It leaves stdout free for --json.
func (c *CLI) terminal() *provider.Terminal {
	in, _ := c.Stdin.(*os.File)
	out, _ := c.Stderr.(*os.File)
	if in == nil || out == nil || !term.IsTerminal(int(in.Fd())) || !term.IsTerminal(int(out.Fd())) {
		return nil
	}
	return &provider.Terminal{In: in, Out: out}
}

func (c *CLI) agentSteps(cmd *cobra.Command, args []string) (paths []string) {
	for _, step := range c.namedRun(cmd, args).Steps {
		if step.Kind == flow.KindAgent {
			paths = append(paths, cobra.CompletionWithDesc(step.Path, string(step.Status)))
		}
	}
	return paths
}
