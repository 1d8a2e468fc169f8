package contract

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"rein/internal/text/plain"
)

const (
	none      = "none"
	doubtMark = " (?)"
)

// meaning is one answer that a key can have, with the ways in which it is written.
type meaning struct {
	name    string
	written func() *regexp.Regexp
}

// vocabulary is a key's answers. The first is the favourable one, which a remark can put in doubt.
type vocabulary []meaning

// means matches a value that starts with one of the words. Its group is the remark, which starts with punctuation.
func means(name, words string) meaning {
	return meaning{name, plain.Pattern(`^(?:` + words + `)(|\s*[(.,;:!—–-].*|\s+\d.*)$`)}
}

const nothing = `none(?: needed| required| found)?|n/a|not (?:needed|required|applicable)|[—–-]`

var (
	critics = vocabulary{means("pass", `pass|passed|passes|ok`), means("fail", `fail|failed|fails`)}

	lifecycles = vocabulary{
		means("synchronized", `synchroni[sz]ed|synced|in sync|ok`), means("repaired", `repaired`), means(Blocked, `blocked`),
	}
	recommendations = vocabulary{
		means(Accepted, `accept|accepted|approve|approved`),
		means(Revise, `revise|(?:needs )?revisions?(?: needed| required)?|changes requested|reject|rejected|blocked`),
	}
	routes = vocabulary{
		means(none, nothing), means(Planner, `(?:back )?(?:to )?(?:the )?planner`),
		means(Executor, `(?:back )?(?:to )?(?:the )?executor`), means(Blocked, `blocked`),
	}
	diagnoses = vocabulary{means(none, nothing+`|skipped|nothing(?: to \w+)?|`+
		`no (?:issues?|problems?|defects?|findings?|fix|fixes|diagnosis)(?: found| needed| required)?`)}
)

var (
	// allClear is a count of nothing wrong, whose words would otherwise read as doubt.
	allClear = plain.Pattern(`\b(?:0|no|zero|none|nothing|without) (?:\w+ )?(?:fail\w*|gaps?|errors?|issues?|missing|` +
		`concerns?|reservations?|revisions?|blockers?)\b(?: or \w+)?|\b(?:fail\w*|gaps?|errors?)\s*[:=] ?0\b|\bfails? without\b`)
	doubt = plain.Pattern(`\?|n['’]t\b|\b(?:if|unless|provided|providing|assum\w+|pending|once|until|after|when|subject to|` +
		`but|however|though|although|except|apart from|aside from|other than|despite|only|or|not|never|cannot|unable|` +
		`maybe|perhaps|possibly|probably|likely|presumably|seems?|appears?|should|might|think|believe|guess|hope\w*|trust\w*|` +
		`un(?:sure|clear|certain|tested|verified|checked|confirmed|known)|doubt\w*|caveats?|reservations?|concerns?|` +
		`condition(?:al|ally|s)|on condition|tentative\w*|provisional\w*|partial\w*|partly|mostly|skip\w*|missing|` +
		`broken|incomplete|lack\w*|(?:as|so) long as|contingent|depend(?:s|ing|ent) on|before merg\w+|for now|so far|` +
		`in (?:principle|theory)|on (?:the assumption|the understanding|balance|faith)|by inspection|exceptions?|save for|` +
		`may|could|must|please|yet|await\w*|wait|outstanding|un(?:met|proven|resolved|finished|run)|reluctant\w*|` +
		`almost|nearly|virtually|roughly|largely|apparently|supposedly|barely|non|more than|at least|` +
		`ignor\w+|wrong\w*|incorrect\w*|crash\w*|red|flaky|errored|timed out|(?:nothing|none) (?:\w+ )?(?:run|ran|tested|verified|checked)|` +
		`(?:[1-9]\d*|an?|one|two|three|some) (?:\w+ )?(?:errors?|issues?|problems?|bugs?|defects?|regressions?)|` +
		`0 (?:\w+ )?(?:run|ran|tested|verified|passed)|` +
		`fail\w*|gaps?|revis\w+|reject\w*|block\w+|needs?|todo|tbd|(?:no|without) (?:evidence|proof|tests?|running))\b`)
	// qualified is what leaves room for some gaps, and what is in a script whose words of doubt are not known here.
	qualified = plain.Pattern(`\bno (?:major|serious|critical|significant|obvious|real|blocking|big|new|other|further) gaps?\b|` +
		`(?:^|\s)[>≥~≈]\s*$|[^\p{Latin}\PL]`)
	fraction = plain.Pattern(`\b(\d+) ?(?:/|of|out of) ?(\d+)\b`)

	countedPasses = plain.Pattern(`^[1-9]\d*(?: ?(?:/|of) ?\d+)? (?:\w+ )?pass(?:ed)?\b`)
	gapCount      = plain.Pattern(`\b(` + count + `) (?:(?:evidence|open|remaining) )?gaps?\b|\bgaps?(?: found)?\s*[:=] ?(` + count + `)\b`)
	bareCount     = plain.Pattern(`^(?:(?:pass|passed|fail|failed)\W+)?(` + count + `)(?: found)?(?:[.)]?$|\s*[(—–;:-]|[.,] )`)

	announcesProposal = plain.Pattern(`^(?:(?:[1-9]\d*|an?|one|two|three) )?propos`)
)

