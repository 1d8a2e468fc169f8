package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/blob"
	"rein/internal/engine"
	"rein/internal/environ"
	"rein/internal/flow"
	"rein/internal/proc"
	"rein/internal/shell"
)

// Variables that tell a child process where it is running.
const (
	runVariable  = "REIN_RUN_ID"
	stepVariable = "REIN_STEP"
	// AgentVariable is set for agents, and for gates, which run what agents wrote.
	// rein takes no person's decision from a process that has it.
	AgentVariable = "REIN_AGENT"
)

// outputTail is how much of a failed command's output its failure quotes.
const outputTail = 4000

// environment is that of the step's child processes, with the step's own variables.
func (j *job) environment(more ...string) ([]string, error) {
	env := slices.Concat(j.Env, more, []string{runVariable + "=" + j.RunID, stepVariable + "=" + j.launch.Path})
	if j.step == nil {
		return env, nil
	}
	for _, pair := range j.step.Env {
		value, err := j.values.render(pair.Value)
		if err != nil {
			return nil, err
		}
		env = append(env, pair.Name+"="+value)
	}
	return env, nil
}

// agentEnvironment is that of an agent, or of a gate. It lacks the fleet's key, with
// which either could approve its own work through the server.
func (j *job) agentEnvironment() ([]string, error) {
	env, err := j.environment(AgentVariable + "=1")
	return environ.Without(env, "TEMPORAL_API_KEY"), err
}

func (j *job) runCommand(ctx context.Context) error {
	run := *j.step.Run
	if tool := run.Tool.Text; tool != "" {
		if len(j.Tools[tool]) == 0 {
			return j.lackTool(tool)
		}
		for _, word := range j.Tools[tool] {
			run.Argv = append(run.Argv, flow.Literal(word, run.Pos))
		}
	}
	prepared, err := shell.Prepare(run, j.values.lookup)
	if err != nil {
		return err
	}
	defer prepared.Close()
	command, err := j.commandFor(ctx, prepared)
	if err != nil {
		return err
	}
	input, err := j.stdin()
	if err != nil {
		return err
	}
	if input.Len() > 0 {
		stdin, err := j.Blobs.Open(input)
		if err != nil {
			return err
		}
		defer stdin.Close()
		command.Stdin = stdin
	}
	return j.execute(ctx, command)
}

// lackTool fails the step, except in a rehearsal, which records that it was skipped.
func (j *job) lackTool(name string) (err error) {
	if !j.Rehearsal {
		return fmt.Errorf("the settings have no tool %q; name its command under tools in rein.yaml", name)
	}
	said := fmt.Sprintf("the tool %s was not run: this is a rehearsal, and the settings lack it", name)
	j.remark("%s", said)
	j.result.Ending = engine.EndSkipped
	j.result.Output.Text, err = j.store(said)
	return err
}

func (j *job) stdin() (blob.Ref, error) {
	if j.step.Run.Stdin == nil {
		return j.input()
	}
	text, err := j.values.render(*j.step.Run.Stdin)
	return blob.Ref{Text: text}, err
}

func (j *job) commandFor(ctx context.Context, prepared *shell.Prepared) (command proc.Command, err error) {
	folder, err := j.folder(ctx)
	if err != nil {
		return command, err
	}
	dir, err := j.values.render(j.step.Run.Dir)
	if err != nil {
		return command, err
	}
	if dir, err = inside(folder.Dir, cmp.Or(dir, ".")); err != nil {
		return command, err
	}
	command = proc.Command{Argv: prepared.Argv, Dir: filepath.Join(folder.Dir, dir), Mark: j.mark()}
	command.Env, err = j.environment(prepared.Env...)
	return command, err
}

func (j *job) execute(ctx context.Context, command proc.Command) error {
	limit := cmp.Or(j.step.Timeout, flow.DefaultTimeout)
	ctx, cancel := withLimit(ctx, limit)
	defer cancel()

	liveOut, liveErr := j.live(), j.live()
	stdoutTail, stderrTail := proc.NewTail(outputTail), proc.NewTail(outputTail)
	// A tail is cut anywhere, so secrets must be gone before it is.
	cleanErr := j.Secrets.Writer(stderrTail)
	var code int
	text, err := j.capture(stdoutTail, func(stdout io.Writer) (err error) {
		command.Stdout, command.Stderr = io.MultiWriter(stdout, liveOut), io.MultiWriter(cleanErr, liveErr)
		code, err = proc.Run(ctx, command)
		return errors.Join(err, cleanErr.Close(), liveOut.Close(), liveErr.Close())
	})
	j.result.Output.Text = text
	switch {
	case errors.Is(err, errTimeout):
		return failf(engine.CauseTimeout, "the command was stopped after %s; give the step a longer timeout", limit)
	case err != nil:
		return err
	case code != 0:
		j.detail.Exit = &code
		said := strings.TrimSpace(stdoutTail.String() + "\n" + stderrTail.String())
		return failf(engine.CauseExit, "%s", strings.TrimSpace(fmt.Sprintf("the command exited with %d\n%s", code, said))).retried(true)
	}
	return nil
}
