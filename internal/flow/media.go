package flow

// The fields of a media step.
const (
	MediaFile   = "file_path"
	MediaPrompt = "prompt"
)

// Fields lists the fields of the step's result: those that it declares, or those of its kind.
func (s *Step) Fields() []Field {
	if s.Kind == KindMedia {
		return []Field{{Name: MediaFile, Type: FieldText}, {Name: MediaPrompt, Type: FieldText}}
	}
	return s.Output
}
