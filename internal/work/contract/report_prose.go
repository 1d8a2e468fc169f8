package contract

import (
	"strings"

	"rein/internal/text/plain"
)

// Evidence often tells of failures and conditions that are as they should be. So the prose around the keys is held
// only to phrases that speak of the review itself.
var (
	retraction = plain.Pattern(strings.Join([]string{
		// The reviewer did not look.
		`\b(?:i|we)(?: \w+)? (?:(?:could|did|have|had|was|were|am|can) ?(?:not|n['’]?t)|can['’]t|unable to|never)` +
			`(?: able to)?(?: \w+ly)? (?:run|ran|execute|verif|test|confirm|check|sure|certain)`,
		`(?:^|\bbut |[.;] )(?:could ?(?:not|n['’]t)|unable to|did ?(?:not|n['’]t)) (?:run|execute|verify|test|confirm)\b`,
		`\b(?:tests?|suite|checks?|commands?) (?:(?:was|were|has|have|could) ?(?:not|n['’]t)|(?:was|were) never)(?: be| been)? (?:run|executed)\b`,
		`(?:^|[:|(—–-]) ?(?:gap|no evidence|not (?:verified|tested|run|implemented|met)|un(?:verified|tested))(?:$| ?[.:|()—–,;]| -)`,
		// It counts gaps after all.
		`\b(?:[1-9]\d*|a|one|two|three|some) (?:\w+ )?gaps?\b|\bgaps?(?: found)?: ?[1-9]`,
		// It gives another verdict, or a condition.
		`\b(?:verdict|recommendation|decision|conclusion|correction)\b[^:]{0,20}: ?(?:revise|reject|needs|changes|blocked|not? accept)`,
		`\b(?:do not|don['’]t|(?:should|must|can) ?(?:not|n['’]t)) (?:be )?(?:merge|ship|accept|approve)d?(?: (?:this|it|yet|until|before)\b|[.!]|$)`,
		`\bnot ready (?:to|for) (?:merg|ship|releas)|\bbefore (?:merging|this is merged)|\b(?:needs|requires) (?:a )?revision\b`,
		`\b(?:acceptance|approval) (?:is conditional|depends|assumes)|\b(?:accept|approve)(?:ed|d)?(?: this| it)?,? (?:only if|provided|as long as|on condition)`,
		`^(?:provided|as long as|only if|assuming|on condition|subject to)\b`,
	}, "|"))
	// mended marks a line about an earlier review's findings.
	mended = plain.Pattern(`\b(?:is|are|was|were|been|now|both|all) (?:closed|fixed|mended|resolved|addressed)\b`)
	// noGap is the word in a denial, or at the head of a table's column.
	noGap = plain.Pattern(`\bgap ?[:—–-] ?(?:none|no|0|n/a)\b|\bevidence ?[|/] ?gap\b|` +
		`\b(?:not|n['’]t|without|never) (?:\w+ ){0,2}a (?:\w+ )?gap\b`)
	lineMarks = plain.Pattern(`^(?:[#>•+-]+ ?|\d+[.)] )+`)
)

// checkProse refuses an acceptance that the rest of the report takes back.
func (r *reportReader) checkProse() {
	for _, l := range r.prose {
		words := lineMarks().ReplaceAllString(strings.TrimSuffix(plainWords(l.prose()), doubtMark), "")
		if retraction().MatchString(noGap().ReplaceAllString(words, "")) && !mended().MatchString(words) {
			r.fail(l.number, "it accepts the work, and yet this line puts that in doubt: settle the doubt and leave it out, or revise")
		}
	}
}
