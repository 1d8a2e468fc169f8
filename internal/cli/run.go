package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"rein/internal/run"

	"github.com/spf13/cobra"

	"rein/internal/text/textfile"
)

// newest is the value of a --resume that names no run.
const newest = "newest"

type runOptions struct {
	run.Start
	taskFile string
	inputs   []string
	dryRun   bool
	pr       bool
	propose  run.Propose
	resume   string
	resumeAt int // how many arguments came before --resume
}

func (c *CLI) runCommand() *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "run FLOW",
		Short: "Run a flow",
		Long: `Check a flow, then run it. The result goes to stdout, and all else to stderr.

The plan of --dry-run needs no key. Its count of calls includes every retry,
repair and send-back, but not what a resume adds, or a verdict that is asked
again. With --resume, only --max-cost may differ from how the run was started.`,
		Example: `  rein run fix-with-test --demo
  rein run fix-with-test --workdir ../app --task "add(1, 2) returns -1"
  rein run fix-with-test --issue 123 --pr --follow --detach
  rein run minimal --provider fake`,
		ValidArgsFunction: c.completing(c.flowNames),
		Args:              o.takeArguments,
		RunE:              func(cmd *cobra.Command, _ []string) error { return c.run(cmd, o) },
	}
	flags := cmd.Flags()
	flags.Func("task", "what is to be done, as `TEXT`", func(text string) error { o.Task = &text; return nil })
	flags.StringVar(&o.taskFile, "task-file", "", "read the task from `FILE`, or from stdin if that is -")
	flags.StringArrayVar(&o.inputs, "input", nil, "give one of the flow's inputs, as `NAME=VALUE` (repeatable)")
	c.choiceFlags(cmd, &o.Choices)
	maxCostFlag(cmd, &o.MaxCost)
	flags.BoolVar(&o.Worktree, "worktree", false, "work in a git worktree, on a branch of the run's own")
	flags.StringVar(&o.Issue, "issue", "", "take the task from issue `N`, or from the issue at that address")
	flags.StringVar(&o.Label, "label", "", "take the jobs from the open issues with `LABEL`, each on a branch of its own")
	flags.BoolVar(&o.pr, "pr", false, "work on a branch, and open a pull request at the end")
	proposeFlags(cmd, &o.propose)
	flags.StringVar(&o.Review, "review", "", "work on the head of pull request `N`, with its base as the input base")
	flags.BoolVar(&o.Comment, "comment", false, "post the result of --review on the pull request, with findings on their lines")
	flags.BoolVar(&o.Force, "force", false, "run though the flow's schedule leaves today out, or the issue is closed or has a pull request")
	flags.BoolVar(&o.dryRun, "dry-run", false, "print the plan, and run nothing")
	flags.BoolVar(&o.Demo, "demo", false, "play the flow's case named demo in a scratch project")
	flags.Func("resume", "carry on the flow's newest unfinished run, or `RUN`", func(run string) error {
		if o.resume, o.resumeAt = run, flags.NArg(); run == "" {
			return errors.New("it names no run")
		}
		return nil
	})
	flags.Lookup("resume").NoOptDefVal = newest
	completeFlag(cmd, "resume", c.completing(c.unfinishedRuns))
	return cmd
}

// takeArguments tells the flow from the run of `--resume RUN`, which the parser leaves as an argument.
func (o *runOptions) takeArguments(cmd *cobra.Command, args []string) error {
	if o.resume == newest && len(args) > 1 && o.resumeAt < len(args) {
		o.resume = args[o.resumeAt]
		args = slices.Delete(slices.Clone(args), o.resumeAt, o.resumeAt+1)
	}
	if err := argumentsOfUse(cmd, args); err != nil {
		return err
	}
	o.Flow, o.Named = args[0], args[0]
	if o.pr {
		o.Propose = &o.propose
	}
	switch {
	case !o.pr && o.propose != run.Propose{}:
		return errors.New("--follow, --rounds and --base are about a pull request; add --pr")
	case o.propose.Rounds > 0 && !o.propose.Follow:
		return errRoundsAlone
	case o.Task != nil && o.taskFile != "":
		return errors.New("--task and --task-file both give the task; keep one")
	case o.dryRun && o.resume != "":
		return errors.New("--dry-run plans a new run and --resume carries on an old one; keep one")
	case o.dryRun && o.Demo:
		return errors.New("--dry-run runs nothing and --demo runs a script; keep one")
	default:
		return nil
	}
}

func (c *CLI) run(cmd *cobra.Command, o runOptions) (err error) {
	if named := c.options.Store != "" || c.options.Queue != ""; named && !c.app.Runs.Host().Remote() && o.resume == "" {
		return errors.New("--store and --task-queue are for a fleet, and this run would be local; add --engine temporal, or leave them out")
	}
	if o.Inputs, err = parseInputs(o.inputs); err != nil {
		return err
	}
	ctx := cmd.Context()
	if cmd.Flags().Changed("task-file") {
		file, err := c.readFile(o.taskFile)
		if err != nil {
			return fmt.Errorf("--task-file: %w", err)
		}
		o.Task = new(strings.TrimRight(file.Text, " \t\n")) // how a file ends is its editor's doing
	}
	if o.dryRun {
		return c.plan(o.Start)
	}
	var session *run.Session
	switch {
	case o.resume == newest:
		session, err = c.app.Runs.Restart(ctx, o.Start, "")
	case o.resume != "":
		session, err = c.app.Runs.Restart(ctx, o.Start, o.resume)
	case o.Demo:
		session, err = c.app.Eval.Demo(ctx, o.Start)
	default:
		session, err = c.app.Runs.Start(ctx, o.Start)
	}
	return c.driveIfDue(ctx, session, err)
}

// readFile reads a text file that a flag names, or stdin for "-".
func (c *CLI) readFile(path string) (*textfile.File, error) {
	if path != "-" {
		return textfile.Read(c.app.Runs.Abs(path))
	}
	data, err := io.ReadAll(io.LimitReader(c.Stdin, textfile.MaxSize+1))
	if err != nil {
		return nil, fmt.Errorf("reading stdin: %w", err)
	}
	if len(data) > textfile.MaxSize {
		return nil, fmt.Errorf("stdin is longer than the limit of %d MiB", textfile.MaxSize>>20)
	}
	return textfile.Decode("stdin", data)
}
