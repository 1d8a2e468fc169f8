package app

import (
	"fmt"
	"slices"

	"rein/internal/engine"
	"rein/internal/flow"
	"rein/internal/record"
	"rein/internal/textfile"
)

func (s *Session) edits() (edits []engine.Edit, err error) {
	found, err := s.folder.Edits(s.run)
	if err != nil {
		return nil, err
	}
	for _, edited := range found {
		edit, err := s.editOf(edited.Unit, edited.File)
		if err != nil {
			return nil, err
		}
		edits = append(edits, edit)
		s.Notice.remark("step %s now passes on your edit of %s", edit.Path, edited.File.Path)
	}
	return s.withLists(edits)
}

// withLists carries edits of items into the output that their step has already made of them.
func (s *Session) withLists(edits []engine.Edit) ([]engine.Edit, error) {
	for _, list := range s.run.Units() {
		items, edited := editedItems(list, edits)
		if !edited || list.Output.Items.Len() == 0 {
			continue
		}
		output, err := s.runner.Rejoin(list, items)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(edits, func(e engine.Edit) bool { return e.Path == list.Path }); i >= 0 {
			edits[i].Items = output.Items
		} else {
			edits = append(edits, engine.Edit{Path: list.Path, Text: output.Text, Items: output.Items})
		}
	}
	return edits, nil
}

func editedItems(list engine.Unit, edits []engine.Edit) (items []engine.Source, edited bool) {
	items = list.Items()
	for i := range items {
		path := fmt.Sprintf("%s[%d]", list.Path, i)
		if at := slices.IndexFunc(edits, func(e engine.Edit) bool { return e.Path == path }); at >= 0 {
			items[i].Output.Text, items[i].Output.Fields, edited = edits[at].Text, edits[at].Fields, true
		}
	}
	return items, edited
}

// fieldsOwed lists the fields that a person's text for u must give.
func fieldsOwed(root *flow.Flow, u engine.Unit) []flow.Field {
	switch sub := u.Step.Subflow; {
	case u.Item == nil && u.Step.HasItems():
		return nil
	case sub != nil && u.Output.Fields.Len() > 0 && !root.Subflows[sub.Key].Result.Empty():
		return u.Step.Output // its text is its flow's result, which its fields did not come from
	default:
		return root.FieldsOf(u.Step)
	}
}

// editOf holds a person's text to the step's fields, as a model's would be.
func (s *Session) editOf(u engine.Unit, file *textfile.File) (edit engine.Edit, err error) {
	edit = engine.Edit{Path: u.Path, Fields: u.Output.Fields, Items: u.Output.Items}
	text := s.runner.Secrets.String(file.Text)
	if owed := fieldsOwed(s.run.Flow(), u); len(owed) > 0 {
		fields, err := flow.ParseFields(owed, text)
		if err != nil {
			return edit, fmt.Errorf("%s does not give the output fields of step %s: %w", file.Path, u.Path, err)
		}
		if edit.Fields, err = s.runner.Blobs.PutJSON(fields); err != nil {
			return edit, err
		}
	}
	edit.Text, err = s.runner.Blobs.Put(text)
	return edit, err
}

func (s *Session) accepted(resume Resume) (*engine.Edit, error) {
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
	edit, err := s.editOf(u, file)
	if err != nil && resume.TextFile == "" {
		err = fmt.Errorf("%w; give them with --text FILE", err)
	}
	if err == nil && u.Item == nil && u.Step.HasItems() {
		var soFar engine.Output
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
	ref := u.Output.Text
	if input := u.Input(); ref.Len() == 0 && len(input) > 0 {
		ref = input[0].Output.Text
	}
	text, err := s.runner.Blobs.Read(ref)
	return &textfile.File{Path: "its last text", Text: text}, err
}

func (s *Session) goingBackTo(name string) (string, error) {
	path, err := pathOf(s.run, name)
	if err == nil && !slices.ContainsFunc(s.run.Passes(), func(p engine.Pass) bool { return p.Path == path }) {
		if u, _ := s.run.Unit(path); u.Status != engine.Failed {
			err = fmt.Errorf("step %s has never run, so there is no going back to it; name an earlier step", path)
		}
	}
	return path, err
}
