package forge

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"rein/internal/text/markdown"
	"rein/internal/text/plain"
)

// gap is a space of no width. It parts a sign from what would give it a meaning, and looks the same in prose and code.
const gap = "\u200b"

// A rule's first group ends where a gap goes.
type rule = func() *regexp.Regexp

const (
	issuePage = `/(?:issues|pulls?|merge_requests|work_items|discussions|epics)(?:/incident)?\\?/`
	reference = `(?:(?:[\w./-]*[#!]|G[HL]-|\[\w+:[\w./-]*)\d|https?://)`
)

var (
	// Some readers do not know Markdown, so these hold in code too. GitLab looks for closing words in the raw text, and
	// each forge does once a squash has made it a commit's message. Bots look for their commands and their comments.
	rawRules = []rule{
		plain.Pattern(`(?i)\b(clo|fi|resol|implemen|reope)(?:s(?:e[sd]?|ing)|x(?:e[sd]|ing)?|v(?:e[sd]?|ing)|` +
			`t(?:s|ed|ing)?|n(?:s|ed)?)(?::\s*|\s+)(?:issues?\s+)?` + reference),
		plain.Pattern(`(?m)^([ \t]*/)[A-Za-z][\w-]*(?:\s|$)`),
		plain.Pattern(`(?i)(@)(?:[\w-]*bot|bors|claude|codex|copilot|coderabbitai|cursor|gemini-cli|mergify(?:io)?)\b`),
		plain.Pattern(`(?im)^([ \t]*bors)[ :]`),
		plain.Pattern(`(<)!--`),
		plain.Pattern(`(?i)(\[)(?:(?:skip|no)[ _-](?:ci|actions)|(?:ci|actions)[ _-]skip)\]`),
		plain.Pattern(`(?im)^(skip)-checks:`),
	}
	referenceRules = []rule{
		plain.Pattern(`(?:^|[^A-Za-z0-9])(@)[\w\\.]`),
		plain.Pattern(`([#!&])\d`),
		plain.Pattern(`(?i)(G[HL])\\?-\d`),
		plain.Pattern(`(?i)(\[)(?:issue|work_item|epic):`),
		plain.Pattern(`(?i)(` + issuePage + `)\d`),
	}
	markupRules = []rule{
		plain.Pattern(`(<)[^\s\x{200b}=]`),                                        // HTML
		plain.Pattern("(<)=\\S*`"),                                                // an address with a backtick
		plain.Pattern(`(?i)(?:www\.|://|@)\S*?(@)[\w\\.]`),                        // a name that starts where a link ends
		plain.Pattern(`([!\[])\[`),                                                // an image, or a wiki's link to one
		plain.Pattern(`(\]):`),                                                    // a definition, which is not shown
		plain.Pattern(`(&)(?:#|amp;\d|(?:[A-Za-z]\w{4,}|num|sol|excl|lrm|rlm);)`), // an entity, which may spell any sign
		plain.Pattern(`(?i)(%)(?:2[13f]|3\d|[4-7][\da-f])`),                       // the same in an address
		plain.Pattern(`(\$)\$`),                                                   // the rest start blocks of their own
		plain.Pattern(`(?m)^[ \t]*(\\)\[`),
		plain.Pattern(`(?m)^[ \t]*(>>)>`),
	}
	// A link is kept if it has no title to hide words in, and its address is written plainly.
	link = plain.Pattern(`\]\((?:[\w:/.#?=+~,-]+\))?`)
	// The address of an issue becomes code, since a gap would spoil it for a reader who copies it.
	bareIssue   = plain.Pattern(`(^|[ ])(https?://[\w./:-]+` + issuePage + `\d+[\w/#-]*)([.,;:)]?(?:[ ]|$))`)
	frontMatter = plain.Pattern(`\A\s*(?:---|\+\+\+|;;;)`)
	tableRule   = plain.Pattern(`(?m)^[ \t>|:]*-[ \t|:-]*$`)
	ticks       = plain.Pattern("`+")
	// swallows is prose after which a backtick may be part of an escape, a formula or an address.
	swallows = plain.Pattern(`\\$|\$|\\\(|(?i:://|www\.|@)[^ \t]*$`)
	language = plain.Pattern(`^[a-z][a-z0-9+]*#?$`)
)

// drawn are the languages whose blocks a forge runs or draws, and which may load an image.
var drawn = strings.Fields("mermaid plantuml math glql geojson topojson stl graphviz d2 vega vegalite")

// InertPlain is Inert for a text that is not Markdown, such as a title or a commit's message.
func InertPlain(text string) string { return part(visible(text), referenceRules, rawRules) }

