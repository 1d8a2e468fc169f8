package yamlnode

import (
	"encoding/json"
	"fmt"
	"sort"
	"strconv"
	"strings"
	"unicode/utf16"

	"rein/internal/text/diag"
)

const quoteTemplates = `put a template in quotes, as in "{{ task }}"; an if, each or condition needs no braces`

// syntaxProblem places and explains an error of the YAML library.
func syntaxProblem(file, text string, err error) diag.Problem {
	cause, number := strings.TrimPrefix(err.Error(), "yaml: "), 1
	if rest, numbered := strings.CutPrefix(cause, "line "); numbered {
		digits, after, _ := strings.Cut(rest, ": ")
		number, _ = strconv.Atoi(digits)
		cause = after
	}
	if strings.Contains(cause, "exceeded max depth") {
		return tooDeep(diag.Pos{File: file, Line: number})
	}
	lines := strings.SplitAfter(strings.TrimSuffix(text, "\n"), "\n")
	number = min(max(faultyLine(lines, err, number), 1), len(lines))
	if problem, found := fenced(file, lines, number); found {
		return problem
	}
	line := lines[number-1]
	at, hint := explain(cause, line)
	pos := diag.Pos{File: file, Line: number, Column: 1}.After(line[:at])
	return diag.Errorf(pos, "syntax", "this is not valid YAML: %s", cause).WithHint("%s", hint)
}

// faultyLine finds the shortest prefix of lines that fails with the same error as the whole text. It is needed because
// the library reports only the line near which the enclosing list or map begins.
func faultyLine(lines []string, whole error, reported int) int {
	const longest = 256 << 10 // a longer text takes too long to parse many times
	text := strings.Join(lines, "")
	if len(text) > longest {
		return reported
	}
	return 1 + sort.Search(len(lines), func(i int) bool {
		_, err := decode(strings.Join(lines[:i+1], ""))
		return err != nil && err.Error() == whole.Error()
	})
}

// explain guesses the byte of line that is at fault, and the remedy.
func explain(cause, line string) (at int, hint string) {
	indent := len(line) - len(strings.TrimLeft(line, " \t"))
	about := func(words string) bool { return strings.Contains(cause, words) }
	first := func(chars string) int {
		if i := strings.IndexAny(line, chars); i >= 0 {
			return i
		}
		return indent
	}
	switch {
	case strings.Contains(line[:indent], "\t"):
		return first("\t"), "indent with spaces, not tabs"
	case strings.Contains(line, ": {{") || strings.Contains(line, "- {{"):
		return strings.Index(line, "{{"), quoteTemplates
	case about("anchor") || about("alphabetic or numeric"):
		return first("*&"), "put a value that starts with * or & in quotes"
	case about("mapping values") && strings.Count(line, ": ") > 1:
		return strings.LastIndex(line, ": "), `put a value that holds ": " in quotes`
	case about("escape") || about("hexdecimal"):
		return first(`\`), `in double quotes write \\ for a backslash, or use single quotes`
	case about("end of stream") || about("document indicator"):
		return first(`"'`), "close the quotes"
	case about("','") && strings.Contains(line, " #"):
		return strings.Index(line, " #") + 1, "a # after a space starts a comment; put a text that holds one in quotes, and close the bracket"
	case about("','") && strings.Contains(line, "?"):
		return first("?"), "between brackets or braces, put a text that holds ? in quotes"
	case about("','"):
		return first("[{"), "close the bracket, and put quotes around an item that holds brackets or braces"
	case about("cannot start any token"):
		return first("@`%"), "put the value in quotes"
	case about("control characters"):
		return indent, "remove the control character from this line"
	default:
		return indent, "line it up with the other keys or items of its level, and quote the whole of a value that starts with a quote"
	}
}

// respellJSON rewrites the escapes of JSON that the YAML library refuses: \/, and a
// pair such as \ud83d\ude00.
func respellJSON(text string) string {
	refused := strings.Contains(text, `\/`) || strings.Contains(text, `\ud`) || strings.Contains(text, `\uD`)
	if !refused || !json.Valid([]byte(text)) {
		return text
	}
	var out strings.Builder
	for {
		at := strings.IndexByte(text, '\\')
		if at < 0 {
			return out.String() + text
		}
		escape, length := respellEscape(text[at:])
		out.WriteString(text[:at])
		out.WriteString(escape)
		text = text[at+length:]
	}
}

func respellEscape(text string) (escape string, length int) {
	const pairLength = 12
	if text[1] == '/' {
		return "/", 2
	}
	var high, low rune
	if n, _ := fmt.Sscanf(text[:min(pairLength, len(text))], `\u%4x\u%4x`, &high, &low); n == 2 && utf16.IsSurrogate(high) {
		return fmt.Sprintf(`\U%08X`, utf16.DecodeRune(high, low)), pairLength
	}
	return text[:2], 2
}
