package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"rein/internal/work"
)

const workHelp = `Take a piece of work from a goal to reviewed commits, recorded in .flow:

  rein work start "Let greet.sh shout"

The other commands call no model. They print text on a terminal, and elsewhere or
with --json one line of JSON. A refusal or a verdict of valid: false exits 1.`

// workCommands builds the commands under `rein work`.
type workCommands struct {
	*CLI
	cwd string
}

// tool is what a deterministic command does.
type tool func(ctx context.Context, p *work.Project, args []string) (any, error)

func (c *CLI) workCommand() *cobra.Command {
	w := &workCommands{CLI: c}
	cmd := w.group("work", "Plan, execute and review work items",
		w.startCommand(),
		w.statusCommand(),
		w.stepCommand(),
		w.followCommand(),
		w.group("scaffold", "Set a project up", w.scaffoldCommand()),
		w.group("work-item", "Create work items", w.createCommand()),
		w.group("task", "Validate, move and commit tasks", w.taskValidateCommand(), w.transitionCommand(), w.gateCommand()),
		w.group("state", "Read, change and validate state.md", w.stateCommands()...),
		w.group("frontmatter", "Read and change a file's front matter", w.frontMatterCommands()...),
		w.group("files", "Look at files", w.filesCommand()),
		w.group("map", "Index and search the project's files and symbols", w.indexCommand(), w.searchCommand()),
		w.group("audit", "Check the records, and change memory.md", w.auditCommand(),
			w.group("memory", "Check and change memory.md", w.memoryCommands()...)),
	)
	cmd.Long = workHelp
	cmd.PersistentFlags().StringVar(&w.cwd, "cwd", "", "use the project in `DIR` (default: the current folder)")
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		code := "INVALID_INPUT"
		if errors.As(err, new(*pflag.InvalidValueError)) {
			code = "INVALID_VALUE"
		}
		return w.refusal(work.Refuse(code, "%v", badFlag(cmd, err)))
	})
	return cmd
}

func (w *workCommands) group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short,
		Args: func(cmd *cobra.Command, args []string) error { return w.unknown(noSuchCommand(cmd, args)) },
		RunE: func(cmd *cobra.Command, args []string) error { return w.unknown(commandMissing(cmd, args)) },
	}
	cmd.AddCommand(commands...)
	return cmd
}

// unknown is the refusal of a command that is missing or misspelt.
func (w *workCommands) unknown(err error) error {
	if err == nil {
		return nil
	}
	return w.refusal(work.Refuse("UNKNOWN_COMMAND", "%v", err))
}

// tool makes a command that only the given actors may run, or anyone if there are none.
func (w *workCommands) tool(use, short string, do tool, actors ...string) *cobra.Command {
	var actor string
	cmd := &cobra.Command{Use: use, Short: short}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if err := argumentsOfUse(cmd, args); err != nil {
			return w.refusal(work.Refuse("INVALID_INPUT", "%v", err))
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		project, err := w.app.Work.Project(w.cwd)
		if err == nil && len(actors) > 0 {
			err = project.Permit(actor, actors...)
		}
		if err != nil {
			return w.refusal(err)
		}
		return w.answer(do(cmd.Context(), project, args))
	}
	if cmd.Flags().StringVar(&actor, "actor", "", "act as `WHO`, which must be "+strings.Join(actors, " or ")); len(actors) == 0 {
		cmd.Flags().Lookup("actor").Hidden = true // scripts pass it to every command
	}
	return cmd
}

func (w *workCommands) forScripts() bool { return w.json || !w.out.IsTerminal() }

func (w *workCommands) answer(value any, err error) error {
	if err != nil {
		return w.refusal(err)
	}
	if w.forScripts() {
		err = w.line(value)
	} else {
		err = w.out.Work(value)
	}
	if verdict, judged := value.(work.Judged); err == nil && judged && !verdict.OK() {
		return errShown
	}
	return err
}

// refusal gives a script an error on stdout, with its code.
func (w *workCommands) refusal(err error) error {
	if err == nil || !w.forScripts() {
		return err
	}
	code := "COMMAND_FAILED"
	if refused, ok := errors.AsType[*work.Error](err); ok {
		code = refused.Code
	}
	return errors.Join(errShown, w.line(struct {
		Error   bool   `json:"error"`
		Code    string `json:"code"`
		Message string `json:"message"`
	}{true, code, err.Error()}))
}

func (w *workCommands) line(value any) error {
	w.emitted = true
	return w.out.Stream(func(out io.Writer) error {
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	})
}
