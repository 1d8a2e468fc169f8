package commitmsg

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"rein/internal/git"
	"rein/internal/text/plain"
)

// Log is the subjects of a repository's latest commits, newest first.
type Log []string

// ReadLog gives an empty log where there is no history to read.
func ReadLog(ctx context.Context, g git.Runner) Log {
	subjects, _ := g.Fields(ctx, "log", "-z", "-30", "--no-merges", "--no-show-signature", "--format=%s", "HEAD", "--")
	return slices.DeleteFunc(subjects, func(subject string) bool { return subject == "" || madeByGit().MatchString(subject) })
}

var (
	madeByGit    = plain.Pattern(`^(Revert "|fixup! |squash! |v?\d+\.\d+\S*$)`)
	conventional = plain.Pattern(`^(?i:feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(\([^()]+\))?!?: +`)
	area         = plain.Pattern(`^(\[[^\]]+\]|[\w./,()!-]+:) +`)
	plainWord    = plain.Pattern(`^\pL\p{Ll}*( |$)`)
	// kinds gives a type to a subject that has none. The first that matches wins.
	kinds = [][2]string{
		{"docs", "document readme docs documentation typo"},
		{"fix", "fix fixes fixed correct prevent avoid handle stop"},
		{"test", "test tests"},
		{"refactor", "refactor rename extract simplify move"},
		{"chore", "bump upgrade remove"},
		{"feat", "add adds added implement support introduce allow"},
	}
)

// Request is what an agent whose answer will be a commit's message is told.
func (log Log) Request() string {
	text := "Your answer becomes the commit's message. Give a subject of at most 72 characters that says what the whole " +
		"change does, a blank line, and a few plain sentences on why. Use no Markdown, trailers or list of files."
	if len(log) == 0 {
		return text
	}
	text += " Write it in the style and language of this repository's latest subjects:"
	for _, subject := range log[:min(len(log), 10)] {
		text += "\n- " + plain.Clip(subject, 100)
	}
	return text
}

// mostly reports whether a habit is the log's. A log of one or two commits has none.
func (log Log) mostly(habit func(subject string) bool) bool {
	having := 0
	for _, subject := range log {
		if habit(subject) {
			having++
		}
	}
	return len(log) >= 3 && having*3 >= len(log)*2
}

// startsWith is the habit of a letter case, after any prefix.
func startsWith(letterCase func(rune) bool) func(string) bool {
	return func(subject string) bool {
		first, _ := utf8.DecodeRuneInString(area().ReplaceAllString(subject, ""))
		return letterCase(first)
	}
}

// restyle gives a subject the log's prefix, letter case and full stop.
func (log Log) restyle(subject string) string {
	typed := conventional().FindString(subject)
	prefix := cmp.Or(typed, area().FindString(subject))
	words := strings.TrimRight(subject[len(prefix):], ".: ")
	switch {
	case log.mostly(conventional().MatchString) && typed != "":
		prefix = strings.ToLower(typed[:strings.IndexAny(typed, "(!:")]) + typed[strings.IndexAny(typed, "(!:"):]
	case log.mostly(conventional().MatchString) && prefix != "":
		prefix = kindOf(words) + "(" + strings.Trim(prefix, "[]: ") + "): "
	case log.mostly(conventional().MatchString):
		prefix = kindOf(words) + ": "
	case typed != "" && log.mostly(func(s string) bool { return !area().MatchString(s) }):
		prefix = ""
	}
	if first, size := utf8.DecodeRuneInString(words); plainWord().MatchString(words) { // A name from the code keeps its case.
		if log.mostly(startsWith(unicode.IsUpper)) {
			words = string(unicode.ToUpper(first)) + words[size:]
		} else if log.mostly(startsWith(unicode.IsLower)) {
			words = string(unicode.ToLower(first)) + words[size:]
		}
	}
	if log.mostly(func(s string) bool { return strings.HasSuffix(s, ".") }) {
		words += "."
	}
	return prefix + words
}

func kindOf(subject string) string {
	words := strings.Fields(strings.ToLower(subject))
	for _, kind := range kinds {
		if len(words) > 0 && slices.Contains(strings.Fields(kind[1]), words[0]) {
			return kind[0]
		}
	}
	return "fix"
}