// Inert makes Markdown unable to mention anyone, refer to an issue or close it, give a command, load an image or hide
// a text. It reads as before. The result must be put at the start of a line, with blank lines around it.
func Inert(text string) string {
	lines := strings.Split(visible(text), "\n")
	parts, _ := markdown.Parts(lines)
	var out []string
	for i := 0; i < len(lines); {
		end := i + 1
		if parts[i] == markdown.Outside {
			for end < len(lines) && parts[end] == markdown.Outside {
				end++
			}
			out = append(out, inertProse(lines[i:end])...)
		} else {
			for end < len(lines) && parts[end] == markdown.Code {
				end++
			}
			out = append(out, codeBlock(lines[i], lines[i+1:end]))
			end++
		}
		i = end
	}
	text = strings.Join(out, "\n")
	if frontMatter().MatchString(text) {
		text = gap + "\n\n" + text
	}
	return part(text, rawRules)
}

// visible has one kind of newline, and none of the characters that hide or reorder a text.
func visible(text string) string {
	return strings.Map(func(r rune) rune {
		switch isTag := r >= 0xe0000 && r <= 0xe007f; {
		case r == '\r':
			return '\n'
		case r != '\n' && r != '\t' && unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r), isTag, r == '\ufeff':
			return -1
		default:
			return r
		}
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// codeBlock moves a block to the margin, where no list can end it early, and closes it.
func codeBlock(opening string, lines []string) string {
	indent := strings.IndexAny(opening, "`~")
	code := make([]string, len(lines))
	for i, line := range lines {
		code[i] = line[min(indent, len(line)-len(strings.TrimLeft(line, " \t"))):]
	}
	name := markdown.Language(opening)
	if !language().MatchString(name) || slices.Contains(drawn, name) {
		name = ""
	}
	return markdown.Around(name, strings.Join(code, "\n"))
}

// inertProse spares a code span only if every forge must take it for one. After any doubt, the rest of the paragraph
// is treated as prose, which is safe whatever it turns out to be.
func inertProse(lines []string) (out []string) {
	mayBeTable, doubt := tableRule().MatchString(strings.Join(lines, "\n")), false
	for _, line := range lines {
		doubt = doubt && strings.Trim(line, " \t") != ""
		if !doubt && !strings.Contains(line, "`") && !strings.HasPrefix(line, "    ") && !strings.HasPrefix(line, "\t") {
			line = bareIssue().ReplaceAllString(line, "$1`$2`$3")
		}
		var done strings.Builder
		for !doubt {
			start, end := firstSpan(line)
			if start < 0 {
				doubt = strings.Contains(line, "$")
				break
			}
			if doubt = end < 0 || swallows().MatchString(line[:start]) || inEmail(line, start) ||
				mayBeTable && strings.Contains(line[start:end], "|"); !doubt {
				// The rules see the backtick, since it may be what follows a sign.
				done.WriteString(prose(line[:start+1]) + line[start+1:end])
				line = line[end:]
			}
		}
		out = append(out, done.String()+prose(line))
	}
	return out
}

// inEmail reports whether a backtick may be within an email address, whose first part Gitea lets have one.
func inEmail(line string, tick int) bool {
	rest, _, _ := strings.Cut(line[tick:], " ")
	word := line[strings.LastIndexByte(line[:tick], ' ')+1 : tick]
	return strings.Trim(word, "(*_") != "" && strings.Contains(rest, "@")
}

// firstSpan finds the first backticks of a line, and the end of those that close them. What is missing is -1.
func firstSpan(line string) (start, end int) {
	opening := ticks().FindStringIndex(line)
	if opening == nil {
		return -1, -1
	}
	for end = opening[1]; ; {
		run := ticks().FindStringIndex(line[end:])
		if run == nil {
			return opening[0], -1
		}
		if end += run[1]; run[1]-run[0] == opening[1]-opening[0] {
			return opening[0], end
		}
	}
}

func prose(text string) string {
	return link().ReplaceAllStringFunc(part(text, referenceRules, markupRules), func(found string) string {
		if found == "](" {
			return "]" + gap + "("
		}
		return found
	})
}

// part puts a gap wherever a rule asks for one. Matches may overlap, so a rule is used until it finds nothing.
func part(text string, rules ...[]rule) string {
	for _, rule := range slices.Concat(rules...) {
		for {
			matches := rule().FindAllStringSubmatchIndex(text, -1)
			if matches == nil {
				break
			}
			var parted strings.Builder
			last := 0
			for _, m := range matches {
				parted.WriteString(text[last:m[3]] + gap)
				last = m[3]
			}
			text = parted.String() + text[last:]
		}
	}
	return text
}
