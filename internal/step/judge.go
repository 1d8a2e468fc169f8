package step

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/git/repo"
	"rein/internal/step/confine"
	"rein/internal/step/fail"
	"rein/internal/step/gate"
	"rein/internal/step/risk"
	"rein/internal/step/values"
)

// regate judges the step's last output again, as it and the files now stand.
func (j *job) regate(ctx context.Context) error {
	j.result.Output = j.launch.Prior
	if j.step.Kind == flow.KindAgent && !j.isList() {
		if err := j.checkStrays(ctx); err != nil {
			return err
		}
		if err := j.readVerdict(); err != nil {
			return err
		}
	}
	return j.finishOff(ctx)
}

func (j *job) isList() bool { return j.step.HasItems() && j.launch.Item == nil }

// judge holds the step's output to its fields and its gates. A fanout's gates see
// its joined text; any other step's see each item.
func (j *job) judge(ctx context.Context) error {
	if !j.isList() {
		if err := j.readFields(); err != nil {
			return err
		}
	}
	if j.isList() != j.step.Fanout {
		return nil
	}
	if err := j.runGates(ctx); err != nil {
		return err
	}
	return j.gateFailure()
}

func (j *job) readFields() error {
	if len(j.step.Output) == 0 {
		return nil
	}
	text, err := j.Blobs.Original(j.result.Output.Text)
	if err != nil {
		return err
	}
	fields, err := flow.ParseFields(j.step.Output, text)
	if err != nil && j.step.Agent != nil && j.step.Agent.Verdict && !strings.Contains(text, `{"`) {
		// A review is whole without the fields that it may leave out.
		fields, err = flow.ParseFields(j.step.Output, "{}")
	}
	if err != nil {
		return fail.With(protocol.CauseOutput, "%v", err)
	}
	j.result.Output.Fields, err = j.storeFields(fields)
	return err
}

func (j *job) runGates(ctx context.Context) error {
	mustProduce := ""
	if j.step.Agent != nil {
		mustProduce = j.step.Agent.MustProduce
	}
	if len(j.step.Gates) == 0 && mustProduce == "" {
		return nil
	}
	subject, err := j.subject(ctx, j.values, j.launch.Earlier, j.step.Gates)
	if err != nil {
		return err
	}
	if mustProduce != "" {
		j.detail.Gates = append(j.detail.Gates, produces(subject, mustProduce))
	}
	if !j.step.HasCommandGate() {
		return j.askGates(ctx, subject)
	}
	if j.copy == nil && len(commandGates(j.step)) == 0 {
		// Suites run in a copy of their own, so what changes here meanwhile is neither the step's doing nor judged.
		if j.result.After, err = j.snapshot(ctx); err != nil {
			return err
		}
		j.result.Output.Judged = j.result.After
		if j.result.Before == "" && !j.ranCommand() {
			j.result.Before = j.result.After
		}
		return j.askGates(ctx, subject)
	}
	if j.result.Before == "" && j.copy == nil && !j.ranCommand() {
		if j.result.Before, err = j.snapshot(ctx); err != nil {
			return err
		}
	}
	if err := j.askGates(ctx, subject); err != nil {
		return err
	}
	// What a gate's own command leaves behind is part of the tree that it judged.
	if j.result.Output.Judged, err = j.judgedTree(ctx); j.copy == nil {
		j.result.After = j.result.Output.Judged
	}
	return err
}

func (j *job) askGates(ctx context.Context, subject *gate.Subject) error {
	for _, g := range j.step.Gates {
		result := j.askGate(ctx, g, subject)
		if g.Command != nil && j.copy != nil {
			j.copy.used = true
		}
		j.commandFailed = j.commandFailed || g.Command != nil && result.Status != gate.Passed
		result.Detail, result.Said = j.inUsersTerms(result.Detail), j.inUsersTerms(result.Said)
		j.detail.Gates = append(j.detail.Gates, result)
	}
	return ctx.Err()
}

