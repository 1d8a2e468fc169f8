package jsonnode

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"rein/internal/text/diag"
	"rein/internal/text/limits"
)

const whitespace = " \t\r\n"

// validate returns the first thing that keeps text from being read, if any.
func validate(start diag.Pos, text string) *diag.Problem {
	// The added space tells a text that ends too soon from one whose last byte is wrong.
	data := append([]byte(text), ' ')
	valid, cause := len(text), ""
	var syntax *json.SyntaxError
	if !json.Valid(data) && errors.As(json.Unmarshal(data, new(any)), &syntax) {
		valid, cause = min(int(syntax.Offset)-1, len(text)), syntax.Error()
	}
	open := unclosed(text[:valid])
	switch {
	case len(open) > limits.Nesting:
		return new(diag.Errorf(start.After(text[:open[limits.Nesting]]), "too_deep",
			"lists and objects nest deeper than the limit of %d", limits.Nesting).WithHint("flatten the structure"))
	case cause == "":
		return nil
	case valid == len(text):
		return new(cutShort(start, text, open))
	default:
		message, hint := explain(text[:valid], text[valid:], cause)
		return new(diag.Errorf(start.After(text[:valid]), "syntax", "%s", message).WithHint("%s", hint))
	}
}

// unclosed returns the offsets of the brackets that are open at the end of text,
// or at the first point where they are too many.
func unclosed(text string) []int {
	var open []int
	for at := 0; at < len(text) && len(open) <= limits.Nesting; at++ {
		switch text[at] {
		case '"':
			at = stringEnd(text, at) - 1
		case '{', '[':
			open = append(open, at)
		case '}', ']':
			open = open[:len(open)-1]
		}
	}
	return open
}

func cutShort(start diag.Pos, text string, open []int) diag.Problem {
	text = strings.TrimRight(text, whitespace)
	if text == "" {
		return diag.Errorf(start, "syntax", "the file is empty").WithHint("it should hold JSON; save or export it again")
	}
	inside := "a value"
	if len(open) > 0 {
		at := open[len(open)-1]
		inside = fmt.Sprintf("the %c that opens on line %d", text[at], start.After(text[:at]).Line)
	}
	return diag.Errorf(start.After(text), "syntax", "the JSON ends inside %s", inside).
		WithHint("close it; if the file was cut short, copy it again")
}

// explain words the mistake that lies between before and rest. cause is what
// encoding/json says of it.
func explain(before, rest, cause string) (message, hint string) {
	found, _ := utf8.DecodeRuneInString(rest)
	unexpected := fmt.Sprintf("unexpected %q in JSON", found)
	during := func(context string) bool { return strings.Contains(cause, context) }
	switch {
	case strings.HasPrefix(rest, "```") || strings.HasPrefix(rest, "~~~"):
		return "this is a Markdown code fence, which is not JSON", "remove the fences and any text around them"
	case unicode.Is(unicode.Zs, found) && found != ' ' && !during("escape"):
		return fmt.Sprintf("this is a no-break or other special space (%U), which JSON does not allow", found), "type a plain space in its place"
	case during("after top-level value"):
		return "there is more text after the end of the JSON", "remove it, or look above for a bracket that closes too soon"
	case during("in string literal"):
		return fmt.Sprintf("a JSON string cannot hold a raw %q", found), `close the string with ", or write the character as an escape such as \n`
	case during("escape"):
		return "a backslash in this string starts no JSON escape", `write a backslash as \\`
	case during("literal"):
		return unexpected, "write a number, true, false or null, or put text in double quotes"
	case found == '/' || found == '#':
		return "JSON has no comments", "remove the comment"
	case isCloser(rest[0]) && strings.HasSuffix(strings.TrimRight(before, whitespace), ","):
		return fmt.Sprintf("JSON allows no comma before %q", found), "remove the comma after the last entry"
	case during("after object key:value pair"):
		return unexpected, "put a comma between entries, or close the object with }"
	case during("after array element"):
		return unexpected, "put a comma between items, or close the list with ]"
	case during("after object key"):
		return unexpected, "put a colon after the key"
	case during("object key string"):
		return unexpected, `write a key here, in straight double quotes (")`
	default:
		return unexpected, `write a value here; text goes in straight double quotes (")`
	}
}

func isCloser(c byte) bool { return c == '}' || c == ']' }

// stringEnd returns the offset after the string that opens at start.
func stringEnd(text string, start int) int {
	for at := start + 1; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '"':
			return at + 1
		}
	}
	return len(text)
}
