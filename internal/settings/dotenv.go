package settings

import (
	"strings"

	"rein/internal/text/diag"
	"rein/internal/text/plain"
)

var (
	assignment = plain.Pattern(`^[ \t]*(?:export[ \t]+)?([A-Za-z_][\w.-]*)[ \t]*=` +
		`(?:[ \t]*(?:"((?:[^"\\]|\\(?s:.))*)"|'([^']*)'|([^"'\s].*?)))??(?:[ \t]+#.*)?[ \t]*(?:\n|$)`)
	unescape = strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\\`, `\`)
)

// parseDotenv expands nothing, since a key may hold a "$". Its problems have no
// line of their own, so that the line, which may hold a secret, is never shown.
func parseDotenv(path, text string) (variables []variable, problems diag.List) {
	for number := 1; text != ""; {
		line, rest, _ := strings.Cut(text, "\n")
		if m := assignment().FindStringSubmatch(text); m != nil {
			variables = append(variables, variable{m[1], unescape.Replace(m[2]) + m[3] + m[4], path, path})
			rest = text[len(m[0]):]
		} else if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			problems.Add(diag.Warnf(diag.Pos{File: path}, "bad_variable", "line %d sets no variable, and is skipped", number).
				WithHint("write NAME=value, and close any quote that the value opens"))
		}
		number += strings.Count(text[:len(text)-len(rest)], "\n")
		text = rest
	}
	return variables, problems
}
