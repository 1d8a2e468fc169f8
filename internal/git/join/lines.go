package join

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"rein/internal/text/plain"
)

var (
	changelog = plain.Pattern(`(?i)(^|/)(change-?log|changes|history|news|release[-_]?notes|authors|contributors)(\.(md|rst|txt|adoc))?$`)
	document  = plain.Pattern(`(?i)\.(md|markdown|rst|adoc)$`)
	importing = plain.Pattern(`^\s*(import\s+[^({]*|import\s.*from\s.*|from\s+\S+\s+import\s[^(]*|(pub )?(use|mod|using)\s.*;|` +
		`#include.*|(\w+ )?"[\w./-]+"|(const|let|var)\s.*=\s*require\(.*\);?)\s*$`)
	// A definition is a declaration, a test with a title, or a key or variable that is given a value.
	definition = plain.Pattern(`^(?:(?:export|default|pub|async|static|public|private)\s+)*` +
		`(?:(?:def|func|function|fn|class|type|struct|enum|interface|const|let|var|void)\s+((?:\([^)]*\)\s*)?[\w$]+)` +
		`|(?:test|it|describe)\(\s*["'](.+?)["']\s*,|["']?([\w.$@/-]+)["']?\s*(?::|=|\(\)\s*\{))`)
	marker  = plain.Pattern(`(?m)^(<{7,}|\|{7,}|>{7,}) [0-9a-f]{7,64}\b`)
	divider = plain.Pattern(`(?m)^={7}\r?$`)
)

// IsProse reports whether a file is one that people read, and that no program is built from.
func IsProse(name string) bool { return changelog().MatchString(name) || document().MatchString(name) }

// HasMarkers reports whether a text still has the markers that Commits left in it.
func HasMarkers(text []byte) bool { return marker().Match(text) }

// settle replaces each conflict in a text by both sides' lines, and reports whether it could do so for all.
func settle(name, marked string, sides [2]string) (string, bool) {
	conflict := regexp.MustCompile(`(?ms)^<{7} ` + sides[0] + `[^\n]*\n(.*?)^\|{7} [^\n]*\n(.*?)^={7}\r?\n(.*?)^>{7} ` + sides[1] + `[^\n]*\n`)
	settled := conflict.MatchString(marked)
	text := conflict.ReplaceAllStringFunc(marked, func(hunk string) string {
		parts := conflict.FindStringSubmatch(hunk)
		// Adding to a file that ends with no newline changes its last line, which both sides then begin with.
		ours, oursAdds := strings.CutPrefix(parts[1], parts[2])
		theirs, theirsAdds := strings.CutPrefix(parts[3], parts[2])
		lines, fit := both(name, slices.Collect(strings.Lines(ours)), slices.Collect(strings.Lines(theirs)))
		// An underline can look like the line that ends the base, and then it is not known where that is.
		fit = fit && !divider().MatchString(parts[3])
		settled = settled && oursAdds && theirsAdds && fit && ours != "" && theirs != ""
		return parts[2] + strings.Join(lines, "")
	})
	return text, settled && !strings.Contains(text, sides[0])
}

// both puts one side's lines after the other's. They do not fit if both define the same name.
func both(name string, ours, theirs []string) (lines []string, fit bool) {
	switch {
	case IsProse(name): // A heading that both have added is needed once, and so is the gap after their entries.
		shared := 0
		for shared < min(len(ours), len(theirs)) && ours[shared] == theirs[shared] && !strings.HasPrefix(ours[shared], "```") {
			shared++
		}
		if !slices.ContainsFunc(ours[:shared], func(line string) bool { return !isBlank(line) }) {
			return slices.Concat(ours, theirs), true
		}
		for len(ours) > shared && len(theirs) > shared && isBlank(ours[len(ours)-1]) && isBlank(theirs[len(theirs)-1]) {
			ours = ours[:len(ours)-1]
		}
		return slices.Concat(ours, theirs[shared:]), true
	case areImports(ours) && areImports(theirs):
		theirs = slices.DeleteFunc(theirs, func(line string) bool { return !isBlank(line) && slices.Contains(ours, line) })
	}
	defined := namesIn(ours)
	return slices.Concat(ours, theirs), !slices.ContainsFunc(namesIn(theirs), func(name string) bool {
		return slices.Contains(defined, name)
	})
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func areImports(lines []string) bool {
	return !slices.ContainsFunc(lines, func(line string) bool { return !isBlank(line) && !importing().MatchString(line) })
}

// namesIn lists what the least indented lines define. Many languages let a second definition replace the first
// without a word, so no test would show the loss.
func namesIn(lines []string) (names []string) {
	least := -1
	for _, line := range lines {
		text := strings.TrimLeft(line, " \t")
		indent := len(line) - len(text)
		if isBlank(line) || strings.ContainsAny(text[:1], "})]") || least >= 0 && indent > least {
			continue
		}
		if indent != least {
			least, names = indent, nil
		}
		if m := definition().FindStringSubmatch(text); m != nil {
			names = append(names, cmp.Or(m[1], m[2], m[3]))
		}
	}
	return names
}
