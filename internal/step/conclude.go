package step

import (
	"context"
	"fmt"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/step/fail"
	"rein/internal/step/gate"
	"rein/internal/step/values"
)

// conclude makes the result of a flow whose steps are done, and holds it to its promises.
func (j *job) conclude(ctx context.Context) error {
	own := j.innerValues()
	if err := j.makeResult(own); err != nil {
		return err
	}
	if !j.launch.Refused {
		if err := j.keepPromises(ctx, own); err != nil {
			return err
		}
	}
	if j.step != nil {
		return j.finishOff(ctx)
	}
	if j.Roaming && j.launch.Frame.Origin != "" { // A worker takes no snapshot after a plain command.
		j.result.Before, _ = j.snapshot(ctx) // Without one, the record ends sooner.
		j.result.After = j.result.Before
	}
	return j.commit(ctx)
}

func (j *job) makeResult(own values.Values) error {
	if len(j.launch.Parts) > 0 {
		last := j.launch.Parts[0].Output
		j.result.Output = protocol.Output{Text: last.Text, Fields: last.Fields, Items: last.Items, Missing: last.Missing}
	}
	if own.Flow.Result.Empty() {
		return nil
	}
	text, err := own.Render(own.Flow.Result)
	if err != nil {
		return fmt.Errorf("%s: result: %w", own.Flow.Result.Pos, err)
	}
	j.result.Output.Text, err = j.store(text)
	return err
}

func (j *job) keepPromises(ctx context.Context, own values.Values) error {
	invariants := own.Flow.Promises.Invariants
	if len(invariants) == 0 {
		return nil
	}
	var gates []flow.Gate
	for _, invariant := range invariants {
		if invariant.Gate != nil {
			gates = append(gates, *invariant.Gate)
		}
	}
	subject, err := j.subject(ctx, own, j.launch.Inner.Earlier, gates)
	if err != nil {
		return err
	}
	var broken []string
	for _, invariant := range invariants {
		promise := gate.Keep(ctx, invariant, subject)
		promise.Detail = j.inUsersTerms(promise.Detail)
		j.detail.Promises = append(j.detail.Promises, promise)
		if promise.Status == gate.BrokenPromise {
			broken = append(broken, fmt.Sprintf("the promise %q is broken: %s", promise.Text, promise.Detail))
		}
	}
	if j.copy != nil {
		j.copy.used = true
		if _, err := j.judgedTree(ctx); err != nil {
			return err
		}
	}
	if len(broken) > 0 {
		return fail.With(protocol.CausePromise, "%s", strings.Join(broken, "\n"))
	}
	return ctx.Err()
}
