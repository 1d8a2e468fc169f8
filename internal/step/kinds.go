package step

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"rein/internal/engine"
	"rein/internal/flow"
)

// act does what the step's kind says.
func (j *job) act(ctx context.Context) error {
	switch j.step.Kind {
	case flow.KindAgent:
		return j.askAgent(ctx)
	case flow.KindRun:
		return j.runCommand(ctx)
	case flow.KindSuite:
		return j.runSuite(ctx)
	case flow.KindMedia:
		return j.makeMedia(ctx)
	case flow.KindJoin:
		return j.join()
	case flow.KindFlow:
		return j.enter(ctx)
	}
	if err := j.passInputOn(); err != nil {
		return err
	}
	text, err := j.values.render(j.step.Text)
	if err != nil {
		return err
	}
	return j.actWith(ctx, j.Secrets.String(text))
}

// actWith does the kinds that have no text of their own.
func (j *job) actWith(ctx context.Context, text string) (err error) {
	switch j.step.Kind {
	case flow.KindCondition:
		return j.decideCondition()
	case flow.KindApprove:
		return j.askPerson(ctx, text)
	case flow.KindWrite:
		return j.writeFile(ctx)
	case flow.KindEmit:
		return j.emit(strings.TrimSpace(text))
	case flow.KindWait:
		event := strings.TrimSpace(text)
		j.await(engine.Wait{For: engine.CauseEvent, Event: event, Question: "Waiting for the event " + event})
	case flow.KindSleep:
		j.await(engine.Wait{For: engine.CauseSleep, Question: fmt.Sprint("Sleeping for ", j.step.Sleep)})
	case flow.KindLog:
		j.detail.Message = text
	case flow.KindFail:
		return failf(engine.CauseRefused, "%s", text)
	case flow.KindStop: // the engine does it
	default:
		return fmt.Errorf("this version of rein cannot do a %s step", j.step.Kind)
	}
	return nil
}

func (j *job) await(wait engine.Wait) {
	j.result.Ending, j.result.Wait = engine.EndWaiting, &wait
}

// skipped asks the step's if: of each item when it reads the item, and else once.
func (j *job) skipped() (bool, error) {
	condition := j.step.If
	if condition == nil || j.launch.Forced || j.step.HasItems() && readsItem(condition.Refs()) != (j.launch.Item != nil) {
		return false, nil
	}
	holds, err := condition.Bool(j.values.lookup)
	if err != nil {
		return false, fmt.Errorf("%s: if: %w", condition.Pos, err)
	}
	return !holds, nil
}

func (j *job) decideCondition() error {
	holds, err := j.step.Condition.Bool(j.values.lookup)
	if err != nil {
		return fmt.Errorf("%s: %w", j.step.Condition.Pos, err)
	}
	j.result.Output.Outcome = strconv.FormatBool(holds)
	return nil
}

func (j *job) join() (err error) {
	j.result.Output.Text, err = j.joined(j.launch.Input, func(source engine.Source) string {
		if j.step.First {
			return ""
		}
		return "--- " + source.ID + " ---\n"
	})
	return err
}

func (j *job) emit(event string) error {
	data, err := j.values.render(j.step.Data)
	if err != nil {
		return err
	}
	j.result.Emitted = &engine.Signal{Name: event}
	j.result.Emitted.Data, err = j.store(data)
	return err
}

func (j *job) askPerson(ctx context.Context, question string) error {
	wait := engine.Wait{For: engine.CauseApproval, Question: question, Show: j.result.Output.Text}
	if !j.step.Show.Empty() {
		shown, err := j.values.render(j.step.Show)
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
		value, err := j.values.valueOf(pair.Value)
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
	j.result.Ending, j.result.Frame = engine.EndEntered, frame
	return err
}

func (j *job) frameOf(inputs map[string]any) (frame engine.Frame, err error) {
	frame = j.launch.Frame
	var taskErr error
	if task, given := inputs["task"]; given {
		frame.Task, taskErr = j.store(flow.Format(task))
	}
	frame.Inputs, err = j.store(flow.Format(inputs))
	return frame, cmp.Or(taskErr, err)
}

// valueOf keeps a list or an object whole when the template is nothing but that.
func (v values) valueOf(t flow.Template) (any, error) {
	if len(t.Parts) != 1 || t.Parts[0].Ref == nil {
		return v.render(t)
	}
	value, err := v.lookup(*t.Parts[0].Ref)
	switch value.(type) {
	case []any, map[string]any:
		return value, err
	default:
		return flow.Format(value), err
	}
}
