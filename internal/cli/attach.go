package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"rein/internal/cli/view"
	"rein/internal/engine"
	"rein/internal/journal"
	"rein/internal/run"
	"rein/internal/run/attach"
	"rein/internal/sys/detach"
)

func (c *CLI) attachCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "attach [RUN]",
		Short: "Follow a run that goes on elsewhere",
		Long: `Follow a run that another process drives, answer its questions, and end with its
result and exit code. Ctrl-C only leaves. With no RUN, take the newest that is
running, or else the last.`,
		ValidArgsFunction: c.byPosition(c.runIDs),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, err := c.runToAttach(args)
			if err != nil {
				return err
			}
			follower, err := attach.Open(c.app.Runs, name)
			if err != nil {
				return err
			}
			return c.attach(cmd.Context(), follower)
		},
	}
}

func (c *CLI) runToAttach(args []string) (string, error) {
	if len(args) > 0 {
		return args[0], nil
	}
	history, err := c.app.Runs.History(journal.Filter{Statuses: []engine.RunStatus{engine.RunRunning}, Limit: 1})
	if err != nil || len(history.Runs) == 0 {
		return "last", err
	}
	return history.Runs[0].ID, nil
}

func (c *CLI) attach(ctx context.Context, f *attach.Follower) error {
	c.log.Following(f.Notice)
	a := &attendant{app: c.app, id: f.Notice.ID, asked: map[int]bool{}, decide: c.decideDetached}
	var err error
	if c.log.CanRedraw() {
		a.live, a.keyboard = view.NewLive(c.log, f.Notice, f.Steps()), view.NewKeyboard(c.Stdin)
		err = a.accompany(ctx, f)
		a.live.Close()
	} else {
		err = f.Follow(ctx, view.NewProgress(c.log))
	}
	if err != nil {
		return brokenOff{err}
	}
	shown, err := c.app.Runs.Show(context.WithoutCancel(ctx), a.id)
	if err != nil {
		return brokenOff{err}
	}
	if shown.Status == engine.RunRunning {
		c.log.Standing("Left", shown.Report)
		return cmp.Or[error](c.print(shown.Report, func() {}), stopped{shown.Report})
	}
	c.log.Outcome(&run.Outcome{Report: shown.Report, Warnings: f.Warnings()}, shown.Passes, a.asked)
	return c.conclude(shown.Report)
}

// accompany is attend for a run that other processes drive.
func (a *attendant) accompany(ctx context.Context, f *attach.Follower) error {
	followed := make(chan error)
	follow := func() { followed <- f.Follow(ctx, a.live) }
	go follow()
	for {
		select {
		case <-a.live.Questions():
			a.askAll(ctx)
		case err := <-followed:
			if err != nil {
				return err
			}
			a.askAll(ctx)
			if goesOn := ctx.Err() == nil && f.Moved(); !goesOn {
				return nil
			}
			go follow()
		}
	}
}

// decideDetached has another process record a decision, so that a run which that sets going outlives this one.
func (c *CLI) decideDetached(ctx context.Context, d run.Decision) (run.Delivery, error) {
	program, err := os.Executable()
	if err != nil {
		return run.Delivery{}, err
	}
	args := []string{"reject", "--detach", "--json", "--asking", strconv.Itoa(d.Asking)}
	if d.Approve {
		args[0] = "approve"
	}
	if d.Choice != "" {
		args = append(args, "--choice="+d.Choice)
	}
	if d.Note != "" {
		args = append(args, "--note="+d.Note)
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(context.WithoutCancel(ctx), program, append(args, "--", d.Run, d.Step)...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = c.Dir, c.Environ, &stdout, &stderr, detach.Apart()
	if err := cmd.Run(); err != nil {
		var answer struct{ Error string }
		_ = json.Unmarshal(stdout.Bytes(), &answer) // Without it, stderr says what happened.
		return run.Delivery{}, errors.New(cmp.Or(answer.Error, strings.TrimSpace(stderr.String()), err.Error()))
	}
	return run.Delivery{ID: d.Run, Live: true}, nil
}
