package contract

import (
	"slices"
	"strings"

	"rein/internal/text/markdown"
	"rein/internal/text/plain"
)

var (
	// keyed matches "Key: value" after the marks of a heading, a list or emphasis, and a key that stands alone.
	keyed = plain.Pattern(`^(?:#+\s+)?[*_]*(?:(?:[-*+•]|\d+[.)])\s+)?[*_\x60]*([A-Za-z][A-Za-z ]*?)[*_\x60]*` +
		`(?:\s*:(?:[*_]+(?:\s|$))?\s*(.*)|\s+[—–]\s+(.*)|)$`)
	tableRow      = plain.Pattern(`^\|\s*([^|]+?)\s*\|\s*(.*?)\s*\|?$`)
	reportTitle   = plain.Pattern(`(?i)^[#*_\s]*review(?:er)? report\b`)
	titledItem    = plain.Pattern(`(?i)work-item-\d+`)
	proposalTitle = plain.Pattern(`(?i)^[#*_\s]*memory proposals?(?:[\s#\d*_:]*$|[\s#\d*_]*[(:—–-])`)
)

var (
	reportKeys   = []string{"critic", "verifier", "debugger", "lifecycle", "memory", "recommendation", "route"}
	proposalKeys = []string{"action", "section", "target", "fact", "evidence", "reason", "expected memory digest"}
)

// block is the Key: value lines of a proposal, by lower-case key. The empty key has its heading.
type block map[string]line

// reportReader holds a report that has been split into its keys, its proposals and the rest.
type reportReader struct {
	Findings
	stated    map[string][]line // values on their key's own line
	sections  map[string][]line // values on the lines below their key
	proposals []block
	rest      []line
	prose     []line // what is said outside the keys of the report and of its proposals
}

func splitReport(text, item string) *reportReader {
	r := &reportReader{Findings: findingsOf("the report"), stated: map[string][]line{}, sections: map[string][]line{}}
	lines := r.linesOf(unwrapped(strings.ReplaceAll(plain.WithoutBOM(text), "\r\n", "\n")), 1)
	var proposal block
	for i, l := range lines {
		text := l.prose()
		key, value := keyOf(text)
		if named := titledItem().FindString(text); named != "" && reportTitle().MatchString(text) && !strings.EqualFold(named, item) {
			r.fail(l.number, "it is about %s, and must be about %s", named, item)
		}
		if _, repeated := proposal[key]; proposalTitle().MatchString(text) || key == "action" && repeated {
			proposal = block{"": l}
			r.proposals = append(r.proposals, proposal)
		} else if strings.HasPrefix(text, "#") {
			proposal = nil
		}
		switch {
		case slices.Contains(reportKeys, key):
			if r.addValue(key, line{number: l.number, text: value}, lines[i+1:]); key != "memory" { // it may reveal a proposal
				r.rest = append(r.rest, l)
			}
		case proposal == nil:
			r.rest, r.prose = append(r.rest, l), append(r.prose, l)
		case slices.Contains(proposalKeys, key):
			if first, repeated := proposal[key]; repeated {
				r.fail(l.number, "the proposal's %s is given twice, first on line %d", key, first.number)
			}
			proposal[key] = line{number: l.number, text: strings.TrimSpace(value + " " + wrappedPart(l, lines[i+1:]))}
		case text == l.text: // it is not indented, so it is no part of a proposal's item
			r.prose = append(r.prose, l)
		}
	}
	return r
}

// unwrapped takes away a code block that holds the whole report, title and all. Its lines keep their numbers.
func unwrapped(text string) string {
	lines := strings.Split(text, "\n")
	title := slices.IndexFunc(lines, reportTitle().MatchString)
	parts, _ := markdown.Parts(lines)
	if title < 1 || parts[title] == markdown.Outside || !markdown.Opens(strings.TrimSpace(lines[title-1])) {
		return text
	}
	for last := len(lines) - 1; last > title; last-- {
		if markdown.Opens(strings.TrimSpace(lines[last])) {
			lines[title-1], lines[last] = "", ""
			break
		}
	}
	return strings.Join(lines, "\n")
}

// prose is empty in a code block, since what a report quotes is not its own word.
func (l line) prose() string {
	if l.inBlock() {
		return ""
	}
	return strings.TrimSpace(l.text)
}

func keyOf(text string) (key, value string) {
	if row := tableRow().FindStringSubmatch(text); row != nil {
		text = strings.TrimSuffix(row[1], ":") + ": " + row[2]
	}
	match := keyed().FindStringSubmatch(text)
	if match == nil {
		return "", ""
	}
	key = strings.ToLower(match[1])
	return strings.TrimPrefix(strings.TrimPrefix(key, "final "), "overall "), match[2] + match[3]
}

// addValue records a key's value. A condition or a diagnosis may run on below its key, so those keys take it along.
func (r *reportReader) addValue(key string, value line, below []line) {
	values := r.stated
	if value.text == "" {
		values = r.sections
		for len(below) > 0 && strings.TrimSpace(below[0].text) == "" {
			below = below[1:]
		}
	}
	more := paragraph(below)
	if key != "debugger" && key != "recommendation" {
		if value.text == "" && len(more) > 0 {
			value.text = more[0]
		}
	} else if len(more) > 0 {
		value.text = strings.TrimPrefix(value.text+"; "+strings.Join(more, " "), "; ")
	}
	if value.text != "" {
		values[key] = append(values[key], value)
	}
}

// paragraph returns the lines before the next blank line, heading, rule or key of the report.
func paragraph(lines []line) (texts []string) {
	for _, l := range lines {
		text := l.prose()
		key, _ := keyOf(text)
		if strings.Trim(text, "-_*") == "" || text[0] == '#' || slices.Contains(reportKeys, key) || proposalTitle().MatchString(text) {
			break
		}
		texts = append(texts, withoutBullet(text))
	}
	return texts
}

// wrappedPart returns the rest of a list item, which is on the lines below it and further indented.
func wrappedPart(item line, below []line) string {
	indent := func(l line) int { return len(l.text) - len(strings.TrimLeft(l.text, " \t")) }
	end := slices.IndexFunc(below, func(l line) bool {
		key, _ := keyOf(l.prose())
		return indent(l) <= indent(item) || slices.Contains(proposalKeys, key)
	})
	if end >= 0 {
		below = below[:end]
	}
	return strings.Join(paragraph(below), " ")
}

// values returns what a report gives for a key. A section under the key's name is only commentary if the key is also
// stated, except that nothing said of the recommendation is passed over.
func (r *reportReader) values(key string) []line {
	key = strings.ToLower(key)
	if len(r.stated[key]) > 0 && key != "recommendation" {
		return r.stated[key]
	}
	return slices.Concat(r.stated[key], r.sections[key])
}

func (r *reportReader) lineOf(key string) int {
	return append(r.values(key), line{})[0].number
}
