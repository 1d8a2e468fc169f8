package step

import (
	"context"
	"errors"
	"fmt"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/step/output"
)

func (j *job) listItems() error {
	items, err := j.items()
	if err != nil {
		return err
	}
	if len(items) > flow.MaxSteps {
		return fmt.Errorf("it has %d items, and the limit is %d", len(items), flow.MaxSteps)
	}
	j.result.Ending, j.result.Items = protocol.EndListed, make([]protocol.Ref, len(items))
	size := 0
	for i, item := range items {
		if j.result.Items[i], err = j.Blobs.KeepJSON(item); err != nil {
			return fmt.Errorf("item %d: %w", i, err)
		}
		if size += int(j.result.Items[i].Len()); size > provider.LargestOutput {
			j.result.Items = nil
			return fmt.Errorf("listing its items: %w", provider.ErrTooLarge)
		}
	}
	return nil
}

func (j *job) items() (items []any, err error) {
	if each := j.step.Each; each != nil {
		if items, err = each.List(j.values.Lookup); err != nil {
			return nil, fmt.Errorf("%s: each: %w", each.Pos, err)
		}
		return items, nil
	}
	input, err := j.input()
	if err != nil {
		return nil, err
	}
	plan, err := j.Blobs.Original(input)
	for _, task := range flow.Tasks(plan) {
		items = append(items, task)
	}
	if err == nil && len(items) == 0 {
		err = errors.New("no line of its input holds a |, so there is nothing to fan out; " +
			"have the step before it write one task a line, as `name | what to do`")
	}
	return items, err
}

func (j *job) gather(ctx context.Context) error {
	if j.launch.Inner != nil {
		return j.conclude(ctx)
	}
	if err := j.joinItems(); err != nil {
		return err
	}
	if failed := countFailed(j.launch.Parts); failed > 0 {
		j.remark("%d of %d items failed", failed, len(j.launch.Parts))
	}
	return j.judge(ctx)
}

// Rejoin makes a step's output afresh from its items, for when a person has had a hand in them.
func (r *Runner) Rejoin(list engine.Unit, items []protocol.Source) (protocol.Output, error) {
	j := &job{Runner: r, step: list.Step, launch: &protocol.Launch{Parts: items, Input: list.Input()}}
	j.read(context.Background()) // Joining opens no folder.
	err := j.joinItems()
	return j.result.Output, err
}

func (j *job) joinItems() error {
	items := output.Items{
		Blobs: j.Blobs, Step: j.step, Input: j.launch.Input, Parts: j.launch.Parts,
		Decode: j.values.Decode, Words: j.values.WordsOf,
	}
	return items.Join(&j.result.Output)
}

func countFailed(items []protocol.Source) (n int) {
	for _, item := range items {
		if item.Status == protocol.Failed {
			n++
		}
	}
	return n
}
