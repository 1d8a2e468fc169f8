package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/shell"

	"rein/internal/engine"
	"rein/internal/eval/compare"
	"rein/internal/eval/history"
	"rein/internal/meter"
	"rein/internal/run/record"
	"rein/internal/sys/environ"
)

type compareOptions struct {
	compare.Request
	inputs                     []string
	dryRun, findOnly, markdown bool
}

func (c *CLI) compareCommand() *cobra.Command {
	var o compareOptions
	cmd := &cobra.Command{
		Use:   "compare [FLOW...]",
		Short: "Compare flows, providers or models on the same cases",
		Long: `Try each flow with each provider and each model on the same cases, under one cap.
The cases are the first flow's own, or commits of this repository. The exit code
is 4 if the cap ends the comparison, and 3 if some trials are left unfinished.`,
		Example: `  rein compare fix-with-test --model low --model high --from-history 10 --trials 3 --max-cost 50
  rein compare fix-with-test --contender "--provider codex" --contender "--model low --model-for reviewer=high"
  rein compare --from-history 10 --find-only`,
		ValidArgsFunction: c.completing(c.flowNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.Flows = args
			return c.compare(cmd, o)
		},
	}
	flags := cmd.Flags()
	listFlag(flags, "provider", "enter provider `NAME`", &o.Providers)
	listFlag(flags, "replies", "enter the fake provider, playing `FILE`", &o.Replies)
	listFlag(flags, "model", "enter a tier or `MODEL`, for every role", &o.Models)
	listFlag(flags, "model-for", "hold a role or step to one model whatever --model says, as `ROLE=MODEL`", &o.ModelFor)
	flags.Func("contender", "enter one whole contender, as `WORDS`: a flow, --name, --provider, --replies, --model, --model-for (repeatable)", func(words string) error {
		entry, err := parseContender(words, func(name string) string { return environ.Get(c.Environ, name) })
		o.Whole = append(o.Whole, entry)
		return err
	})
	flags.IntVar(&o.FromHistory, "from-history", 0, "make `N` cases of the newest commits that change code and tests")
	flags.BoolVar(&o.findOnly, "find-only", false, "only find those cases")
	flags.StringArrayVar(&o.inputs, "input", nil, "give those cases an input, as `NAME=VALUE` (repeatable)")
	flags.BoolVar(&o.Approve, "approve", false, "say yes to whatever their runs ask of a person")
	flags.IntVar(&o.Rounds, "trials", 1, "try each contender `N` times on each case")
	capFlag(flags, "max-cost", "cap all trials together at `USD` dollars (default 10)", &o.MaxCost)
	capFlag(flags, "max-trial-cost", "cap each trial at `USD` dollars (default: its flow's cap)", &o.MaxTrialCost)
	flags.StringVar(&o.Workdir, "workdir", "", "take the history and settings of `DIR` (default: the current folder)")
	flags.BoolVar(&o.dryRun, "dry-run", false, "print the plan, and call no model")
	cmd.PersistentFlags().BoolVar(&o.markdown, "markdown", false, "print the result as Markdown")
	completeFlag(cmd, "provider", c.completing(c.providerNames))
	cmd.AddCommand(c.compareListCommand(&o.markdown), c.compareShowCommand(&o.markdown), c.compareResumeCommand(&o.markdown))
	return cmd
}

func listFlag(flags *pflag.FlagSet, name, usage string, into *[]string) {
	flags.Func(name, usage+" (repeatable)", func(value string) error {
		if *into = append(*into, value); value == "" {
			return errors.New("it is empty")
		}
		return nil
	})
}

