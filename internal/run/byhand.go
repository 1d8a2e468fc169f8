package run

import (
	"fmt"
	"path"
	"slices"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/run/record"
	"rein/internal/sys/proc"
	"rein/internal/text/textfile"
)

// edits gathers what a person has changed in outputs/.
func (s *Session) edits(accepted string) (edits []protocol.Edit, err error) {
	found, err := s.folder.Edits(s.run)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	byPath := map[string]protocol.Edit{}
	for _, edited := range found {
		u := edited.Unit
		if holdsFlow(u) && u.Status == protocol.Failed && u.Path != accepted {
			return nil, fmt.Errorf("step %s would make its text afresh, and lose your edit of %s; delete that file, or pass it on with `rein resume %s --accept %s`",
				u.Path, edited.File.Path, s.ID, proc.Quote(u.Path))
		}
		if byPath[u.Path], err = s.editOf(u, edited.File, u.Output.Text); err != nil {
			return nil, err
		}
		s.Notice.Remark("step %s now passes on your edit of %s", u.Path, edited.File.Path)
	}
	// Backwards, a step comes after all that it holds.
	for _, u := range slices.Backward(s.run.Units()) {
		if err := s.carryIntoList(u, byPath); err != nil {
			return nil, err
		}
		if edit, edited := byPath[u.Path]; edited {
			edits = append(edits, edit)
			s.carryOutOfFlow(u, byPath)
		}
	}
	return edits, nil
}

func holdsFlow(u engine.Unit) bool { return u.Step.Subflow != nil && !u.IsList() }

// carryIntoList takes edits of items into the output that their step has already made of them.
func (s *Session) carryIntoList(list engine.Unit, edits map[string]protocol.Edit) error {
	items, edited := list.Items(), false
	for i := range items {
		if edit, found := edits[fmt.Sprintf("%s[%d]", list.Path, i)]; found {
			items[i].Output.Text, items[i].Output.Fields, edited = edit.Text, edit.Fields, true
		}
	}
	if !edited || list.Output.Items.Len() == 0 {
		return nil
	}
	output, err := s.runner.Rejoin(list, items)
	if own, found := edits[list.Path]; found {
		output.Text = own.Text
	}
	edits[list.Path] = protocol.Edit{Path: list.Path, Text: output.Text, Items: output.Items}
	return err
}

// carryOutOfFlow gives u's edit to the sub-flow step that has already passed u's text on.
func (s *Session) carryOutOfFlow(u engine.Unit, edits map[string]protocol.Edit) {
	caller, found := s.run.Unit(path.Dir(u.Path))
	if _, edited := edits[caller.Path]; !found || edited || u.Item != nil || caller.Output.Text != u.Output.Text {
		return
	}
	edit := edits[u.Path]
	edit.Path = caller.Path
	if caller.Output.Fields != u.Output.Fields {
		edit.Fields = caller.Output.Fields
	}
	edits[caller.Path] = edit
}

// fieldsOwed lists the fields that a person's text for u must give.
func fieldsOwed(root *flow.Flow, u engine.Unit) []flow.Field {
	switch sub := u.Step.Subflow; {
	case u.IsList():
		return nil
	case sub != nil && u.Output.Fields.Len() > 0 && !root.Subflows[sub.Key].Result.Empty():
		return u.Step.Output // its text is its flow's result, which its fields did not come from
	default:
		return root.FieldsOf(u.Step)
	}
}

// editOf holds a person's text to the step's fields, as a model's would be. The markers that
// it has kept from the text that it was made from stand for the same secrets.
func (s *Session) editOf(u engine.Unit, file *textfile.File, from protocol.Ref) (edit protocol.Edit, err error) {
	edit = protocol.Edit{Path: u.Path, Fields: u.Output.Fields, Items: u.Output.Items}
	text, err := s.runner.Blobs.OriginalOfEdit(file.Text, from)
	if err != nil {
		return edit, fmt.Errorf("%s: %w", file.Path, err)
	}
	if owed := fieldsOwed(s.run.Flow(), u); len(owed) > 0 {
		fields, err := flow.ParseFields(owed, text)
		if err != nil {
			return edit, fmt.Errorf("%s does not give the output fields of step %s: %w", file.Path, u.Path, err)
		}
		if edit.Fields, err = s.runner.Blobs.KeepJSON(fields); err != nil {
			return edit, err
		}
	}
	edit.Text, err = s.runner.Blobs.Keep(text)
	return edit, err
}

func (s *Session) accepted(resume Resume) (*protocol.Edit, error) {
	path, err := pathOf(s.run, resume.Accept)
	if err != nil {
		return nil, err
	}
	u, _ := s.run.Unit(path)
	if len(u.Step.Outcomes()) > 0 {
		return nil, fmt.Errorf("step %s chooses between outcomes, so it cannot simply be accepted; `rein resume %s` asks it again", path, s.ID)
	}
	file, err := s.acceptedText(u, resume.TextFile)
	if err != nil {
		return nil, err
	}
	edit, err := s.editOf(u, file, lastText(u))
	if err != nil && resume.TextFile == "" {
		err = fmt.Errorf("%w; give them with --text FILE", err)
	}
	if err == nil && u.IsList() {
		var soFar protocol.Output
		soFar, err = s.runner.Rejoin(u, u.Items())
		edit.Items = soFar.Items
	}
	return &edit, err
}

// acceptedText is the person's file, or else what the step last said, or else its input.
func (s *Session) acceptedText(u engine.Unit, path string) (*textfile.File, error) {
	if path != "" {
		return textfile.Read(path)
	}
	found, err := s.folder.Edits(s.run)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(found, func(e record.HandEdit) bool { return e.Unit.Path == u.Path }); i >= 0 {
		return found[i].File, nil
	}
	text, err := s.runner.Blobs.Read(lastText(u))
	return &textfile.File{Path: "its last text", Text: text}, err
}

func lastText(u engine.Unit) protocol.Ref {
	if input := u.Input(); u.Output.Text.Len() == 0 && len(input) > 0 {
		return input[0].Output.Text
	}
	return u.Output.Text
}

func (s *Session) goingBackTo(name string) (string, error) {
	path, err := pathOf(s.run, name)
	if err == nil && !slices.ContainsFunc(s.run.Passes(), func(p engine.Pass) bool { return p.Path == path }) {
		if u, _ := s.run.Unit(path); u.Status != protocol.Failed {
			err = fmt.Errorf("step %s has never run, so there is no going back to it; name an earlier step", path)
		}
	}
	return path, err
}
