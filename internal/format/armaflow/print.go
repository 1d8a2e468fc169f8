package armaflow

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// String returns the line in canonical form, however it was written.
func (l *line) String() string { return l.spell(`\n`) }

// spell writes the line with the given spelling for a line break in its free text.
func (l *line) spell(lineBreak string) string {
	if l.broken {
		return strings.TrimSpace(l.raw)
	}
	f := forms[l.verb]
	words := append([]string{"/" + l.verb}, l.leadingWords(f)...)
	if text := l.text(f.text); text != "" && l.isHeader() && l.verb != "trigger" && isBareText(text) {
		words = append(words, text)
	} else if text != "" {
		words = append(words, quoteWith(text, lineBreak))
	}
	for _, flag := range f.flags {
		values := l.lists[flag]
		if l.text(flag) != "" && flag != f.text && (l.verb != "wait" || l.text("agentName") == "") {
			values = []word{l.args[flag]}
		}
		for _, value := range values {
			words = append(words, "--"+flag, token(value.text))
		}
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// leadingWords is what comes before the free text and the flags.
func (l *line) leadingWords(f form) (words []string) {
	add := func(keys ...string) {
		for _, key := range keys {
			words = append(words, token(l.text(key)))
		}
	}
	switch {
	case l.verb == "if" || l.verb == "elif":
		return []string{strings.Join(strings.FieldsFunc(l.text("expression"), isLineEnd), " ")}
	case l.isArrow():
		return []string{strings.Join(tokens(l.lists["agentNames"]), " -> ")}
	case l.verb == "wait" && l.text("agentName") == "":
	case l.verb == "wait":
		words = []string{token(l.text("agentName")), token(cmp.Or(l.text("event"), "complete"))}
		add(l.given("timeout")...)
	case l.verb == "pipe":
		add("source", "script")
		add(l.given("target")...)
		return []string{strings.Join(words, " -> ")}
	default:
		add(f.words...)
		words = append(words, tokens(l.lists[f.list])...)
	}
	if l.text("required") != "" {
		words = append(words, "required")
	}
	if l.text("collectTarget") != "" {
		words = append(words, "->", token(l.text("collectTarget")))
	}
	return words
}

func (l *line) given(keys ...string) []string {
	return slices.DeleteFunc(keys, func(key string) bool { return l.text(key) == "" })
}

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' }

func tokens(words []word) (texts []string) {
	for _, w := range words {
		texts = append(texts, token(w.text))
	}
	return texts
}

// token quotes a word only if it needs it.
func token(text string) string {
	if text == "" || strings.ContainsFunc(text, unicode.IsSpace) || strings.ContainsAny(text, `"'\`) ||
		strings.Contains(text, "->") || strings.HasPrefix(text, "--") || text[0] == '[' {
		return quoteWith(text, `\n`)
	}
	return text
}

// isBareText reports whether text reads back the same without quotes.
func isBareText(text string) bool {
	x := &lexer{rest: text}
	words := x.words()
	return len(words) > 0 && phrase(words).text == text
}

var escape = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\r\n", "\n", "\r", "\n")

func quoteWith(text, lineBreak string) string {
	return `"` + strings.ReplaceAll(escape.Replace(text), "\n", lineBreak) + `"`
}
