package cli

import (
	"context"

	"github.com/spf13/cobra"

	"rein/internal/work"
	"rein/internal/work/codemap"
	"rein/internal/work/memory"
)

// infallible is a tool that takes no arguments, and puts what is wrong in its answer.
func infallible[T any](read func(*work.Project) T) tool {
	return func(_ context.Context, p *work.Project, _ []string) (any, error) { return read(p), nil }
}

func (w *workCommands) statusCommand() *cobra.Command {
	return w.tool("status", "Show the work items, their tasks and what waits for you",
		func(_ context.Context, p *work.Project, _ []string) (any, error) { return w.app.Work.ItemsOf(p) })
}

func (w *workCommands) scaffoldCommand() *cobra.Command {
	var force bool
	cmd := w.tool("init", "Make what is missing of .flow",
		func(_ context.Context, p *work.Project, _ []string) (any, error) { return p.Scaffold(force) }, "flow")
	cmd.Flags().BoolVar(&force, "force", false, "go on although there are work items")
	return cmd
}

func (w *workCommands) createCommand() *cobra.Command {
	var input string
	cmd := w.tool("create", "Create a work item",
		func(ctx context.Context, p *work.Project, _ []string) (any, error) { return p.CreateItem(ctx, input) }, "flow")
	cmd.Flags().StringVar(&input, "input", "", "its goal, constraints and done_condition, as `JSON`")
	return cmd
}

func (w *workCommands) taskValidateCommand() *cobra.Command {
	var file, item string
	cmd := w.tool("validate", "Hold a task, or a work item's tasks and plan, to the rules",
		func(_ context.Context, p *work.Project, _ []string) (any, error) { return p.ValidateTasks(file, item) })
	cmd.Flags().StringVar(&file, "file", "", "validate the task at `PATH`")
	cmd.Flags().StringVar(&item, "work-item", "", "validate work item `N`")
	return cmd
}

func (w *workCommands) transitionCommand() *cobra.Command {
	var file, status string
	cmd := w.tool("transition", "Change a task's status", func(ctx context.Context, p *work.Project, _ []string) (any, error) {
		return p.TransitionTask(ctx, file, status)
	}, "flow")
	cmd.Flags().StringVar(&file, "file", "", "change the task at `PATH`")
	cmd.Flags().StringVar(&status, "status", "", "give it `STATUS`: todo, in-progress, done or blocked")
	return cmd
}

func (w *workCommands) gateCommand() *cobra.Command {
	var gate work.Gate
	cmd := w.tool("gate", "Verify a task, and commit its files",
		func(ctx context.Context, p *work.Project, _ []string) (any, error) { return p.GateTask(ctx, gate) }, "executor", "flow")
	flags := cmd.Flags()
	flags.StringVar(&gate.File, "file", "", "gate the task at `PATH`")
	flags.StringVar(&gate.Item, "work-item", "", "which belongs to work item `N`")
	flags.StringVar(&gate.Context, "execution-context", "", "the branch and HEAD to expect, as `JSON`")
	flags.IntVar(&gate.TimeoutMS, "timeout", 120_000, "stop Verify after `MS` milliseconds")
	flags.BoolVar(&gate.AllowProtected, "allow-protected-branch", false, "consent to a commit on main or master")
	return cmd
}

func (w *workCommands) stateCommands() []*cobra.Command {
	var settings []string
	patch := w.tool("patch [KEY=VALUE...]", "Set keys of state.md", func(_ context.Context, p *work.Project, more []string) (any, error) {
		return p.PatchState(append(settings, more...))
	}, "flow")
	patch.Flags().StringArrayVar(&settings, "set", nil, "set `KEY=VALUE` (repeatable)")
	return []*cobra.Command{
		w.tool("get", "Print state.md", func(_ context.Context, p *work.Project, _ []string) (any, error) { return p.State() }),
		patch,
		w.tool("validate", "Hold state.md and the active work item to the rules", infallible((*work.Project).ValidateState)),
		w.tool("sync", "Say whether state.md and the active work item agree", infallible((*work.Project).SyncState)),
	}
}

