package shell

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

// script is a shell script in which each reference has been replaced by a placeholder of the form ${name}, so that a
// shell parser can find the context of each one.
type script struct {
	shell  string
	pos    diag.Pos
	source string
	prefix string // starts each placeholder's name, and occurs nowhere else in the script
	holes  []hole

	edits  []edit
	values []flow.Ref // variable(i) holds values[i]
}

// hole is one placeholder.
type hole struct {
	ref        flow.Ref
	start, end int
	setting
}

// edit replaces a stretch of the source.
type edit struct {
	start, end int
	text       string
}

func newScript(cmd flow.Command) *script {
	s := &script{shell: cmp.Or(cmd.Shell, "sh"), pos: cmp.Or(cmd.Script.Pos, cmd.Pos), prefix: "rein_hole_"}
	for slices.ContainsFunc(cmd.Script.Parts, func(p flow.Part) bool { return strings.Contains(p.Text, s.prefix) }) {
		s.prefix += "x"
	}
	var source strings.Builder
	for _, part := range cmd.Script.Parts {
		if part.Ref == nil {
			source.WriteString(part.Text)
			continue
		}
		start := source.Len()
		fmt.Fprintf(&source, "${%s%d}", s.prefix, len(s.holes))
		s.holes = append(s.holes, hole{ref: *part.Ref, start: start, end: source.Len()})
	}
	s.source = source.String()
	return s
}

// grammars lists the parser dialects for a shell. sh gets both bash and POSIX, because on some systems it is bash.
func grammars(shell string) []syntax.LangVariant {
	switch strings.TrimSuffix(filepath.Base(shell), ".exe") {
	case "sh", "dash", "ash":
		return []syntax.LangVariant{syntax.LangBash, syntax.LangPOSIX}
	case "bash":
		return []syntax.LangVariant{syntax.LangBash}
	case "ksh", "mksh":
		return []syntax.LangVariant{syntax.LangMirBSDKorn}
	case "zsh":
		return []syntax.LangVariant{syntax.LangZsh}
	default:
		return nil
	}
}

// rewrite returns the script with a variable in each hole, and fills s.values.
func (s *script) rewrite() (string, error) {
	file, err := s.parse()
	if err != nil {
		return "", err
	}
	s.locateHoles(file)
	for _, h := range s.holes {
		if err := s.fill(h); err != nil {
			return "", err
		}
	}
	slices.SortFunc(s.edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	at := 0
	for _, e := range s.edits {
		out.WriteString(s.source[at:e.start] + e.text)
		at = e.end
	}
	return out.String() + s.source[at:], nil
}

func (s *script) parse() (*syntax.File, error) {
	if strings.Contains(s.source, "\x00") {
		return nil, errNUL(s.pos, "the script")
	}
	var first error
	for _, grammar := range grammars(s.shell) {
		file, err := syntax.NewParser(syntax.Variant(grammar), syntax.KeepComments(true)).Parse(strings.NewReader(s.source), "")
		if err == nil {
			return file, nil
		}
		first = cmp.Or(first, err)
	}
	if first == nil {
		return nil, diag.Errorf(s.pos, "shell_reference", "a script for %s cannot hold references, since rein does not know how it quotes", s.shell).
			WithHint("pass the value in an environment variable, or use sh or bash")
	}
	return nil, s.explain(first)
}

// explain converts a parse error into a diagnostic. It points at a reference if that is the likely cause.
func (s *script) explain(err error) error {
	delimiter := regexp.MustCompile(`(^|[^<])<<-?[ \t]*['"]?\w*$`)
	name := regexp.MustCompile(`\$\{[#!]?\w*$`)
	for _, h := range s.holes {
		switch before := s.source[:h.start]; {
		case delimiter.MatchString(before):
			return s.refuse(h, asDelimiter)
		case name.MatchString(before):
			return s.refuse(h, asName)
		}
	}
	message := err.Error()
	if parseErr, ok := errors.AsType[syntax.ParseError](err); ok {
		message = fmt.Sprintf("%s, on its line %d", parseErr.Text, parseErr.Pos.Line())
	}
	return diag.Errorf(s.pos, "shell_syntax", "the script does not parse: %s", message).
		WithHint("correct it, or move it to a file and run that")
}

func (s *script) refuse(h hole, why refusal) error {
	return diag.Errorf(cmp.Or(h.ref.Pos, s.pos), "shell_reference", "%s cannot be literal %s", spell(h.ref), why.where).
		WithHint("%s", why.remedy)
}

func (s *script) fill(h hole) error {
	before := s.source[:h.start]
	backslashes := len(before) - len(strings.TrimRight(before, `\`))
	switch {
	case h.refusal != refusal{}:
		return s.refuse(h, h.refusal)
	case h.quoting == unknown:
		return s.refuse(h, asName)
	case h.quoting == comment:
		return nil
	case h.backticks && backslashes > 0:
		return s.refuse(h, inBackticks)
	}
	text := "${" + s.variableFor(h.ref) + "}"
	switch h.quoting {
	case bare:
		text = `"` + text + `"`
	case singleQuoted:
		text = `'"` + text + `"'`
	case dollarQuoted:
		text = `'"` + text + `"$'`
	}
	if backslashes%2 == 1 && h.quoting != singleQuoted && h.quoting != quotedDocument {
		text = `\` + text // keep the preceding backslash from escaping the inserted text
	}
	s.edits = append(s.edits, edit{h.start, h.end, text})
	return nil
}

func (s *script) variableFor(ref flow.Ref) string {
	spelt := ref.String()
	i := slices.IndexFunc(s.values, func(r flow.Ref) bool { return r.Name == ref.Name && r.String() == spelt })
	if i < 0 {
		i, s.values = len(s.values), append(s.values, ref)
	}
	return variable(i)
}
