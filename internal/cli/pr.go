package cli

import (
	"errors"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/run"
	"rein/internal/run/record"
)

var errRoundsAlone = errors.New("--rounds bounds the revisions of --follow; add that")

func (c *CLI) prCommand() *cobra.Command {
	var propose run.Propose
	cmd := &cobra.Command{
		Use:   "pr RUN",
		Short: "Open or update a run's pull request",
		Long: `Push a run's branch and open its pull request, with the report as its body, and
print its address. Work that is not fully proven opens as a draft. Given again,
it updates the same pull request.

The exit code is 0 once that is there, 1 if there is nothing to propose, and 2
if the forge refuses. With --follow it is the run's.`,
		ValidArgsFunction: c.completing(c.runIDs),
		RunE: func(cmd *cobra.Command, args []string) error {
			if propose.Rounds > 0 && !propose.Follow {
				return errRoundsAlone
			}
			session, err := c.app.Runs.Publish(cmd.Context(), args[0], propose)
			if err != nil || c.copy != nil {
				return c.driveIfDue(cmd.Context(), session, err)
			}
			outcome, err := c.follow(cmd.Context(), session)
			if err != nil {
				return err
			}
			return c.proposed(outcome.Report, session.Passes(), propose.Follow)
		},
	}
	proposeFlags(cmd, &propose)
	return cmd
}

func proposeFlags(cmd *cobra.Command, into *run.Propose) {
	flags := cmd.Flags()
	flags.StringVar(&into.Base, "base", "", "propose the work for `BRANCH` (default: yours if the forge has it, else its default)")
	flags.BoolVar(&into.Follow, "follow", false, "wait for the pull request's checks and reviews, and answer them")
	flags.Func("rounds", "let --follow revise the work at most `N` times (default 3)", func(text string) (err error) {
		if into.Rounds, err = strconv.Atoi(text); err != nil || into.Rounds < 1 {
			return errors.New("it must be a whole number, of 1 or more")
		}
		return nil
	})
}

// proposed prints the addresses. A run that had stopped short stays so, and that is no failure of this command's.
func (c *CLI) proposed(report *record.Report, passes []record.Pass, followed bool) error {
	if err := c.print(report, func() {
		for _, pull := range report.PullRequests {
			c.out.Line("%s", pull.URL)
		}
	}); err != nil {
		return err
	}
	slices.Reverse(passes)
	last := slices.IndexFunc(passes, func(p record.Pass) bool { return p.Phase.Delivers() })
	switch {
	case followed && report.Status != engine.RunOK:
		return stopped{report}
	case last >= 0 && passes[last].Outcome != protocol.EndDone:
		return brokenOff{errShown}
	case len(report.PullRequests) == 0:
		return errShown
	default:
		return nil
	}
}
