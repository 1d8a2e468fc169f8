package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"rein/internal/engine"
	"rein/internal/flow"
	"rein/internal/provider"
)

func readsItem(refs []flow.Ref) bool {
	return slices.ContainsFunc(refs, func(ref flow.Ref) bool { return ref.Source == flow.FromItem })
}

func (j *job) listItems() error {
	items, err := j.items()
	if err != nil {
		return err
	}
	if len(items) > flow.MaxSteps {
		return fmt.Errorf("it has %d items, and the limit is %d", len(items), flow.MaxSteps)
	}
	j.result.Ending, j.result.Items = engine.EndListed, make([]engine.Ref, len(items))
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
		if items, err = each.List(j.values.lookup); err != nil {
			return nil, fmt.Errorf("%s: each: %w", each.Pos, err)
		}
		return items, nil
	}
	input, err := j.input()
	if err != nil {
		return nil, err
	}
	plan, err := j.Blobs.Original(input)
	for line := range strings.Lines(plan) {
		if strings.Contains(line, "|") {
			items = append(items, strings.TrimSpace(line))
		}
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
func (r *Runner) Rejoin(list engine.Unit, items []engine.Source) (engine.Output, error) {
	j := &job{Runner: r, step: list.Step, launch: &engine.Launch{Parts: items, Input: list.Input()}}
	j.values.job = j
	err := j.joinItems()
	return j.result.Output, err
}

func (j *job) joinItems() (err error) {
	out := &j.result.Output
	if out.Text, err = j.joined(j.itemsWithText(), func(engine.Source) string { return "" }); err != nil {
		return err
	}
	if out.Items, err = j.itemList(); err != nil {
		return err
	}
	out.Missing, err = j.capture(io.Discard, j.writeFailures)
	return err
}

// itemsWithText lists the items that succeeded. Reviews that each passed the same
// work on count once.
func (j *job) itemsWithText() (items []engine.Source) {
	passedOn := false
	for _, item := range j.launch.Parts {
		if item.Status != engine.OK {
			continue
		}
		passesOn := j.step.Agent != nil && j.step.Agent.Verdict && len(j.launch.Input) > 0 && item.Output.Text == j.launch.Input[0].Output.Text
		if !passesOn || !passedOn {
			items = append(items, item)
		}
		passedOn = passedOn || passesOn
	}
	return items
}

func (j *job) writeFailures(w io.Writer) error {
	for _, item := range j.launch.Parts {
		if item.Status != engine.Failed {
			continue
		}
		value, err := j.Blobs.Read(item.Item)
		if err != nil {
			return err
		}
		why, _, _ := strings.Cut(item.Problem, "\n")
		if _, err := fmt.Fprintf(w, "%.200s: %s\n", value, why); err != nil {
			return err
		}
	}
	return nil
}

func countFailed(items []engine.Source) (n int) {
	for _, item := range items {
		if item.Status == engine.Failed {
			n++
		}
	}
	return n
}

// itemList stores the list that ID.items reads, an item at a time.
func (j *job) itemList() (engine.Ref, error) {
	w := j.Blobs.NewWriter()
	defer w.Discard()
	_, err := io.WriteString(w, "[")
	for i, item := range j.launch.Parts {
		if i > 0 && err == nil {
			_, err = io.WriteString(w, ",")
		}
		entry, entryErr := j.entryOf(item)
		if err = cmp.Or(err, entryErr); err != nil {
			return engine.Ref{}, err
		}
		err = w.WriteJSON(entry)
	}
	if _, endErr := io.WriteString(w, "]"); cmp.Or(err, endErr) != nil {
		return engine.Ref{}, cmp.Or(err, endErr)
	}
	return w.Commit()
}

func (j *job) entryOf(item engine.Source) (map[string]any, error) {
	entry := map[string]any{"error": nil}
	var value any
	if err := j.values.decode(item.Item, &value); err != nil {
		return nil, err
	}
	if entry["item"] = value; item.Problem != "" {
		entry["error"] = item.Problem
	}
	if err := j.values.decode(item.Output.Fields, &entry); err != nil {
		return nil, err
	}
	text, err := j.values.wordsOf(j.step, item)
	entry[flow.PartStatus], entry[flow.PartText] = string(item.Status), text
	return entry, err
}
