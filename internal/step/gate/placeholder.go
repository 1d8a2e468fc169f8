package gate

import (
	"fmt"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/text/plain"
)

// placeholders gives {test} and {results} their values. They become references,
// as does {file}, and so are data wherever a reference is.
type placeholders map[string]string

const fromGate flow.Source = "gate"

var (
	// In a script, ${test} is the shell's own variable.
	inScript = plain.Pattern(`\$?\{(?:file|test|results)\}`)
	// In a list, only a whole word or an option's value: inside `sh -c "cat {test}"` it would be code.
	inWord = plain.Pattern(`^(?:-[\w.-]+=)?\{(?:file|test|results)\}$`)
)

func withPlaceholders(cmd flow.Command) flow.Command {
	cmd.Script = marked(cmd.Script)
	cmd.Argv = slices.Clone(cmd.Argv)
	for i, word := range cmd.Argv {
		if len(word.Parts) == 1 && inWord().MatchString(word.Parts[0].Text) {
			cmd.Argv[i] = marked(word)
		}
	}
	return cmd
}

func marked(template flow.Template) flow.Template {
	var parts []flow.Part
	for _, part := range template.Parts {
		from := 0
		for _, at := range inScript().FindAllStringIndex(part.Text, -1) {
			if name := part.Text[at[0]:at[1]]; name[0] != '$' {
				ref := &flow.Ref{Source: fromGate, Name: strings.Trim(name, "{}"), Pos: template.Pos}
				parts = append(parts, flow.Part{Text: part.Text[from:at[0]]}, flow.Part{Ref: ref})
				from = at[1]
			}
		}
		part.Text = part.Text[from:]
		parts = append(parts, part)
	}
	return flow.Join(template.Pos, parts...)
}

func uses(cmd *flow.Command, placeholder string) bool {
	marked := withPlaceholders(*cmd)
	return slices.ContainsFunc(append(marked.Argv, marked.Script), func(t flow.Template) bool {
		return slices.ContainsFunc(t.Refs(), func(ref flow.Ref) bool { return ref.Source == fromGate && ref.Name == placeholder })
	})
}

func (s *Subject) lookup(given placeholders) flow.Lookup {
	return func(ref flow.Ref) (any, error) {
		value, ok := given[ref.Name]
		switch {
		case ref.Source != fromGate && s.Lookup != nil:
			return s.Lookup(ref)
		case ref.Source != fromGate:
			return nil, fmt.Errorf("%s has no value here", ref)
		case ref.Name == "file" && s.File != nil:
			return s.File()
		case !ok:
			return nil, fmt.Errorf("this gate has no {%s} to give its command", ref.Name)
		default:
			return value, nil
		}
	}
}
