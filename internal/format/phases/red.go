package phases

import (
	"slices"
	"strings"

	"rein/internal/text/plain"
)

var (
	tests = plain.Pattern(`(?i)\b(tests?|suites?|specs?)\b`)
	// It must be the tests that fail, and not what they are about, as in "tests show that a bad login fails".
	testsFail = plain.Pattern(`(?i)\b(tests?|suites?|specs?|them)\b` +
		`(,? (all|each|both|must|should|will|still|now|currently|is|are|be|that|which|written|and))*,? (fails?|failing|red)\b` +
		`|\b(failing|red) (\w+ )?(tests?|suites?|specs?)( *$|,| (for|that|which|exists?|(is|are) (written|added))\b)`)
	doubt = plain.Pattern(`(?i)\b(no|not|none|nothing|never|zero|0|without|fix\w*|mend\w*|pass\w*|green|` +
		`if|when\w*|unless|fewer|most|list\w*|report\w*)\b|n['’]t\b`)
	success = plain.Pattern(`(?i)\b(pass(es|ing)?|green)\b`)
)

// leavesTestsFailing reports whether the phase writes tests before their code. In doubt it says no, since the gates
// then hold.
func (p phase) leavesTestsFailing() bool {
	return saysTestsFail(p.exit) || saysTestsFail(p.produces) && !success().MatchString(p.exit)
}

func saysTestsFail(words string) bool {
	sentences := strings.FieldsFunc(words, func(r rune) bool { return strings.ContainsRune(".;\n", r) })
	return slices.ContainsFunc(sentences, func(s string) bool {
		return tests().MatchString(s) && testsFail().MatchString(s) && !doubt().MatchString(s)
	})
}
