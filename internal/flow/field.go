package flow

import "rein/internal/text/diag"

// FieldType is the type of a declared output.
type FieldType string

// The types of field.
const (
	FieldText   FieldType = "text"
	FieldList   FieldType = "list" // of texts
	FieldJSON   FieldType = "json" // any JSON value
	FieldObject FieldType = "object"
	FieldNumber FieldType = "number"
	FieldBool   FieldType = "bool"
	FieldChoice FieldType = "choice" // one of Field.Choices
)

// IsJSON reports whether a value of the type has parts that are not declared.
func (t FieldType) IsJSON() bool { return t == FieldJSON || t == FieldObject }

// Field is one declared part of a step's output.
type Field struct {
	Name        string    `json:"name"`
	Type        FieldType `json:"type"`
	Choices     []string  `json:"choices,omitempty"`
	Optional    bool      `json:"optional,omitempty"`
	Description string    `json:"description,omitempty"`
	Pos         diag.Pos  `json:"pos,omitzero"`
}

// These are the parts that templates and expressions can read from any step, besides its own fields.
const (
	PartText   = "text"
	PartFile   = "file"
	PartStatus = "status"
	PartJSON   = "json"  // the text read as JSON, unless the step has a field of this name
	PartItems  = "items" // of a step with items: a list of {item, status, text} and each one's fields
)

// These are the built-in fields of media, write and suite steps.
const (
	FilePath    = "file_path" // of a media or write step
	MediaPrompt = "prompt"

	SuiteCommand = "command"
	SuiteConfig  = "config"
	SuiteBroken  = "broken"
)
