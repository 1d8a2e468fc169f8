package step

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/step/fail"
	"rein/internal/step/output"
	"rein/internal/step/values"
)

// action does one kind of step.
type action func(*job, context.Context) error

// actions has an entry for each kind of step in flow.Language.
var actions = map[flow.Kind]action{
	flow.KindAgent:     (*job).askAgent,
	flow.KindRun:       (*job).runCommand,
	flow.KindSuite:     (*job).runSuite,
	flow.KindMedia:     (*job).makeMedia,
	flow.KindJoin:      (*job).join,
	flow.KindFlow:      (*job).enter,
	flow.KindCondition: passing((*job).decideCondition),
	flow.KindApprove:   passing((*job).askPerson),
	flow.KindWrite:     passing((*job).writeFile),
	flow.KindEmit:      passing((*job).emit),
	flow.KindWait:      passing((*job).awaitEvent),
	flow.KindSleep:     passing((*job).sleep),
	flow.KindLog:       passing((*job).log),
	flow.KindFail:      passing((*job).fail),
	flow.KindStop:      passing(func(*job, context.Context) error { return nil }), // The engine does the stopping.
}

// act does what the step's kind says.
func (j *job) act(ctx context.Context) error {
	do := actions[j.step.Kind]
	if do == nil {
		return fmt.Errorf("this version of rein cannot do a %s step", j.step.Kind)
	}
	return do(j, ctx)
}

// passing wraps the action of a kind that has no text of its own, and so passes its input on.
func passing(do action) action {
	return func(j *job, ctx context.Context) error {
		if err := j.passInputOn(); err != nil {
			return err
		}
		return do(j, ctx)
	}
}

// message is the step's question, event or message, as people will see it.
func (j *job) message() (string, error) {
	text, err := j.values.To(values.ForPerson).Render(j.step.Text)
	return j.Secrets.String(text), err
}

func (j *job) log(context.Context) (err error) {
	j.detail.Message, err = j.message()
	return err
}

func (j *job) fail(context.Context) error {
	message, err := j.message()
	return cmp.Or[error](err, fail.With(protocol.CauseRefused, "%s", message))
}

func (j *job) sleep(context.Context) error {
	j.await(protocol.Wait{For: protocol.CauseSleep, Question: fmt.Sprint("Sleeping for ", j.step.Sleep)})
	return nil
}

func (j *job) awaitEvent(context.Context) error {
	event, err := j.message()
	if err != nil {
		return err
	}
	event = strings.TrimSpace(event)
	j.await(protocol.Wait{For: protocol.CauseEvent, Event: event, Question: "Waiting for the event " + event})
	return nil
}

func (j *job) await(wait protocol.Wait) {
	j.result.Ending, j.result.Wait = protocol.EndWaiting, &wait
}

// skipped asks the step's if: of each item when it reads the item, and else once.
func (j *job) skipped() (bool, error) {
	condition := j.step.If
	if condition == nil || j.launch.Forced || j.step.HasItems() && flow.ReadsItem(condition.Refs()) != (j.launch.Item != nil) {
		return false, nil
	}
	holds, err := condition.Bool(j.values.Lookup)
	if err != nil {
		return false, fmt.Errorf("%s: if: %w", condition.Pos, err)
	}
	return !holds, nil
}

func (j *job) decideCondition(context.Context) error {
	holds, err := j.step.Condition.Bool(j.values.Lookup)
	if err != nil {
		return fmt.Errorf("%s: %w", j.step.Condition.Pos, err)
	}
	j.result.Output.Outcome = strconv.FormatBool(holds)
	return nil
}

func (j *job) join(context.Context) (err error) {
	j.result.Output.Text, err = output.Join(j.Blobs, j.launch.Input, func(source protocol.Source) string {
		if j.step.First {
			return ""
		}
		return "--- " + source.ID + " ---\n"
	})
	return err
}

func (j *job) emit(context.Context) error {
	event, err := j.message()
	if err != nil {
		return err
	}
	data, err := j.values.Render(j.step.Data)
	if err != nil {
		return err
	}
	j.result.Emitted = &protocol.Signal{Name: strings.TrimSpace(event)}
	j.result.Emitted.Data, err = j.store(data)
	return err
}

func (j *job) askPerson(ctx context.Context) error {
	question, err := j.message()
	if err != nil {
		return err
	}
	wait := protocol.Wait{For: protocol.CauseApproval, Question: question, Show: j.result.Output.Text}
	if !j.step.Show.Empty() {
		shown, err := j.values.To(values.ForPerson).Render(j.step.Show)
		if err != nil {
			return err
		}
		if wait.Show, err = j.store(shown); err != nil {
			return err
		}
	}
	tree, err := j.snapshot(ctx)
	if j.launch.Prior.Judged != "" {
		wait.Notice = "Files changed after this was last asked, so that answer did not count."
	}
	j.result.Output.Judged, j.result.Before, j.result.After = tree, tree, tree
	j.await(wait)
	return err
}

// enter works out what a sub-flow is given.
func (j *job) enter(ctx context.Context) error {
	inputs := map[string]any{}
	for _, input := range j.flowAt(j.step.Subflow.Key).Inputs {
		if input.Default != nil {
			inputs[input.Name] = *input.Default
		}
	}
	for _, pair := range j.step.Subflow.With {
		value, err := j.values.ValueOf(pair.Value)
		if err != nil {
			return err
		}
		inputs[pair.Name] = value
	}
	frame, err := j.frameOf(inputs)
	if err != nil {
		return err
	}
	if j.launch.Worktree != "" {
		frame.Origin, err = j.snapshot(ctx)
	}
	j.result.Ending, j.result.Frame = protocol.EndEntered, frame
	return err
}

func (j *job) frameOf(inputs map[string]any) (frame protocol.Frame, err error) {
	frame = j.launch.Frame
	var taskErr error
	if task, given := inputs["task"]; given {
		frame.Task, taskErr = j.store(flow.Format(task))
	}
	frame.Inputs, err = j.Blobs.KeepJSON(inputs)
	return frame, cmp.Or(taskErr, err)
}
