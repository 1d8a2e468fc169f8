package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"rein/internal/journal"
	"rein/internal/run/record"
)

// mostRunsOffered keeps a long history from flooding the shell.
const mostRunsOffered = 200

// A completer offers words, each with an optional description after a tab, given
// the arguments so far. It has nowhere to report an error, so then it offers none.
type completer func(cmd *cobra.Command, args []string) []string

func (c *CLI) completing(completers ...completer) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) (words []string, _ cobra.ShellCompDirective) {
		if c.open(cmd, args) != nil { // again, now that the flags being completed have been parsed
			return nil, cobra.ShellCompDirectiveError
		}
		for _, complete := range completers {
			words = append(words, complete(cmd, args)...)
		}
		words = slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, typed) })
		if len(words) == 0 && strings.Contains(cmd.Use, "FLOW") {
			return nil, cobra.ShellCompDirectiveDefault // a flow may be a path
		}
		return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// byPosition completes each argument with a completer of its own.
func (c *CLI) byPosition(completers ...completer) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= len(completers) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return c.completing(completers[len(args)])(cmd, args, typed)
	}
}

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	_ = cmd.RegisterFlagCompletionFunc(flag, complete) // it fails only for a flag that the command lacks
}

func oneOf(words ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

func (c *CLI) flowNames(*cobra.Command, []string) (names []string) {
	for _, at := range c.app.Runs.Finder().List() {
		names = append(names, at.Name)
	}
	return names
}

func (c *CLI) providerNames(*cobra.Command, []string) []string { return c.app.Runs.ProviderNames() }

func (c *CLI) runIDs(*cobra.Command, []string) []string {
	history, _ := c.app.Runs.History(journal.Filter{Limit: mostRunsOffered})
	return append([]string{"last"}, idsOf(history.Runs)...)
}

func (c *CLI) waitingRuns(*cobra.Command, []string) []string {
	history, _ := c.app.Runs.History(journal.Filter{Waiting: true, Limit: mostRunsOffered})
	return idsOf(history.Runs)
}

func (c *CLI) unfinishedRuns(*cobra.Command, []string) []string {
	runs, _ := c.app.Runs.Unfinished()
	return idsOf(runs[:min(len(runs), mostRunsOffered)])
}

func idsOf(runs []journal.Summary) (ids []string) {
	for _, run := range runs {
		ids = append(ids, cobra.CompletionWithDesc(run.ID, string(run.Status)))
	}
	return ids
}

// namedRun is the report of the run that the arguments so far mean, or an empty one.
func (c *CLI) namedRun(cmd *cobra.Command, args []string) *record.Report {
	if id, err := c.runToResume(args, false); err == nil {
		if shown, err := c.app.Runs.Show(cmd.Context(), id); err == nil {
			return shown.Report
		}
	}
	return &record.Report{}
}

func (c *CLI) stepPaths(cmd *cobra.Command, args []string) (paths []string) {
	for _, step := range c.namedRun(cmd, args).Steps {
		paths = append(paths, cobra.CompletionWithDesc(step.Path, string(step.Status)))
	}
	return paths
}

func (c *CLI) waitingSteps(cmd *cobra.Command, args []string) (paths []string) {
	for _, w := range c.namedRun(cmd, args).Waiting {
		if w.Decide {
			paths = append(paths, w.Step)
		}
	}
	return paths
}

func (c *CLI) choiceNames(cmd *cobra.Command, args []string) (choices []string) {
	for _, w := range c.namedRun(cmd, args).Waiting {
		if len(args) < 2 || args[1] == w.Step {
			choices = append(choices, w.Choices...)
		}
	}
	return choices
}

func (c *CLI) eventNames(cmd *cobra.Command, args []string) (events []string) {
	for _, w := range c.namedRun(cmd, args).Waiting {
		if w.Event != "" {
			events = append(events, w.Event)
		}
	}
	return events
}
