package step

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"rein/internal/engine"
	"rein/internal/flow"
	"rein/internal/git/repo"
	"rein/internal/provider"
	"rein/internal/step/confine"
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
		return failf(engine.CauseSuite, "%s", describe(given))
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
	given := j.StandIn.Take(j.position(), g.Name)
	result := gate.Result{Gate: g.Name, Status: gate.Passed, Detail: describe(given)}
	if given.Code != g.Expect {
		result.Status = gate.Failed
	}
	return result
}

func describe(given flow.Exit) string {
	return strings.TrimSpace(fmt.Sprintf("the command exited with %d\n%s%s", given.Code, given.Stdout, given.Stderr))
}

// confineInTrial gives a command of the flow's own what an agent's code would get, and the scratch project to work in.
// So it can neither change the user's folder nor push with their login.
func (j *job) confineInTrial(ctx context.Context, folder *repo.Folder) ([]string, *sandbox.Policy, error) {
	env, err := j.confinedEnvironment(ctx, folder, folder.Dir)
	policy := j.Guard.Policy(ctx, folder, j.Guard.Allow)
	policy.Readable = append(policy.Readable, j.Blobs.Dir, j.mediaDir())
	whole, _ := folder.Whole(ctx)
	policy = confine.InPlace(policy, whole, false)
	policy.Sealed = slices.DeleteFunc(policy.Sealed, func(path string) bool { return slices.Contains(folder.GitFolders(), path) })
	return env, new(policy.Granting(folder.GitFolders()...)), err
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
