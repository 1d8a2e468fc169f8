package flow

import (
	"errors"
	"strconv"
	"strings"

	"rein/internal/text/diag"
	"rein/internal/text/plain"
)

// Locator maps a byte offset in some text to a position in a file. It is called with increasing offsets.
type Locator func(offset int) diag.Pos

// Locate returns the Locator for text that appears verbatim in its file, starting at pos.
func Locate(text string, pos diag.Pos) Locator {
	at, reached := pos, 0
	return func(offset int) diag.Pos {
		if pos.Column == 0 {
			return pos
		}
		if offset < reached {
			at, reached = pos, 0
		}
		at, reached = at.After(text[reached:offset]), offset
		return at
	}
}

// LiteralBraces is how a template spells two opening braces that are only text.
const LiteralBraces = `{{ "{{" }}`

const escapeFilter = "json_escape"

// Names describes the names that a reference can start with, besides ReservedIDs.
type Names struct {
	IsStep  func(id string) bool
	Nearest func(unknown string) string // the name that was probably meant, or ""
}

// ParseTemplate finds the {{ references }} in text. Positions come from locate, because the file may quote, fold or
// indent the text. Braces that do not start with a known name are kept as text, with a warning.
func (names Names) ParseTemplate(text string, locate Locator) (Template, diag.List) {
	start := locate(0)
	var parts []Part
	var problems diag.List
	literalFrom := 0
	for at := 0; ; {
		open, end := nextBraces(text, at)
		if open < 0 {
			return Join(start, append(parts, Part{Text: text[literalFrom:]})...), problems
		}
		if strings.HasPrefix(text[open:], LiteralBraces) {
			parts = append(parts, Part{Text: text[literalFrom:open] + "{{"})
			at = open + len(LiteralBraces)
			literalFrom = at
			continue
		}
		at = end
		ref, problem := names.parseBraces(text[open:end], locate(open))
		if problem != nil {
			problems.Add(*problem)
			continue
		}
		parts = append(parts, Part{Text: text[literalFrom:open]}, Part{Ref: &ref})
		literalFrom = end
	}
}

// nextBraces returns the span of the next "{{ ... }}", or -1, -1. If it is not closed, the span ends at the next brace
// or at the end of the text.
func nextBraces(text string, from int) (open, end int) {
	skipped := strings.Index(text[from:], "{{")
	if skipped < 0 {
		return -1, -1
	}
	open = from + skipped
	for strings.HasPrefix(text[open+1:], "{{") {
		open++
	}
	length := nextBrace(text[open+2:])
	if length < 0 {
		return open, len(text)
	}
	end = open + 2 + length
	if strings.HasPrefix(text[end:], "}}") {
		end += 2
	}
	return open, end
}

// nextBrace finds a brace that is not in a quoted key or a quoted fallback, or gives -1.
func nextBrace(text string) int {
	for at := 0; ; {
		skipped := strings.IndexAny(text[at:], `{}"`)
		if skipped < 0 {
			return -1
		}
		if at += skipped; text[at] != '"' {
			return at
		}
		quoted := ""
		if before := strings.TrimRight(text[:at], " "); strings.HasSuffix(before, "[") || strings.HasSuffix(before, "??") {
			quoted, _ = strconv.QuotedPrefix(text[at:]) // an unclosed quote is an ordinary character
		}
		at += max(len(quoted), 1)
	}
}

func (names Names) parseBraces(braces string, pos diag.Pos) (Ref, *diag.Problem) {
	inner, closed := strings.CutSuffix(braces[2:], "}}")
	inner = strings.TrimSpace(inner)
	root := leadingName(inner)
	if !IsReserved(root) && (root == "" || !names.IsStep(root)) {
		problem := diag.Warnf(pos, "unknown_name", "%s names no step or built-in value, and stays as written", abridge(braces)).
			WithHint("to read a value, start with a step's id or with one of: %s", strings.Join(ReservedIDs, ", ")).OrSuggest(names.Nearest(root))
		return Ref{}, &problem
	}
	ref, err := parseRef(root, inner[len(root):])
	if !closed {
		err = errors.New("close it with }}")
	}
	if err != nil {
		problem := diag.Errorf(pos, "bad_template", "%s is not a reference", abridge(braces)).WithHint("%v", err)
		return Ref{}, &problem
	}
	ref.Pos = pos
	return ref, nil
}

func parseRef(root, selectors string) (Ref, error) {
	keys := []string{root}
	for key, rest, ok := cutSelector(selectors); ok; key, rest, ok = cutSelector(rest) {
		keys, selectors = append(keys, key), rest
	}
	or, escaped, ok := parseEnding(selectors)
	if !ok {
		return Ref{}, errors.New(`a template is a path such as {{ planner.areas[0] }}, which only ?? "text" and | ` + escapeFilter + " can follow")
	}
	ref, err := templateRefOf(keys)
	ref.Or, ref.Escaped = or, escaped
	return ref, err
}

// parseEnding reads what follows a path: a fallback, then the filter, or neither.
func parseEnding(text string) (or *string, escaped, ok bool) {
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "??") {
		fallback, rest, isQuoted := cutQuoted(strings.TrimSpace(text[2:]))
		if !isQuoted {
			return nil, false, false
		}
		or, text = &fallback, strings.TrimSpace(rest)
	}
	filter, escaped := strings.CutPrefix(text, "|")
	return or, escaped, text == "" || escaped && strings.TrimSpace(filter) == escapeFilter
}

func cutQuoted(text string) (content, rest string, ok bool) {
	quoted, err := strconv.QuotedPrefix(text)
	if err != nil || text[0] != '"' {
		return "", "", false
	}
	content, err = strconv.Unquote(quoted)
	return content, text[len(quoted):], err == nil
}

// cutSelector takes .name, [0] or ["any key"] from the front of text.
func cutSelector(text string) (key, rest string, ok bool) {
	if after, dotted := strings.CutPrefix(text, "."); dotted {
		key = leadingName(after)
		return key, after[len(key):], key != ""
	}
	after, opened := strings.CutPrefix(text, "[")
	if key, rest, quoted := cutQuoted(after); opened && quoted && strings.HasPrefix(rest, "]") {
		return key, rest[1:], true
	}
	key, rest, closed := strings.Cut(after, "]")
	if !opened || !closed {
		return "", "", false
	}
	if len(key) >= 2 && key[0] == '\'' && key[len(key)-1] == '\'' {
		return key[1 : len(key)-1], rest, true
	}
	if unquoted, err := strconv.Unquote(key); err == nil {
		return unquoted, rest, true
	}
	_, err := strconv.ParseUint(key, 10, 31)
	return key, rest, err == nil
}

// abridge is the start of text's first line.
func abridge(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return plain.Clip(line, 60)
}
