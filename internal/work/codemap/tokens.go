package codemap

import "strings"

// tokens are the words, punctuation and string literals of a source file, without its comments. A literal is stored as
// a double quote followed by its content.
type tokens []string

func (t tokens) at(i int) string {
	if i < 0 || i >= len(t) {
		return ""
	}
	return t[i]
}

func (t tokens) isName(i int) bool { return t.at(i) != "" && isWordByte(t[i][0]) }

func (t tokens) literal(i int) (text string, ok bool) { return strings.CutPrefix(t.at(i), `"`) }

// after returns the index that follows the brackets which open at i. It gives up on
// a long span, so that unbalanced files still take linear time.
func (t tokens) after(i int, opening, closing string) int {
	const longestSpan = 400
	for depth, j := 0, i; t.at(i) == opening && j < min(len(t), i+longestSpan); j++ {
		switch t[j] {
		case opening:
			depth++
		case closing:
			if depth--; depth == 0 {
				return j + 1
			}
		}
	}
	return i
}

// dotted reads a name such as a.b or a::b, and returns the index after it.
func (t tokens) dotted(i int) (name string, end int) {
	start := i
	for t.at(i) == "." || t.at(i) == ":" || t.isName(i) && t[i] != "import" && (i == start || !t.isName(i-1)) {
		i++
	}
	return strings.TrimRight(strings.Join(t[min(start, len(t)):min(i, len(t))], ""), ":"), i
}

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '$' || c >= 0x80
}

// lexer handles the syntax that is specific to one language. It returns how many bytes of rest it consumed, which may
// be zero, and the token that they form, if any.
type lexer func(rest string, before tokens) (length int, token string)

// tokenize appends to t.
func tokenize(t tokens, source string, special lexer) tokens {
	for rest := source; rest != ""; {
		length, token := 1, ""
		switch c := rest[0]; {
		case c == ' ' || c == '\t' || c == '\r':
		case isWordByte(c) && c != 'r':
			length, token = word(rest)
		default:
			if length, token = special(rest, t); length == 0 {
				length, token = word(rest)
			}
		}
		if rest = rest[length:]; token != "" && token != "\n" {
			t = append(t, token)
		}
	}
	return t
}

// word consumes a word, or else one punctuation character.
func word(rest string) (length int, token string) {
	for length < len(rest) && isWordByte(rest[length]) {
		length++
	}
	length = max(length, 1)
	return length, rest[:length]
}

// through is the length of rest up to the end of closing, which is looked for from start.
func through(rest string, start int, closing string) int {
	if i := strings.Index(rest[start:], closing); i >= 0 {
		return start + i + len(closing)
	}
	return len(rest)
}

// quoted consumes a string literal with escapes. Unless spansLines is set, the end of the line also ends it.
func quoted(rest, quote string, spansLines bool) (length int, token string) {
	for i := len(quote); i < len(rest); i++ {
		switch {
		case rest[i] == '\\':
			i++
		case strings.HasPrefix(rest[i:], quote):
			return i + len(quote), `"` + rest[len(quote):i]
		case rest[i] == '\n' && !spansLines:
			return i, `"`
		}
	}
	return len(rest), `"`
}

func slashComment(rest string) int {
	switch {
	case strings.HasPrefix(rest, "//"):
		return through(rest, 2, "\n")
	case strings.HasPrefix(rest, "/*"):
		return through(rest, 2, "*/")
	default:
		return 0
	}
}

func lexScript(rest string, before tokens) (length int, token string) {
	if length := slashComment(rest); length > 0 {
		return length, ""
	}
	switch last := before.at(len(before) - 1); {
	case rest[0] == '"' || rest[0] == '\'' || rest[0] == '`':
		return quoted(rest, rest[:1], rest[0] == '`')
	case rest[0] == '/' && (last == "return" || strings.Trim(last, "(,=:[!&|?;") == ""): // a regular expression
		return quoted(rest, "/", false)
	case strings.HasPrefix(rest, "=>"):
		return 2, "=>"
	default:
		return 0, ""
	}
}

func lexPython(rest string, _ tokens) (length int, token string) {
	switch {
	case rest[0] == '#':
		return through(rest, 1, "\n"), ";"
	case rest[0] == '\n':
		return 1, ";"
	case strings.HasPrefix(rest, `"""`) || strings.HasPrefix(rest, "'''"):
		return quoted(rest, rest[:3], true)
	case rest[0] == '"' || rest[0] == '\'':
		return quoted(rest, rest[:1], false)
	default:
		return 0, ""
	}
}

func lexRust(rest string, _ tokens) (length int, token string) {
	switch rest[0] {
	case '"':
		return quoted(rest, `"`, true)
	case 'r':
		if hashes := len(rest[1:]) - len(strings.TrimLeft(rest[1:], "#")); strings.HasPrefix(rest[1+hashes:], `"`) {
			return through(rest, hashes+2, `"`+rest[1:1+hashes]), `"`
		}
	case '\'':
		if len(rest) > 2 && (rest[1] == '\\' || rest[2] == '\'') { // any other is a lifetime
			return quoted(rest, "'", false)
		}
	}
	return slashComment(rest), ""
}
