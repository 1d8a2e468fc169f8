// Package commitmsg makes a commit's message from an agent's answer, in the style of a repository's log.
package commitmsg

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"rein/internal/forge"
	"rein/internal/text/plain"
)

const (
	width     = 72
	mostLines = 40 // of a body
)

var (
	// A message that is announced, or set in a fence, is taken without the talk around it.
	announced = plain.Pattern(`(?im)^[#* ]*(?:(?:here(?:'s| is)|suggested|proposed|final)[\w ]*? )?commit(?: message)?\**(?::\**|[ \t]*$)\s*`)
	fenced    = plain.Pattern("(?s)\\A(?:```|~~~)[\\w-]*\\n(.*?)\\n(?:```|~~~)")
	noise     = plain.Pattern("(?i)^\\s*(```.*|~~~.*|[-=*_]{3,}|[#* ]*verdict\\**:.*|.*generated with \\[.*|" +
		`[#* ]*(summary|changes?|description|details|overview|body|what changed)[*:]*)\s*$`)
	filler   = plain.Pattern(`(?i)^((all )?done|ok(ay)?|sure|finished|perfect|great)[.!]*$|^here('s| is| are) .*:$`)
	label    = plain.Pattern(`(?i)^(subject|title|summary|body): +`)
	heading  = plain.Pattern(`^#+ +`)
	bold     = plain.Pattern(`(^|[\s(])\*\*([^*\s][^*]*)\*\*`)
	bullet   = plain.Pattern(`^\s*([-*+]|\d+\.) +`)
	sentence = plain.Pattern(`^(.{12,}?[.!?]) +(\p{Lu}.*)$`)
	trailer  = plain.Pattern(`(?im)^[ \t]*([\w-]+-(?:by|with|to)|cc|change-id|release-as)[ \t]*:[ \t:]*(.*)$`)
)

// Compose makes a message from the first of the texts that says anything. They must have no secrets.
func (log Log) Compose(texts ...string) string {
	for _, text := range texts {
		lines := linesOf(text)
		if len(lines) == 0 {
			continue
		}
		subject, body := log.split(lines)
		if !strings.ContainsFunc(subject, isWordy) {
			continue
		}
		message := forge.InertPlain(strings.TrimSpace(subject + "\n\n" + wrap(body)))
		// This comes last, since wrapping a line or dropping an invisible character can make a trailer.
		return trailer().ReplaceAllString(message, "$1 $2") + "\n"
	}
	return ""
}

// linesOf takes out of an answer all that is no part of a message. The first line that it returns is not blank.
func linesOf(text string) (lines []string) {
	text = strings.TrimSpace(strings.ReplaceAll(strings.ToValidUTF8(plain.WithoutBOM(text), ""), "\r\n", "\n"))
	if at := announced().FindStringIndex(text); at != nil {
		text = text[at[1]:]
	}
	if m := fenced().FindStringSubmatch(text); m != nil {
		text = m[1]
	}
	for line := range strings.Lines(fromJSON(text)) {
		line = strings.Map(func(r rune) rune {
			if unicode.IsControl(r) && r != '\t' {
				return -1
			}
			return r
		}, strings.TrimRightFunc(line, unicode.IsSpace))
		if noise().MatchString(line) {
			continue
		}
		line = label().ReplaceAllString(bold().ReplaceAllString(heading().ReplaceAllString(line, ""), "$1$2"), "")
		if trailer().MatchString(line) {
			continue
		}
		if len(lines) > 0 || strings.ContainsFunc(line, isWordy) && !filler().MatchString(line) {
			lines = append(lines, line)
		}
	}
	return lines
}

func isWordy(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// fromJSON returns the fields of a JSON answer that describe a change. Any other text is returned as it is.
func fromJSON(text string) string {
	var value any
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") || json.Unmarshal([]byte(text), &value) != nil {
		return text
	}
	fields, _ := value.(map[string]any)
	var parts []string
	for key := range strings.FieldsSeq("commit_message commitMessage commit subject title message summary task body description") {
		if part, ok := fields[key].(string); ok && part != "" {
			if parts = append(parts, part); strings.HasPrefix(key, "commit") {
				break
			}
		}
	}
	return strings.Join(parts, "\n\n")
}

// split finds the subject. One that has to be cut is given whole in the body.
func (log Log) split(lines []string) (subject string, body []string) {
	first, body := strings.TrimSpace(bullet().ReplaceAllString(lines[0], "")), lines[1:]
	for len(body) > 0 && length(first) > 60 && body[0] != "" && unicode.IsLower([]rune(body[0])[0]) { // It is wrapped prose.
		first, body = first+" "+body[0], body[1:]
	}
	for _, quote := range []string{"`", `"`} {
		if strings.Count(first, quote) == 2 && strings.HasPrefix(first, quote) && strings.HasSuffix(first, quote) {
			first = strings.Trim(first, quote)
		}
	}
	if m := sentence().FindStringSubmatch(first); m != nil {
		first, body = m[1], slices.Insert(body, 0, m[2])
	}
	if subject = log.restyle(first); length(subject) <= width {
		return subject, body
	}
	subject = string([]rune(subject)[:width-1])
	if space := strings.LastIndex(subject, " "); space > width/2 {
		subject = strings.TrimRight(subject[:space], ",;:. ")
	}
	return subject + "…", slices.Insert(body, 0, first)
}

func length(text string) int { return utf8.RuneCountInString(text) }

// wrap breaks long lines between words, and leaves indented code as it is.
func wrap(body []string) string {
	var lines []string
	carried := false // The last line is what was left over from a long one, so prose goes on in it.
	for _, line := range body {
		mark := bullet().FindString(line)
		isProse := line != "" && mark == "" && line == strings.TrimSpace(line)
		if carried && isProse && !strings.HasPrefix(lines[len(lines)-1], " ") {
			line, lines = lines[len(lines)-1]+" "+line, lines[:len(lines)-1]
		}
		switch carried = length(line) > width && (isProse || mark != ""); {
		case carried:
			lines = append(lines, fill(mark, strings.Fields(line[len(mark):]))...)
		case line != "" || len(lines) > 0 && lines[len(lines)-1] != "":
			lines = append(lines, line)
		}
	}
	if len(lines) > mostLines {
		lines = append(lines[:mostLines], "…")
	}
	return strings.Join(lines, "\n")
}

func fill(mark string, words []string) (lines []string) {
	line := mark
	for i, word := range words {
		if i > 0 && length(line)+1+length(word) > width {
			lines, line = append(lines, line), strings.Repeat(" ", len(mark))
		} else if i > 0 {
			line += " "
		}
		line += word
	}
	return append(lines, line)
}
