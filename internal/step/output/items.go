package output

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/journal/blob"
)

// Items is a step whose items have all ended.
type Items struct {
	Blobs *blob.Store
	Step  *flow.Step
	Input []protocol.Source // of the step itself
	Parts []protocol.Source // one for each item, in order

	// Decode and Words read an item's JSON and its text as a reference in the flow would.
	Decode func(ref protocol.Ref, value any) error
	Words  func(*flow.Step, protocol.Source) (string, error)
}

// Join sets the text, the list of items and the list of failures in out.
func (s Items) Join(out *protocol.Output) (err error) {
	if out.Text, err = Join(s.Blobs, s.itemsWithText(), func(protocol.Source) string { return "" }); err != nil {
		return err
	}
	if out.Items, err = s.itemList(); err != nil {
		return err
	}
	out.Missing, err = Capture(s.Blobs, io.Discard, s.writeFailures)
	return err
}

// itemsWithText lists the items that succeeded. Reviews that each passed the same
// work on count once.
func (s Items) itemsWithText() (items []protocol.Source) {
	passedOn := false
	for _, item := range s.Parts {
		if item.Status != protocol.OK {
			continue
		}
		passesOn := s.Step.Agent != nil && s.Step.Agent.Verdict && len(s.Input) > 0 && item.Output.Text == s.Input[0].Output.Text
		if !passesOn || !passedOn {
			items = append(items, item)
		}
		passedOn = passedOn || passesOn
	}
	return items
}

func (s Items) writeFailures(w io.Writer) error {
	for _, item := range s.Parts {
		if item.Status != protocol.Failed {
			continue
		}
		value, err := s.Blobs.Read(item.Item)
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

// itemList stores the list that ID.items reads, an item at a time.
func (s Items) itemList() (protocol.Ref, error) {
	w := s.Blobs.NewWriter()
	defer w.Discard()
	_, err := io.WriteString(w, "[")
	for i, item := range s.Parts {
		if i > 0 && err == nil {
			_, err = io.WriteString(w, ",")
		}
		entry, entryErr := s.entryOf(item)
		if err = cmp.Or(err, entryErr); err != nil {
			return protocol.Ref{}, err
		}
		err = w.WriteJSON(entry)
	}
	if _, endErr := io.WriteString(w, "]"); cmp.Or(err, endErr) != nil {
		return protocol.Ref{}, cmp.Or(err, endErr)
	}
	return w.Commit()
}

func (s Items) entryOf(item protocol.Source) (map[string]any, error) {
	entry := map[string]any{"error": nil}
	var value any
	if err := s.Decode(item.Item, &value); err != nil {
		return nil, err
	}
	if entry["item"] = value; item.Problem != "" {
		entry["error"] = item.Problem
	}
	if err := s.Decode(item.Output.Fields, &entry); err != nil {
		return nil, err
	}
	text, err := s.Words(s.Step, item)
	entry[flow.PartStatus], entry[flow.PartText] = string(item.Status), text
	return entry, err
}
