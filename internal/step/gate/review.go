package gate

import (
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/text/markdown"
	"rein/internal/text/plain"
)

var (
	// statement matches a verdict's label at the start of a line or of a sentence, and takes the word and what follows.
	statement = plain.Pattern("(?i)(?:^|[.!]\\s)[\\s*_`#-]*(?:(?:my|final|overall|review) )*verdict[*_`\\s]*(?::|$)[*_`\\s]*(\\w*)[*_`]*(.*)")
	// approval matches words that add nothing to an ok. Any others may be a condition.
	approval = plain.Pattern("(?i)^(?:[\\s*_`.,;:!()–—✅-]|" +
		`no (?:further |other )?(?:findings|issues|faults|problems|concerns|changes|remarks)(?: found| needed)?|none|lgtm|approved|` +
		`(?:(?:it|this|all|everything|the (?:work|change|patch|fix|text)) )?(?:looks?|is) (?:good|fine|correct)(?: to me)?|` +
		`all good|(?:all |the )*(?:tests|checks) pass(?:ed)?|nothing to (?:fix|report|add|change))*$`)
	// introduction matches a line that leads up to the reviewer's own verdict, and not to one that it quotes or supposes.
	introduction = plain.Pattern(`(?i)(?:^|[.!]\s)[\s*_#]*(?:here(?:'s| is) )?(?:my |the )?(?:final )?` +
		`(?:review|assessment|answer|conclusion|decision|result)(?: is)?[*_]*:[*_\s]*$`)
)

// FindVerdict reads the answer of a step that was asked for a verdict, wherever in it that is plain. It is Unreadable if
// there is any doubt of an ok. The words after the verdict start at rest, and first says that none came before it.
func FindVerdict(answer string) (v Verdict, rest int, first bool) {
	if v, rest = ReadVerdict(answer); v == Redo {
		return v, rest, true
	}
	opensWithOK := v == OK
	lines := slices.Collect(strings.Lines(answer))
	parts, _ := markdown.Parts(lines)
	v, first = None, true
	end, previous := 0, ""
	for i := 0; i < len(lines); i++ {
		line := strings.TrimSpace(plain.WithoutBOM(lines[i]))
		end += len(lines[i])
		found := statement().FindStringSubmatch(line)
		if found == nil || parts[i] != markdown.Outside || strings.HasPrefix(line, ">") {
			if line != "" {
				previous, first = line, first && v != None
			}
			continue
		}
		for found[1]+found[2] == "" && i+1 < len(lines) { // The label is a heading, with the word below it.
			i++
			end += len(lines[i])
			found = statement().FindStringSubmatch("verdict: " + strings.TrimSpace(lines[i]))
		}
		switch said := verdictOf(found[1], found[2], previous); {
		case v == None:
			v, rest, first = said, end, first && said == OK && !strings.ContainsAny(found[0][:1], ".!")
		case said != v && (said == Redo || !opensWithOK): // A corrected text may have a heading of that name.
			return Unreadable, 0, false
		}
	}
	return v, afterBlankLines(answer, rest), first
}

func verdictOf(word, tail, previous string) Verdict {
	quoted := strings.HasSuffix(strings.TrimRight(previous, "*_"), ":") && !introduction().MatchString(previous)
	switch said := Verdict(strings.ToLower(word)); {
	case said == Redo, said == OK && OnlyApproves(tail) && !quoted:
		return said
	default:
		return Unreadable
	}
}

// OnlyApproves reports whether a text says no more than an ok does, as "No findings." and a blank one do.
func OnlyApproves(text string) bool { return approval().MatchString(text) }

// FindCorrection returns where the corrected text of a review starts, or -1 if it has none.
func FindCorrection(review string) int {
	end := 0
	for line := range strings.Lines(review) {
		if end += len(line); strings.EqualFold(strings.Trim(line, " \t\r\n*_`#:")+":", flow.CorrectionLine) {
			return afterBlankLines(review, end)
		}
	}
	return -1
}

// AreRemarks reports whether the words after an ok begin with the label of remarks.
func AreRemarks(words string) bool {
	label, _, found := strings.Cut(words, ":")
	return found && strings.EqualFold(strings.Trim(label, " \t\r\n*_`#")+":", flow.RemarksLabel)
}

func afterBlankLines(text string, at int) int {
	for line := range strings.Lines(text[at:]) {
		if strings.TrimSpace(line) != "" {
			break
		}
		at += len(line)
	}
	return at
}