func produces(subject *gate.Subject, marker string) gate.Result {
	result := gate.Result{Gate: "must_produce", Status: gate.Passed}
	if text, err := subject.Text(); err != nil {
		result.Status, result.Detail = gate.Broken, err.Error()
	} else if !strings.Contains(text, marker) {
		result.Status, result.Detail = gate.Failed, fmt.Sprintf("the answer must contain %q", marker)
	}
	return result
}

// gateFailure reports a broken gate before a failed one: no agent can repair that.
func (j *job) gateFailure() error {
	for _, status := range []gate.Status{gate.Broken, gate.Failed} {
		var said []string
		for _, result := range j.detail.Gates {
			if result.Status == status {
				said = append(said, fmt.Sprintf("gate %s %s: %s", result.Gate, status, result.Detail))
			}
		}
		if len(said) > 0 && status == gate.Broken {
			return fail.With(protocol.CauseBrokenGate, "%s", strings.Join(said, "\n"))
		} else if len(said) > 0 {
			why := fail.With(protocol.CauseGate, "%s", strings.Join(said, "\n"))
			if len(said) == 1 { // a person's yes to the tests would not mend another gate's failure
				why.Objections = j.tests.objections
			}
			return why
		}
	}
	return nil
}

func (j *job) subject(ctx context.Context, v values.Values, earlier []protocol.Ref, gates []flow.Gate) (*gate.Subject, error) {
	folder, err := j.folder(ctx)
	if err != nil {
		return nil, err
	}
	text := j.result.Output.Text
	subject := &gate.Subject{
		Text: sync.OnceValues(func() (string, error) { return j.Blobs.Original(text) }),
		File: func() (string, error) { return j.scratchCopy(text) },
		Dir:  folder.Dir, Secrets: j.Secrets, Mark: j.mark(), Lookup: v.To(values.ForGate).Lookup, Tests: j.judgeByTests,
		Earlier: func(yield func(string, error) bool) {
			for _, ref := range earlier {
				if !yield(j.Blobs.Original(ref)) {
					return
				}
			}
		},
		Ranking: func() risk.Ranking {
			ranking, _ := j.ranking(ctx) // with none, a gate runs its full command
			return ranking
		},
	}
	if origin := v.Frame.Origin; origin != "" {
		subject.Files = j.judgedFiles
		subject.Original = func(ctx context.Context) (string, error) {
			dir, err := os.MkdirTemp("", "rein-original-")
			if err != nil {
				return "", err
			}
			j.scratch = append(j.scratch, dir)
			return dir, folder.Export(ctx, origin, dir)
		}
	}
	if slices.ContainsFunc(gates, func(g flow.Gate) bool { return g.Command != nil }) {
		err = j.placeCommands(ctx, folder, subject)
	}
	return subject, err
}

// placeCommands says where a gate's commands run, and with what. They may run an agent's code, so they get what an agent gets.
func (j *job) placeCommands(ctx context.Context, folder *repo.Folder, subject *gate.Subject) error {
	if !j.Flow.HasWritingAgent() || j.OwnGates {
		env, err := j.environment(ctx, folder)
		if j.Guard.InTrial() && !j.OwnGates {
			env, subject.Sandbox, err = j.confineInTrial(ctx, folder)
		}
		subject.Env = confine.ForAgents(env)
		j.returnCopy() // Its work is in the folder by now.
		return err
	}
	permits, err := j.permissions(ctx)
	if err != nil {
		return err
	}
	if j.step == nil || j.step.Agent == nil || !j.step.Agent.InPlace {
		if err := j.borrowCopy(ctx, permits); err != nil {
			return err
		}
	}
	permits.Readable = []string{j.Blobs.Dir, j.mediaDir()}
	subject.Dir, subject.Sandbox = j.workDir(folder), new(j.enforced(ctx, folder, permits).Sandbox)
	subject.Env, err = j.confinedEnvironment(ctx, folder, subject.Dir)
	return err
}

// scratchCopy gives a gate's command a file that it cannot damage the record through.
func (j *job) scratchCopy(text protocol.Ref) (string, error) {
	file, err := os.CreateTemp("", "rein-output-*.md")
	if err != nil {
		return "", err
	}
	j.scratch = append(j.scratch, file.Name())
	return file.Name(), cmp.Or(j.Blobs.WriteOriginal(file, text), file.Close())
}
