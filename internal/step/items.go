package step

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"rein/internal/blob"
	"rein/internal/engine"
	"rein/internal/flow"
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
	j.result.Ending, j.result.Items = engine.EndListed, make([]blob.Ref, len(items))
	for i, item := range items {
		value, err := json.Marshal(item)
		if err != nil {
			return fmt.Errorf("item %d: %w", i, err)
		}
		if j.result.Items[i], err = j.store(string(value)); err != nil {
			return err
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
	plan, err := j.Blobs.Read(input)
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
	done := slices.DeleteFunc(slices.Clone(j.launch.Parts), func(item engine.Source) bool { return item.Status != engine.OK })
	text, err := j.joined(done, func(engine.Source) string { return "" })
	if err != nil {
		return err
	}
	items, err := j.capture(io.Discard, j.writeItems)
	if err != nil {
		return err
	}
	j.result.Output = engine.Output{Text: text, Items: items}
	if failed := countFailed(j.launch.Parts); failed > 0 {
		j.remark("%d of %d items failed", failed, len(j.launch.Parts))
	}
	return j.judge(ctx)
}

func countFailed(items []engine.Source) (n int) {
	for _, item := range items {
		if item.Status == engine.Failed {
			n++
		}
	}
	return n
}

// writeItems writes the list that ID.items reads, an item at a time.
func (j *job) writeItems(w io.Writer) error {
	separator := ""
	if _, err := io.WriteString(w, "["); err != nil {
		return err
	}
	for _, item := range j.launch.Parts {
		entry, err := j.entryOf(item)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(w, separator+flow.Format(entry)); err != nil {
			return err
		}
		separator = ","
	}
	_, err := io.WriteString(w, "]")
	return err
}

func (j *job) entryOf(item engine.Source) (map[string]any, error) {
	entry := map[string]any{"error": nil}
	var value any
	if err := j.Blobs.ReadJSON(item.Item, &value); err != nil {
		return nil, err
	}
	if entry["item"] = value; item.Problem != "" {
		entry["error"] = item.Problem
	}
	if err := j.Blobs.ReadJSON(item.Output.Fields, &entry); err != nil {
		return nil, err
	}
	text, err := j.values.textOf(item)
	entry[flow.PartStatus], entry[flow.PartText] = string(item.Status), text
	return entry, err
}
