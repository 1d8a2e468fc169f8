package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/spf13/cobra"

	"rein/internal/eval"
	"rein/internal/meter"
	"rein/internal/sys/atomicfile"
)

type testOptions struct {
	eval.Test
	record, name, junit string
}

func (c *CLI) testCommand() *cobra.Command {
	var o testOptions
	cmd := &cobra.Command{
		Use:   "test [FLOW...]",
		Short: "Run flows' cases, at no cost",
		Long: "Run each case of the flows in a scratch project, with its scripted replies in place of a model.\n" +
			"With no FLOW, run every case of the project. A case that fails, or having none, gives exit code 1.",
		Example:           "  rein test --record last\n  rein test\n  rein test review --live --max-cost 2",
		Args:              cobra.ArbitraryArgs,
		ValidArgsFunction: c.completing(c.flowNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.Flows = args
			if err := o.check(); err != nil {
				return err
			}
			if o.record != "" {
				return c.record(cmd.Context(), o)
			}
			return c.test(cmd.Context(), o)
		},
	}
	flags := cmd.Flags()
	flags.Func("run", "run only the cases whose FLOW/CASE matches `REGEXP`", func(text string) (err error) {
		o.Match, err = regexp.Compile(text)
		return err
	})
	flags.BoolVar(&o.Update, "update", false, "accept what now happens as what is expected, and the prompts as they now are")
	flags.StringVar(&o.junit, "junit", "", "also write the results to `FILE`, as JUnit XML")
	flags.StringVar(&o.record, "record", "", "make a case of `RUN`")
	flags.StringVar(&o.name, "name", "", "with --record: call the case `NAME`")
	flags.BoolVar(&o.Live, "live", false, "have real agents answer, and judge the outcome, gates and promises")
	c.choiceFlags(cmd, &o.Choices)
	maxCostFlag(cmd, &o.MaxCost)
	flags.Lookup("max-cost").Usage = "with --live: cap all the cases together at `USD` dollars"
	return cmd
}

func (o testOptions) check() error {
	switch {
	case o.record != "" && (len(o.Flows) > 0 || o.Match != nil || o.Update || o.Live || o.junit+o.Workdir != ""):
		return errors.New("--record makes one case, of the run's own flow and folder; give it only --name")
	case o.record == "" && o.name != "":
		return errors.New("--name names the case that --record makes; --run chooses cases to run")
	case o.Live && o.Update:
		return errors.New("--update takes what a replay does, and --live is none; keep one")
	case !o.Live && (o.Provider+o.Replies != "" || len(o.ModelFor) > 0 || o.MaxCost > 0):
		return errors.New("--provider, --replies, --model-for and --max-cost are for real agents; add --live")
	default:
		return nil
	}
}

func (c *CLI) test(ctx context.Context, o testOptions) error {
	o.Began = func(cases int, limit meter.Money) {
		if o.Live {
			c.log.TryingLive(cases, limit)
		}
	}
	if !c.json {
		o.Ended = c.out.Case
	}
	report, err := c.app.Eval.Test(ctx, o.Test)
	if err != nil {
		return err
	}
	err = c.judge(report.OK, report, func() { c.out.Tested(report) })
	if o.junit != "" {
		if err := atomicfile.Replace(c.app.Runs.Abs(o.junit), atomicfile.Options{}, report.JUnit); err != nil {
			return fmt.Errorf("--junit: %w", err)
		}
	}
	return err
}

func (c *CLI) record(ctx context.Context, o testOptions) error {
	recorded, err := c.app.Eval.Record(ctx, o.record, o.name)
	if err != nil {
		return err
	}
	return c.judge(recorded.OK(), recorded, func() { c.out.Recorded(recorded) })
}
