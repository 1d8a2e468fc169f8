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

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/flow/shell"
	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/step/confine"
	"rein/internal/step/fail"
	"rein/internal/step/output"
	"rein/internal/sys/awake"
	"rein/internal/sys/proc"
)

// Variables that tell a child process where it is running.
const (
	RunVariable  = "REIN_RUN_ID"
	stepVariable = "REIN_STEP"
)

// outputTail is how much of a failed command's output its failure quotes.
const outputTail = 4000

// environment is that of the step's child processes in a folder, with the step's own variables.
func (j *job) environment(ctx context.Context, folder *repo.Folder, more ...string) ([]string, error) {
	inherited := j.Env
	if folder.Dir != j.Trees.Dir && !j.Roaming { // so that imports resolve to the worktree
		inherited = provision.Environ(ctx, inherited, j.Trees.Dir, folder.Dir)
	}
	own, err := j.ownVariables()
	return slices.Concat(inherited, more, j.whereabouts(), own), err
}

func (j *job) whereabouts() []string {
	return []string{RunVariable + "=" + j.RunID, stepVariable + "=" + j.launch.Path}
}

// ownVariables are those that the flow gives the step.
func (j *job) ownVariables() (env []string, err error) {
	if j.step == nil {
		return nil, nil
	}
	for _, pair := range j.step.Env {
		value, err := j.values.Render(pair.Value)
		if err != nil {
			return nil, err
		}
		env = append(env, pair.Name+"="+value)
	}
	return env, nil
}

func (j *job) runCommand(ctx context.Context) error {
	if j.hasGiven("") {
		return j.execute(ctx, proc.Command{}, j.playCommand)
	}
	run := *j.step.Run
	if tool := run.Tool.Text; tool != "" {
		if len(j.Tools[tool]) == 0 {
			return j.lackTool(tool)
		}
		if err := j.checkTool(ctx, tool); err != nil {
			return err
		}
		for _, word := range j.Tools[tool] {
			run.Argv = append(run.Argv, flow.Literal(word, run.Pos))
		}
	}
	prepared, err := shell.Prepare(run, j.values.Lookup)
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
		stdin, err := j.Blobs.OpenOriginal(input)
		if err != nil {
			return err
		}
		defer stdin.Close()
		command.Stdin = stdin
	}
	defer j.commandRan()
	if j.Guard.InTrial() {
		return j.execute(ctx, command, j.runInTrial)
	}
	return j.execute(ctx, command, j.runProcess)
}

// lackTool fails the step, except in a rehearsal, which records that it was skipped.
func (j *job) lackTool(name string) (err error) {
	if !j.Rehearsal {
		return fmt.Errorf("the settings have no tool %q; name its command under tools in rein.yaml", name)
	}
	said := fmt.Sprintf("the tool %s was not run: this is a rehearsal, and the settings lack it", name)
	j.remark("%s", said)
	j.result.Ending = protocol.EndSkipped
	j.result.Output.Text, err = j.store(said)
	return err
}

func (j *job) stdin() (protocol.Ref, error) {
	if j.step.Run.Stdin == nil {
		return j.input()
	}
	text, err := j.values.Render(*j.step.Run.Stdin)
	return protocol.Ref{Text: text}, err
}

func (j *job) commandFor(ctx context.Context, prepared *shell.Prepared) (command proc.Command, err error) {
	folder, err := j.folder(ctx)
	own := folder
	if err == nil && j.step.Run.Tool.Text == "" { // A tool belongs to the settings of the run's own folder.
		own, err = j.ownFolder(ctx)
	}
	if err != nil {
		return command, err
	}
	dir, err := j.values.Render(j.step.Run.Dir)
	if err != nil {
		return command, err
	}
	if dir, err = confine.Inside(own.Dir, cmp.Or(dir, ".")); err != nil {
		return command, err
	}
	command = proc.Command{Argv: prepared.Argv, Dir: filepath.Join(own.Dir, dir), Mark: j.mark()}
	if j.Guard.InTrial() {
		command.Env, command.Sandbox, err = j.confineInTrial(ctx, folder)
		command.Env = slices.Concat(command.Env, j.Guard.Trial.RunEnv, prepared.Env)
		return command, err
	}
	command.Env, err = j.environment(ctx, folder, prepared.Env...)
	return command, err
}

func (j *job) execute(ctx context.Context, command proc.Command, run func(context.Context, proc.Command) (int, error)) error {
	limit := cmp.Or(j.step.Timeout, flow.DefaultTimeout)
	ctx, _, cancel := awake.WithTimeout(ctx, limit, fail.ErrTimeout)
	defer cancel()

	stdoutTail, stderrTail := proc.NewTail(outputTail), proc.NewTail(outputTail)
	// A tail is cut anywhere, so secrets must be gone before it is.
	cleanErr := j.Secrets.Writer(io.MultiWriter(stderrTail, watched{j}))
	var code int
	text, err := output.Capture(j.Blobs, io.MultiWriter(stdoutTail, watched{j}), func(stdout io.Writer) (err error) {
		command.Stdout, command.Stderr = stdout, cleanErr
		code, err = run(ctx, command)
		return errors.Join(err, cleanErr.Close())
	})
	j.result.Output.Text = text
	switch {
	case errors.Is(err, fail.ErrTimeout):
		return fail.With(protocol.CauseTimeout, "the command was stopped after %s; give the step a longer timeout", limit)
	case err != nil:
		return err
	case code != 0:
		j.detail.Exit = &code
		said := strings.TrimSpace(stdoutTail.String() + "\n" + stderrTail.String())
		if said == "" || !j.step.Run.IsRein() {
			said = strings.TrimSpace(fmt.Sprintf("the command exited with %d\n%s", code, said))
		}
		return fail.With(protocol.CauseExit, "%s", said).Retried(true)
	}
	return nil
}

func (j *job) runProcess(ctx context.Context, command proc.Command) (exitCode int, err error) {
	if !j.step.KeepsRunning() {
		command.Outlived = func() {
			j.remark("what it left running was ended; with `keep_running: true`, that lasts until the run ends")
		}
		return proc.Run(ctx, command)
	}
	// The server of an earlier round would hold the port.
	if _, err := proc.LedgerIn(j.Home).EndSurvivors(command.Mark); err != nil {
		return -1, err
	}
	return proc.RunAndKeep(ctx, command)
}

// ranCommand reports whether this launch has run a command in the folder, with no snapshot before it.
func (j *job) ranCommand() bool {
	return j.step != nil && j.step.Kind == flow.KindRun && j.launch.Phase == protocol.PhaseDo
}