func parseContender(line string, getenv func(string) string) (e compare.Entry, err error) {
	words, err := shell.Fields(line, getenv)
	if err != nil {
		return e, err
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for name, into := range map[string]*string{"name": &e.Name, "provider": &e.Provider, "replies": &e.Replies, "model": &e.Model} {
		flags.Func(name, "", func(value string) error {
			if *into != "" || value == "" {
				return errors.New("one contender takes one value, which is not empty")
			}
			*into = value
			return nil
		})
	}
	listFlag(flags, "model-for", "", &e.ModelFor)
	if err = flags.Parse(words); err == nil && (flags.NArg() > 1 || len(words) == 0) {
		err = errors.New(`write it as in "FLOW --provider NAME --model MODEL"`)
	}
	e.Flow = flags.Arg(0)
	return e, err
}

func (c *CLI) compare(cmd *cobra.Command, o compareOptions) (err error) {
	ctx := cmd.Context()
	switch {
	case o.FromHistory < 1 && (o.findOnly || cmd.Flags().Changed("from-history")):
		return errors.New("say how many cases to find, as in --from-history 10")
	case o.markdown && (c.json || o.dryRun || o.findOnly):
		return errMarkdown
	case cmd.Flags().Changed("engine") && c.app.Runs.Host().Remote():
		return errors.New("trials run on this machine, since no fleet has their scratch projects; leave out --engine")
	case o.findOnly:
		return c.findCases(ctx, o)
	}
	if o.Inputs, err = parseInputs(o.inputs); err != nil {
		return err
	}
	draft, err := c.app.Compare.Draft(ctx, o.Request, c.log.TestingCommit)
	if errors.Is(err, compare.ErrNoCommits) {
		c.log.Search(*draft.History)
	}
	if err != nil {
		return err
	}
	source := c.app.Runs.Finder().Source
	if o.dryRun {
		return c.print(draft, func() { c.out.Draft(draft, source) })
	}
	c.log.Draft(draft, source)
	id, err := c.app.Compare.Begin(draft)
	if err != nil {
		return err
	}
	c.log.Line("\nComparison %s", id)
	return c.driveComparison(ctx, id, 0, o.markdown)
}

var errMarkdown = errors.New("--markdown prints the result of one comparison, and goes with no other way of printing; leave it out")

func (c *CLI) findCases(ctx context.Context, o compareOptions) error {
	repository, err := history.Open(ctx, c.app.Runs, o.Workdir)
	if err != nil {
		return err
	}
	found, err := repository.Find(ctx, o.FromHistory, c.log.TestingCommit)
	if err != nil {
		return err
	}
	return c.judge(len(found.Cases) > 0, found, func() { c.out.Found(found) })
}

func (c *CLI) driveComparison(ctx context.Context, name string, maxCost meter.Money, markdown bool) error {
	report, err := c.app.Compare.Drive(ctx, name, maxCost, c.log.Trial)
	if report == nil {
		return err
	} else if err != nil {
		return brokenOff{fmt.Errorf("%w\nThe comparison has stopped, and `rein compare resume %s` carries it on", err, report.ID)}
	}
	c.log.Line("")
	if err := c.printComparison(report, markdown); err != nil {
		return err
	}
	as := engine.RunParked // It ends as a run does that stands in the same way.
	switch report.Status {
	case compare.Finished:
		return nil
	case compare.OverBudget:
		as = engine.RunOverBudget
	}
	return stopped{&record.Report{About: record.About{ID: report.ID}, Status: as}}
}

func (c *CLI) printComparison(report *compare.Report, markdown bool) error {
	return c.print(report, func() {
		if markdown {
			c.out.Text(report.Markdown())
		} else {
			c.out.Comparison(report)
		}
	})
}

func (c *CLI) compareListCommand(markdown *bool) *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the comparisons", Args: argumentsOfUse,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if *markdown {
				return errMarkdown
			}
			list := c.app.Compare.List(cmd.Context())
			return c.print(list, func() { c.out.Comparisons(list) })
		},
	}
}

func (c *CLI) compareShowCommand(markdown *bool) *cobra.Command {
	return &cobra.Command{
		Use: "show ID", Short: `Show a comparison, by its id, a unique prefix or "last"`, Args: argumentsOfUse,
		RunE: func(cmd *cobra.Command, args []string) error {
			if *markdown && c.json {
				return errMarkdown
			}
			report, err := c.app.Compare.Show(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return c.printComparison(report, *markdown)
		},
	}
}

func (c *CLI) compareResumeCommand(markdown *bool) *cobra.Command {
	var maxCost meter.Money
	cmd := &cobra.Command{
		Use: "resume ID", Short: "Carry a comparison on, and pay for no finished step again", Args: argumentsOfUse,
		RunE: func(cmd *cobra.Command, args []string) error {
			if *markdown && c.json {
				return errMarkdown
			}
			return c.driveComparison(cmd.Context(), args[0], maxCost, *markdown)
		},
	}
	capFlag(cmd.Flags(), "max-cost", "cap all its trials, past and future, at `USD` dollars", &maxCost)
	return cmd
}
