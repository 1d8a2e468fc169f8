package gate

import (
	"fmt"
	"strings"

	"rein/internal/flow"
)

func regex(g flow.Gate, text, _ string) (string, error) {
	pattern := g.Pattern.Text
	place, err := search(pattern, text)
	switch {
	case err != nil:
		return "", err
	case g.Present && place == "":
		return "", failf("the output must match `%s`, and does not", pattern)
	case !g.Present && place != "":
		return "", failf("the output must not match `%s`, and does at %s", pattern, place)
	case g.Present:
		return "matches at " + place, nil
	default:
		return fmt.Sprintf("nothing matches `%s`", pattern), nil
	}
}

// search describes the line where pattern first matches, or returns "" if it does not.
func search(pattern, text string) (string, error) {
	re, err := CompilePattern(pattern)
	if err != nil {
		return "", err
	}
	found, err := re.FindAllStringIndex(text, 1)
	if err != nil { // its message holds the whole text
		return "", fmt.Errorf("the pattern `%s` backtracks too much to finish within %v; simplify its nested repeats", pattern, re.MatchTimeout)
	}
	if len(found) == 0 {
		return "", nil
	}
	before := text[:found[0][0]]
	line, _, _ := strings.Cut(text[strings.LastIndexByte(before, '\n')+1:], "\n")
	return fmt.Sprintf("line %d: %s", strings.Count(before, "\n")+1, excerpt(line)), nil
}
