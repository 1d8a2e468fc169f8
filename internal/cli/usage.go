package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"rein/internal/format"
	"rein/internal/sys/proc"
	"rein/internal/text/diag"
)

func noSuchCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if near := nearCommand(cmd, args[0]); near != "" {
		return fmt.Errorf("there is no command %q; did you mean %q?", args[0], near)
	}
	return fmt.Errorf("there is no command %q; `%s --help` lists them", args[0], cmd.CommandPath())
}

func nearCommand(cmd *cobra.Command, word string) string {
	var names []string
	for _, command := range cmd.Commands() {
		names = append(names, command.Name())
	}
	return diag.Suggest(word, names)
}

// noSuchCommandOrFlow is noSuchCommand for the first word, which other runners take for a flow.
func (c *CLI) noSuchCommandOrFlow(root *cobra.Command, args []string) error {
	if len(args) > 0 && c.isFlow(args[0]) {
		return c.addRun(args[0])
	}
	return noSuchCommand(root, args)
}

func (c *CLI) isFlow(word string) bool {
	_, err := (&format.Finder{StartDir: c.Dir, Flows: c.options.Flows, NoProject: c.options.NoProject}).Locate(word)
	return err == nil
}

// badFlagOrNoRun also explains a flag of `rein run` that came with no command. Parsing stopped there, so a --flows that
// follows is unread, and a word that is not like a command is taken for a flow.
func (c *CLI) badFlagOrNoRun(cmd *cobra.Command, err error) error {
	root, words := cmd.Root(), cmd.Flags().Args()
	run, _, _ := root.Find([]string{"run"}) // It is always there.
	switch {
	case cmd != root || run.Flags().Lookup(strings.TrimPrefix(err.Error(), "unknown flag: --")) == nil:
		return badFlag(cmd, err)
	case len(words) == 0:
		return fmt.Errorf("%w; to run a flow, add `run`, as in `rein run FLOW`", err)
	case !c.isFlow(words[0]) && nearCommand(root, words[0]) != "":
		return noSuchCommand(root, words)
	default:
		return c.addRun(words[0])
	}
}

func (c *CLI) addRun(word string) error {
	line := []string{"rein", "run"}
	for _, arg := range c.args {
		line = append(line, proc.Quote(arg))
	}
	return fmt.Errorf("there is no command %q; to run that flow, add `run`: %s", word, strings.Join(line, " "))
}

// argumentsOfUse holds a command to its usage line, in which [WORD] is optional and WORD... repeats.
func argumentsOfUse(cmd *cobra.Command, args []string) error {
	words := strings.Fields(cmd.Use)[1:]
	if len(args) < len(words) && !strings.HasPrefix(words[len(args)], "[") {
		return misuse(cmd, "%s is missing", strings.TrimSuffix(words[len(args)], "..."))
	}
	if len(args) > len(words) && !strings.Contains(cmd.Use, "...") {
		return misuse(cmd, "%q is one argument too many", args[len(words)])
	}
	return nil
}

func misuse(cmd *cobra.Command, format string, args ...any) error {
	return fmt.Errorf("%s; the usage is: %s", fmt.Sprintf(format, args...), cmd.UseLine())
}

func badFlag(cmd *cobra.Command, err error) error {
	if name, unknown := strings.CutPrefix(err.Error(), "unknown flag: --"); unknown {
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		if near := diag.Suggest(name, names); near != "" {
			return fmt.Errorf("%w; did you mean --%s?", err, near)
		}
	}
	return fmt.Errorf("%w; `%s --help` lists the flags", err, cmd.CommandPath())
}

// emptyFlag refuses a name or a path that is empty. It would mean the default, so an unset
// variable in `--replies "$SCRIPT"` would turn a rehearsal into a run that costs money.
func emptyFlag(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		value, _ := pflag.UnquoteUsage(flag)
		mayBeEmpty := value == "TEXT" || value == "FACT" || value == "SHA256"
		if flag.Value.Type() == "string" && flag.Value.String() == "" && !mayBeEmpty {
			err = fmt.Errorf("--%s is empty; give it a value, or leave it out", flag.Name)
		}
	})
	return err
}

// refuseUnknownWords mends cobra's own commands, which answer any word with help and exit 0.
func refuseUnknownWords(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		switch command.Name() {
		case "completion":
			command.Args, command.RunE = noSuchCommand, commandMissing
		case "help":
			command.Args = func(_ *cobra.Command, args []string) error {
				found, rest, _ := root.Find(args) // what it cannot find is left in rest
				return noSuchCommand(found, rest)
			}
		}
	}
}

// commandMissing is what a group does by itself. Help would exit 0, and pass for success in a script.
func commandMissing(cmd *cobra.Command, _ []string) error {
	var names []string
	for _, command := range cmd.Commands() {
		if !command.Hidden {
			names = append(names, command.Name())
		}
	}
	return fmt.Errorf("a command is missing; `%s --help` describes them: %s", cmd.CommandPath(), strings.Join(names, ", "))
}
