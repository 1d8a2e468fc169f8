package gate

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"rein/internal/text/plain"
)

const (
	matchTimeLimit  = 5 * time.Second
	matchStackLimit = 16 << 20 // words; the engine's own limit is reached by one repeat over a long text
)

// CompilePattern compiles a regular expression in Python's syntax, in multi-line
// mode. A search with it returns an error once it has run for five seconds.
func CompilePattern(pattern string) (*regexp2.Regexp, error) {
	if pattern == "" {
		return nil, errors.New("the pattern is empty")
	}
	translated := fromPython(pattern)
	re, err := regexp2.Compile(translated, regexp2.Multiline,
		regexp2.OptionMaintainCaptureOrder(), regexp2.OptionMaxBacktrackingStackSize(matchStackLimit))
	if err != nil {
		cause := strings.TrimSuffix(strings.TrimPrefix(err.Error(), "error parsing regexp: "), " in `"+translated+"`")
		return nil, fmt.Errorf("`%s` is not a regular expression: %s", pattern, cause)
	}
	re.MatchTimeout = matchTimeLimit
	return re, nil
}

// pythonToken matches one piece of a pattern: an escape, a set, a named
// back-reference, a comment, the opening of a group, a repeat, or a character.
var pythonToken = plain.Pattern(`(?s)\\U[0-9a-fA-F]{8}|\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|` +
	`\(\?P=\w+\)|\(\?#[^)]*\)|\(\?P<|\(\?[imsxu]+[:)]|\(\??|(?:[*+?]|\{(?:\d+|\d*,\d*)\})[+?]?|.`)

// fromPython rewrites what Python spells differently from .NET, whose syntax regexp2 reads.
func fromPython(pattern string) string {
	var out []byte
	atom := 0      // where in out the last thing that can be repeated starts
	var open []int // where each unclosed group starts
	for _, token := range pythonToken().FindAllString(pattern, -1) {
		switch isRepeat := strings.ContainsAny(token[:1], "*+?") || token[0] == '{' && len(token) > 1; {
		case isRepeat:
			token = strings.Replace(token, "{,", "{0,", 1)
			if len(token) > 1 && strings.HasSuffix(token, "+") { // possessive
				out, token = slices.Insert(out, atom, []byte("(?>")...), token[:len(token)-1]+")"
			}
		case token == ")" && len(open) > 0:
			atom, open = open[len(open)-1], open[:len(open)-1]
		case token[0] == '(' && !strings.HasSuffix(token, ")"):
			open = append(open, len(out))
		default:
			atom = len(out)
		}
		out = append(out, respell(token)...)
	}
	return string(out)
}

func respell(token string) string {
	switch {
	case token == `\Z`:
		return `\z`
	case token == `\<`, token == `\_`, token == `\'`:
		return token[1:]
	case token == "(?P<":
		return "(?<"
	case token == "(?u)":
		return ""
	case strings.HasPrefix(token, "(?P="):
		return `\k<` + token[len("(?P="):len(token)-1] + ">"
	case strings.HasPrefix(token, "(?") && !strings.HasPrefix(token, "(?#"):
		return strings.ReplaceAll(token, "u", "") // Unicode is the default
	case strings.HasPrefix(token, `\U`) && len(token) > 2:
		return `\x{` + strings.TrimLeft(token[2:], "0") + "}"
	case token[0] == '[' && len(token) > 1:
		return "[" + respellSet(token[1:])
	default:
		return token
	}
}

// respellSet escapes "[", with which .NET subtracts one set from another.
func respellSet(set string) string {
	var out strings.Builder
	for set != "" {
		_, size := utf8.DecodeRuneInString(set)
		if set[0] == '\\' {
			size = len(pythonToken().FindString(set))
			out.WriteString(respell(set[:size]))
		} else {
			out.WriteString(strings.Replace(set[:size], "[", `\[`, 1))
		}
		set = set[size:]
	}
	return out.String()
}
