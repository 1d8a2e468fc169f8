package step

import (
	"context"
	"io"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/git/repo"
	"rein/internal/provider"
	"rein/internal/step/fail"
	"rein/internal/step/gate"
	"rein/internal/sys/proc"
	"rein/internal/sys/sandbox"
)

// StandIn gives the results of commands that a trial is not to run. An empty gate means the step's own command.
type StandIn interface {
	Has(at provider.Rehearsal, gate string) bool
	// Take is called only after Has.
	Take(at provider.Rehearsal, gate string) flow.Exit
}

func (j *job) hasGiven(gate string) bool {
	return j.StandIn != nil && j.StandIn.Has(j.position(), gate)
}

// playCommand does what a run step's command is said to have done.
func (j *job) playCommand(_ context.Context, command proc.Command) (exitCode int, err error) {
	given := j.StandIn.Take(j.position(), "")
	if _, err := io.WriteString(command.Stdout, given.Stdout); err != nil {
		return -1, err
	}
	_, err = io.WriteString(command.Stderr, given.Stderr)
	return given.Code, err
}

// playSuite stands for a suite step that found no test to be broken.
func (j *job) playSuite(command string) (err error) {
	if given := j.StandIn.Take(j.position(), ""); given.Code != 0 {
		return fail.With(protocol.CauseSuite, "%s", given)
	}
	fields := map[string]any{flow.SuiteCommand: command, flow.SuiteConfig: []string{}, flow.SuiteBroken: []string{}}
	if j.result.Output.Fields, err = j.Blobs.KeepJSON(fields); err != nil {
		return err
	}
	return j.passInputOn()
}

func (j *job) askGate(ctx context.Context, g flow.Gate, subject *gate.Subject) gate.Result {
	if !j.hasGiven(g.Name) {
		return gate.Judge(ctx, g, subject)
	}
	return gate.Given(g, j.StandIn.Take(j.position(), g.Name))
}

// confineInTrial gives the environment and the sandbox of a command of the flow's own.
func (j *job) confineInTrial(ctx context.Context, folder *repo.Folder) ([]string, *sandbox.Policy, error) {
	env, err := j.confinedEnvironment(ctx, folder, folder.Dir)
	return env, j.Guard.ForOwnCommand(ctx, folder, j.Blobs.Dir, j.mediaDir()), err
}

// runInTrial is runProcess for a run step of a trial.
func (j *job) runInTrial(ctx context.Context, command proc.Command) (exitCode int, err error) {
	var done func()
	if command.Sandbox, command.Env, done, err = command.Sandbox.ForCode(command.Env); err != nil {
		return -1, err
	}
	defer done()
	exitCode, err = j.runProcess(ctx, command)
	j.commandFailed = exitCode != 0
	return exitCode, err
}
