package cases

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"rein/internal/meter"
	"rein/internal/text/plain"
)

// value is a part of a YAML file. The YAML library is not used, since it puts in quotes, on one line,
// any text with a space at the end of a line, as most patches have.
type value interface {
	// yaml is what follows a key's colon or an item's dash, when what the value holds is indented so.
	yaml(indent string) string
}

type (
	word   string // is written as it is
	scalar string
	list   []value
	table  []row
)

type row struct {
	key   string
	value value // nil leaves the key out
}

func (w word) yaml(string) string { return " " + string(w) + "\n" }

func (s scalar) yaml(indent string) string {
	content := string(s)
	body := strings.TrimSuffix(content, "\n")
	fitsBlock := strings.Contains(content, "\n") && strings.TrimSpace(body) != "" && !strings.ContainsAny(body[:1], " \t\n") &&
		strings.TrimSpace(body[strings.LastIndexByte(body, '\n')+1:]) != "" &&
		!strings.ContainsFunc(body, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsGraphic(r) })
	if !fitsBlock {
		return " " + quoted(content) + "\n"
	}
	var block strings.Builder
	if block.WriteString(" |"); body == content {
		block.WriteString("-")
	}
	for line := range strings.SplitSeq(body, "\n") {
		if block.WriteString("\n"); line != "" {
			block.WriteString(indent + line)
		}
	}
	return block.String() + "\n"
}

var (
	needsNoQuotes = plain.Pattern(`^[\pL_/][\pL\pN _/.,;'()\[\]=+?!-]*$`)
	isNotText     = plain.Pattern(`(?i)^(y|n|yes|no|on|off|true|false|null)$| $`)
)

func quoted(content string) string {
	if needsNoQuotes().MatchString(content) && !isNotText().MatchString(content) {
		return content
	}
	return strconv.Quote(content) // Go's escapes are YAML's too.
}

func (l list) yaml(indent string) string {
	if len(l) == 0 {
		return " []\n"
	}
	var out strings.Builder
	out.WriteString("\n")
	for _, item := range l {
		written := item.yaml(indent + "  ")
		if _, isTable := item.(table); isTable { // Its first key goes beside the dash.
			written = " " + strings.TrimLeft(written, "\n ")
		}
		out.WriteString(indent + "-" + written)
	}
	return out.String()
}

func (t table) yaml(indent string) string {
	var out strings.Builder
	out.WriteString("\n")
	for _, row := range t {
		if row.value != nil {
			out.WriteString(indent + quoted(row.key) + ":" + row.value.yaml(indent+"  "))
		}
	}
	return out.String()
}

func (t table) orNil() value {
	for _, row := range t {
		if row.value != nil {
			return t
		}
	}
	return nil
}

func text(content string) value { return scalar(content) }

func nonEmpty(content string) value {
	if content == "" {
		return nil
	}
	return text(content)
}

func optional(content *string) value {
	if content == nil {
		return nil
	}
	return text(*content)
}

func wordIf(wanted bool, content string) value {
	if !wanted {
		return nil
	}
	return word(content)
}

func dollars(m meter.Money) value { return wordIf(m > 0, m.Decimal()) }

func byName[T any](all map[string]T, write func(T) value) value {
	var t table
	for _, name := range slices.Sorted(maps.Keys(all)) {
		t = append(t, row{name, write(all[name])})
	}
	return t.orNil()
}

// listOf writes even an empty list, unless it is nil.
func listOf[T any](all []T, write func(T) value) value {
	if all == nil {
		return nil
	}
	l := list{}
	for _, item := range all {
		l = append(l, write(item))
	}
	return l
}

func some[T any](all []T, write func(T) value) value {
	if len(all) == 0 {
		return nil
	}
	return listOf(all, write)
}

func oneOrMore[T any](write func(T) value) func([]T) value {
	return func(all []T) value {
		if len(all) == 1 {
			return write(all[0])
		}
		return listOf(all, write)
	}
}
