package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"rein/internal/work/workrun"

	"github.com/spf13/cobra"

	"rein/internal/work"
)

func (w *workCommands) startCommand() *cobra.Command {
	var start workrun.Request
	var ticket ticketChoice
	cmd := &cobra.Command{
		Use:   "start [GOAL]",
		Short: "Plan, execute and review a piece of work",
		Long: "Have a planner write tasks, an executor do each, and a reviewer judge the commits.\n" +
			"What was learnt is kept only if you agree. The exit codes are those of `rein run`.",
		Example: `  rein work start "Let greet.sh shout" --done-condition "sh check.sh shout succeeds"
  rein work start --work-item 2
  rein work start --team-id shop --ticket 7`,
		Args: argumentsOfUse, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			start.Goal = strings.Join(args, "")
			return w.start(cmd, start, ticket)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&start.Constraints, "constraints", "", "what the work must respect, as one line of `TEXT`")
	flags.StringVar(&start.DoneCondition, "done-condition", "", "what passes or must hold at the end, as one line of `TEXT`")
	flags.StringVar(&start.Item, "work-item", "", "carry on work item `N` from wherever it stands")
	flags.BoolVar(&start.AllowProtected, "allow-protected-branch", false, "consent to commits on main or master")
	flags.BoolVar(&start.AsIs, "as-is", false, "take HEAD and the records as they now are, although they were changed")
	ticket.addFlags(cmd)
	w.choiceFlags(cmd, &start.Choices)
	maxCostFlag(cmd, &start.MaxCost)
	cmd.SetFlagErrorFunc(badFlag)
	return cmd
}

func (w *workCommands) start(cmd *cobra.Command, start workrun.Request, ticket ticketChoice) error {
	switch {
	case (ticket.teamID == "") != (ticket.ref == ""):
		return misuse(cmd, "--team-id and --ticket go together")
	case start.Item == "" && start.Goal == "" && ticket.ref == "":
		return misuse(cmd, "give a goal, or --work-item N, or --team-id T --ticket N")
	case start.Item != "" && start.Goal+start.Constraints+start.DoneCondition != "":
		return errors.New("--work-item carries on an item that has its terms already; leave out the goal, --constraints and --done-condition")
	case start.Workdir != "" && w.cwd != "":
		return errors.New("--workdir and --cwd both give the project; keep one")
	}
	start.Workdir = cmp.Or(start.Workdir, w.cwd)
	session, err := ticket.start(cmd.Context(), w.app, start)
	if finished, ok := errors.AsType[*work.Finished](err); ok {
		return w.print(map[string]any{"id": nil, "status": "ok", "result": finished.Error()}, func() { w.out.Line("%s", finished) })
	}
	if err != nil {
		return err
	}
	return w.drive(cmd.Context(), session)
}

// stepCommand is for the library's flow. Its errors are plain text, which agents and people are shown.
func (w *workCommands) stepCommand() *cobra.Command {
	return &cobra.Command{
		Use: "step NAME ITEM [ARG...]", Hidden: true, Args: argumentsOfUse,
		RunE: func(cmd *cobra.Command, args []string) error {
			project, err := w.app.Work.Project(w.cwd)
			if err != nil {
				return err
			}
			fields, err := project.Step(cmd.Context(), args[0], args[1], args[2:])
			if err != nil {
				fmt.Fprintln(w.Stderr, err)
				return errShown
			}
			if fields == nil {
				return nil
			}
			return w.line(fields)
		},
	}
}