const count = `\d{1,6}|none|no|zero|one|two|three|four|five|six|seven|eight|nine`

// plainWords lower-cases a value, and drops its emphasis and its emoji. Any but a sign of assent is kept as doubt.
func plainWords(text string) string {
	mark := ""
	words := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.So, r) && !strings.ContainsRune("✅✓✔☑👍👌🟢🎉🚀✨", r) {
			mark = doubtMark
		}
		if strings.ContainsRune("*_`\"\uFE0F", r) || unicode.Is(unicode.So, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
	return strings.Join(strings.Fields(words), " ") + mark
}

// read returns the answer that a value gives, or "" if it gives none, offers a second, or doubts a favourable one.
func (v vocabulary) read(value string) string {
	for i, m := range v {
		match := m.written().FindStringSubmatch(value)
		if match == nil {
			continue
		}
		remark := strings.TrimLeft(match[1], " (.,;:!—–-")
		second := func(other meaning) bool { return other.name != m.name && other.written().MatchString(remark) }
		if i == 0 && doubts(remark) || slices.ContainsFunc(v, second) {
			return ""
		}
		return m.name
	}
	return ""
}

// doubts reports whether a remark hedges, sets a condition, or counts less than all.
func doubts(remark string) bool {
	short := func(match []string) bool { return match[1] != match[2] }
	return doubt().MatchString(allClear().ReplaceAllString(remark, "")) || qualified().MatchString(remark) ||
		slices.ContainsFunc(fraction().FindAllStringSubmatch(remark, -1), short)
}

func readCritic(value string) string {
	if countedPasses().MatchString(value) && !doubts(value) {
		return "pass"
	}
	return critics.read(value)
}

// readGaps returns the number of gaps as digits, or "" if that is unclear.
func readGaps(value string) string {
	var counts []string
	for _, match := range gapCount().FindAllStringSubmatch(value, -1) {
		counts = append(counts, digitsOf(match[1]+match[2]))
	}
	if match := bareCount().FindStringSubmatch(value); match != nil && match[1] != "no" { // a bare no may mean "not verified"
		counts = append(counts, digitsOf(match[1]))
	}
	if len(counts) == 0 && critics.read(value) == "pass" {
		return "0"
	}
	if counts = slices.Compact(counts); len(counts) != 1 || counts[0] == "0" && doubts(gapCount().ReplaceAllString(value, "")) {
		return ""
	}
	return counts[0]
}

func digitsOf(count string) string {
	n, err := strconv.Atoi(count)
	if err != nil { // no, none and zero are not in the list, and so come to 0
		n = 1 + slices.Index([]string{"one", "two", "three", "four", "five", "six", "seven", "eight", "nine"}, count)
	}
	return strconv.Itoa(n)
}