func (w *workCommands) frontMatterCommands() []*cobra.Command {
	var keys, settings []string
	var dryRun bool
	get := w.tool("get FILE [KEY...]", "Print a file's front matter", func(_ context.Context, p *work.Project, args []string) (any, error) {
		return p.FrontMatter(args[0], append(keys, args[1:]...))
	})
	get.Flags().StringArrayVar(&keys, "field", nil, "print only `KEY` (repeatable)")
	set := w.tool("set FILE [KEY=VALUE...]", "Set keys of a file's front matter", func(_ context.Context, p *work.Project, args []string) (any, error) {
		return p.SetFrontMatter(args[0], append(settings, args[1:]...), dryRun)
	})
	set.Flags().StringArrayVar(&settings, "set", nil, "set `KEY=VALUE` (repeatable)")
	set.Flags().BoolVar(&dryRun, "dry-run", false, "print the result, and write nothing")
	return []*cobra.Command{get, set}
}

func (w *workCommands) filesCommand() *cobra.Command {
	var check work.FileCheck
	cmd := w.tool("check PATH...", "Say whether files exist",
		func(_ context.Context, p *work.Project, paths []string) (any, error) {
			return p.CheckFiles(paths, check)
		})
	cmd.Flags().BoolVar(&check.LineCount, "line-count", false, "count their lines too")
	cmd.Flags().StringVar(&check.Newer, "newer", "", "say instead whether they are newer than `FILE`")
	cmd.Flags().BoolVar(&check.Touch, "touch", false, "create those that are missing")
	return cmd
}

func (w *workCommands) indexCommand() *cobra.Command {
	var options codemap.Options
	var output string
	cmd := w.tool("index [DIR...]", "Write the map", func(ctx context.Context, p *work.Project, more []string) (any, error) {
		options.Scopes = append(options.Scopes, more...)
		return p.IndexMap(ctx, options, output)
	})
	flags := cmd.Flags()
	flags.StringArrayVar(&options.Scopes, "scope", nil, "index only `DIR` (repeatable)")
	flags.StringVar(&output, "output", "", "write to `FILE` in place of .flow/map.json")
	flags.BoolVar(&options.Hash, "hash", false, "give each file's SHA-256")
	flags.BoolVar(&options.Symbols, "symbols", true, "list functions, types and imports")
	flags.BoolVar(&options.IncludeHidden, "include-hidden", false, "index paths that start with a dot")
	return cmd
}

func (w *workCommands) searchCommand() *cobra.Command {
	var query, file string
	var most int
	cmd := w.tool("search", "Search the map's paths and symbols",
		func(_ context.Context, p *work.Project, _ []string) (any, error) {
			return p.SearchMap(query, most, file)
		})
	cmd.Flags().StringVar(&query, "query", "", "look for `TEXT`, in any letter case")
	cmd.Flags().IntVar(&most, "max-results", 30, "stop after `N` files")
	cmd.Flags().StringVar(&file, "path", "", "search `FILE` in place of .flow/map.json")
	return cmd
}

func (w *workCommands) auditCommand() *cobra.Command {
	return w.tool("open", "Check the state, the active work item, the map and the memory", infallible((*work.Project).AuditOpen))
}

func (w *workCommands) memoryCommands() []*cobra.Command {
	var proposal memory.Proposal
	var approval string
	validate := w.tool("validate", "Say whether a change would be applied",
		infallible(func(p *work.Project) work.ProposalVerdict { return p.ValidateProposal(proposal, approval) }))
	apply := w.tool("apply", "Change memory.md",
		func(_ context.Context, p *work.Project, _ []string) (any, error) {
			return p.ApplyProposal(proposal, approval)
		}, "flow")
	for _, cmd := range []*cobra.Command{validate, apply} {
		flags := cmd.Flags()
		flags.StringVar(&proposal.Action, "action", "", "the `ACTION`: add, update, supersede or none")
		flags.StringVar(&proposal.Section, "section", "Facts", "the `SECTION`: Facts, Decisions or Lessons")
		flags.StringVar(&proposal.Fact, "fact", "", "what is true, as one line of `TEXT`")
		flags.StringVar(&proposal.Target, "target", "", "the `FACT` to replace, without its evidence")
		flags.StringVar(&proposal.Evidence, "evidence", "", "the `TEXT` that says how it is known")
		flags.StringVar(&proposal.Reason, "reason", "", "the `TEXT` that says why it is worth keeping")
		flags.StringVar(&proposal.Digest, "expected-memory-digest", "", "the `SHA256` of the memory that the change was made against")
		flags.StringVar(&approval, "approval", "", "a person's `WORD`: approved")
	}
	return []*cobra.Command{w.tool("check", "Hold memory.md to the rules", infallible((*work.Project).CheckMemory)), validate, apply}
}
