package gate

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"rein/internal/text/diag"
	"rein/internal/text/plain"
)

type wordingCheck func(result []line) (PromiseStatus, string)

var (
	lineLimit = plain.Pattern(`\bat most (\d{1,9}) lines?\b(.*)`)
	// What follows a limit that is on each of several things, or on only some lines.
	narrowing   = plain.Pattern(`^\s*(?:per|each|for|of|in|under|on|about|that|which|with|are|is)\b`)
	wholeResult = plain.Pattern(`^(?:(?:the|this) )?(?:(?:whole|final) )?(?:it|result|output|answer|reply|response|text)$`)
)

// byWording returns the check that an invariant's words ask for, or nil.
func byWording(invariant string) wordingCheck {
	words := strings.ToLower(strings.Join(strings.Fields(invariant), " "))
	if check := limitIn(words); check != nil {
		return check
	}
	switch {
	case strings.Contains(words, "no file appears in two lists"):
		return noFileTwice
	case strings.Contains(words, "every line names a file"):
		return everyLineNamesAFile
	default:
		return nil
	}
}

func limitIn(words string) wordingCheck {
	found := lineLimit().FindStringSubmatch(words)
	if found == nil {
		return nil
	}
	limit, _ := strconv.Atoi(found[1]) // nine digits always fit
	before, after := strings.TrimSuffix(words, found[0]), strings.TrimRight(found[2], ".!")
	if slices.Contains([]string{" long", " in all", " in total", " total"}, after) {
		after = ""
	}
	subject, _, named := strings.Cut(before, " is ")
	switch {
	case before == "" && after == "", named && wholeResult().MatchString(subject) && after == "":
		return func(result []line) (PromiseStatus, string) { return atMost(limit, len(result), "the result") }
	case named && !narrowing().MatchString(after):
		return sectionLimit(subject, limit)
	default:
		return nil
	}
}

func atMost(limit, lines int, what string) (PromiseStatus, string) {
	detail := fmt.Sprintf("%s has %s", what, diag.Counted(lines, "line"))
	if lines > limit {
		return BrokenPromise, detail
	}
	return Kept, detail
}

func sectionLimit(subject string, limit int) wordingCheck {
	name := strings.Trim(strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(subject, "the "), " section"), " list"), "\"'`")
	return func(result []line) (PromiseStatus, string) {
		section := only(result, func(l line) bool {
			return slices.ContainsFunc(l.headings, func(h heading) bool { return strings.Contains(strings.ToLower(h.text), name) })
		})
		switch {
		case len(section) > 0:
			return atMost(limit, cmp.Or(len(only(section, isBullet)), len(only(section, isProse))), strconv.Quote(name))
		case len(result) <= limit:
			return atMost(limit, len(result), "the whole result")
		default:
			return Unchecked, fmt.Sprintf("the result has no heading with %q in it", name)
		}
	}
}

func noFileTwice(result []line) (PromiseStatus, string) {
	bullets := only(result, isBullet)
	if len(bullets) == 0 {
		return Unchecked, "the result has no lists"
	}
	listedIn := map[string]string{}
	var twice []string
	for _, l := range bullets {
		key, _, keyed := strings.Cut(l.text, "|")
		file := firstFile(key)
		if file == "" && keyed {
			file = strings.Trim(key, " \t*`")
		}
		if first, listed := listedIn[file]; !listed {
			listedIn[file] = l.section()
		} else if file != "" && first != l.section() {
			twice = append(twice, excerpt(fmt.Sprintf("%s is under both %q and %q", file, first, l.section())))
		}
	}
	if len(twice) > 0 {
		return BrokenPromise, "a file is listed twice:" + list(twice)
	}
	return Kept, ""
}

func everyLineNamesAFile(result []line) (PromiseStatus, string) {
	items := only(result, isBullet)
	isList := len(items) > 0
	if !isList {
		items = only(result, isProse)
	}
	var nameless []string
	for _, l := range items {
		if firstFile(l.text) == "" {
			nameless = append(nameless, excerpt(l.text))
		}
	}
	switch {
	case len(items) > 0 && len(nameless) == 0:
		return Kept, ""
	case isList:
		return BrokenPromise, "no file is named in:" + list(nameless)
	default:
		return Unchecked, "the result has no list"
	}
}

var (
	pathWord = plain.Pattern(`[\pL\pN\pM._+@/\\-]+`)
	fileName = plain.Pattern(`^(?:.*\.(?:[a-z][a-z0-9]{0,9}|[A-Z][A-Z0-9]{0,3})|\.[a-z][\w-]*|` +
		`Makefile|Dockerfile|Jenkinsfile|Gemfile|Rakefile|Procfile|Justfile|README|LICENSE|CHANGELOG|CODEOWNERS)$`)
	// Abbreviations, hosts, e-mail addresses and version ranges have the shape of a file's name.
	notAFile = plain.Pattern(`(?i)^(?:e\.g|i\.e|[ap]\.m|u\.[sk]|ph\.d|//.*|.*\.\.\..*|[^/]*\.(?:com|net|io)|v?[\d.]+x|\d+[ap]\.m)$`)
)

// firstFile returns the first word of text that is a file's name, or "".
func firstFile(text string) string {
	for _, word := range pathWord().FindAllString(text, -1) {
		word = strings.ReplaceAll(strings.TrimRight(word, "._-"), `\`, "/")
		if fileName().MatchString(path.Base(word)) && !notAFile().MatchString(word) {
			return path.Clean(word)
		}
	}
	return ""
}
