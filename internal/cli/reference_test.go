package cli

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"rein/internal/testkit"
)

const generatedFromHere = "<!-- The rest is made from the help texts, by UPDATE=1 go test ./internal/cli -run Reference -->\n"

func TestTheCommandReferenceIsCurrent(t *testing.T) {
	t.Parallel()
	path := filepath.Join(testkit.Root(), "docs", "commands.md")
	byHand, _, _ := strings.Cut(testkit.Read(t, path), generatedFromHere)
	testkit.Golden(t, path, byHand+generatedFromHere+reference(new(CLI).rootCommand()))
}

// reference describes root's commands in Markdown. A flag that several of them describe alike is described once.
func reference(root *cobra.Command) string {
	commands := slices.DeleteFunc(slices.Clone(root.Commands()), func(command *cobra.Command) bool { return command.Hidden })
	uses := map[string]int{}
	for _, command := range commands {
		for _, flag := range flagsOf(command.LocalFlags()) {
			uses[flagLine(flag)]++
		}
	}
	shared := maps.Clone(uses)
	maps.DeleteFunc(shared, func(_ string, count int) bool { return count == 1 })

	var global []string
	for _, flag := range flagsOf(root.PersistentFlags()) {
		global = append(global, flagLine(flag))
	}
	blocks := []string{
		"## Shared flags",
		"Every command takes these:", strings.Join(global, "\n"),
		"Several take these:", strings.Join(slices.Sorted(maps.Keys(shared)), "\n"),
	}
	for _, group := range root.Groups() {
		blocks = append(blocks, "## "+group.ID)
		for _, command := range commands {
			if command.GroupID == group.ID {
				blocks = append(blocks, section(command, shared)...)
			}
		}
	}
	return "\n" + strings.Join(blocks, "\n\n") + "\n"
}

func section(command *cobra.Command, shared map[string]int) []string {
	heading := "### " + command.Use
	if command.HasAvailableSubCommands() { // Such a family has a page of its own.
		return []string{heading, fmt.Sprintf("%s. `%s --help` lists its commands.", command.Short, command.CommandPath())}
	}
	var own, others []string
	for _, flag := range flagsOf(command.LocalFlags()) {
		if line := flagLine(flag); shared[line] == 0 {
			own = append(own, line)
		} else {
			others = append(others, "`--"+flag.Name+"`")
		}
	}
	if len(others) > 0 {
		own = append(own, "- Shared: "+strings.Join(others, ", "))
	}
	blocks := []string{heading, markdown(cmp.Or(command.Long, command.Short+"."))}
	if len(own) > 0 {
		blocks = append(blocks, strings.Join(own, "\n"))
	}
	return blocks
}

func flagsOf(set *pflag.FlagSet) (flags []*pflag.Flag) {
	set.VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			flags = append(flags, flag)
		}
	})
	return flags
}

func flagLine(flag *pflag.Flag) string {
	value, usage := pflag.UnquoteUsage(flag)
	if value != "" && flag.NoOptDefVal != "" {
		value = "[" + value + "]"
	}
	if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
		usage += " (default " + flag.DefValue + ")"
	}
	return fmt.Sprintf("- `%s`: %s", strings.TrimSpace("--"+flag.Name+" "+value), markdown(usage))
}

// markdown keeps a help text as it reads on a terminal, where an example is indented by two spaces.
var markdown = strings.NewReplacer("\n  ", "\n    ", "*", `\*`, "<", `\<`).Replace
