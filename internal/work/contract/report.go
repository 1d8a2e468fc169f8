package contract

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"rein/internal/text/plain"
	"rein/internal/work/memory"
)

// These are the recommendations that a report can make, and the routes that it can choose besides Blocked.
const (
	Accepted = "accepted"
	Revise   = "revise"
	Planner  = "planner"
	Executor = "executor"
)

// Report is a reviewer's report.
type Report struct {
	Critic         string `json:"critic"` // pass or fail
	Gaps           int    `json:"gaps"`
	Debugger       string `json:"debugger"`
	Lifecycle      string `json:"lifecycle"`
	Recommendation string `json:"recommendation"`
	Route          string `json:"route"`

	Proposals []memory.Proposal `json:"-"`
	// Findings is the report without its memory proposals, because agents must not see a proposal that is not approved.
	Findings string `json:"findings"`
}

var (
	keyed    = plain.Pattern(`^(?:[-*]\s+)?\**([A-Za-z][A-Za-z ]*?)\**:\**\s*(.*)$`)
	gapCount = plain.Pattern(`(?i)^(?:pass\W+|fail\W+)?(\d{1,6})(?:\s+gaps?\b.*|\s*[(—,;:-].*|\.)?$|\b(\d{1,6})\s+gaps?\b`)
	// choice is one word, which may be followed by a remark but not by an alternative.
	choice = plain.Pattern(`^([a-z]+)(\.|\s*[(—–:;-].*|,?\s+\d.*)?$`)
)

var reportKeys = []string{"Critic", "Verifier", "Debugger", "Lifecycle", "Memory", "Recommendation", "Route"}

// block is the Key: value lines of a report or of a proposal, by lower-case key.
type block map[string]line

type reportReader struct {
	Findings
	head      block
	proposals []block
	rest      []line
}

// ParseReport reads the report on a work item. What is missing or ambiguous is an error.
func ParseReport(text, item string) (*Report, error) {
	r := &reportReader{Findings: findingsOf("the report"), head: block{}}
	lines := r.linesOf(strings.TrimSpace(strings.ReplaceAll(plain.WithoutBOM(text), "\r\n", "\n")), 1)
	if title := "## Reviewer Report — " + item; strings.TrimSpace(lines[0].text) != title {
		r.fail(1, "it must begin with %q, with nothing before it", title)
	}
	r.split(lines)
	report := &Report{
		Critic: r.word("Critic", "pass", "fail"), Gaps: r.gaps(), Debugger: r.value("Debugger").text,
		Lifecycle:      r.word("Lifecycle", "synchronized", "repaired", Blocked),
		Recommendation: r.word("Recommendation", Accepted, Revise),
		Route:          r.word("Route", Planner, Executor, Blocked, "none"),
		Proposals:      r.readProposals(), Findings: strings.TrimSpace(join(r.rest, "\n")),
	}
	if report.Recommendation == Revise && (report.Route == "none" || IsPlaceholder(report.Debugger)) {
		r.fail(r.head["recommendation"].number, "revise needs a Route, and a Debugger line with one fix")
	}
	if len(r.Errors) > 0 {
		return nil, errors.New(strings.Join(r.Errors, "\n"))
	}
	return report, nil
}

func (r *reportReader) split(lines []line) {
	var proposal block
	for _, l := range lines {
		text := strings.TrimSpace(l.text)
		if l.inBlock() { // ignore keys and headings in code blocks
			text = ""
		}
		match := keyed().FindStringSubmatch(text)
		isHead := match != nil && slices.ContainsFunc(reportKeys, func(key string) bool { return strings.EqualFold(key, match[1]) })
		if _, opens := cutLabel(text, "### Memory Proposal"); opens {
			proposal = block{"": l}
			r.proposals = append(r.proposals, proposal)
		} else if strings.HasPrefix(text, "#") {
			proposal = nil
		}
		switch {
		case isHead:
			r.set(r.head, match[1], line{number: l.number, text: match[2]})
			if strings.EqualFold(match[1], "Memory") { // omit it, since it may reveal a proposal
				continue
			}
			r.rest = append(r.rest, l)
		case proposal == nil:
			r.rest = append(r.rest, l)
		case match != nil:
			r.set(proposal, match[1], line{number: l.number, text: match[2]})
		}
	}
}

func (r *reportReader) set(b block, key string, value line) {
	if first, repeated := b[strings.ToLower(key)]; repeated {
		r.fail(value.number, "%s is given twice, first on line %d", key, first.number)
	}
	b[strings.ToLower(key)] = value
}

func (r *reportReader) value(key string) line {
	l := r.head[strings.ToLower(key)]
	if l.text == "" {
		r.fail(l.number, "the line %q is missing or empty", key+":")
	}
	return l
}

func (r *reportReader) word(key string, words ...string) string {
	l := r.value(key)
	match := choice().FindStringSubmatch(strings.ToLower(strings.NewReplacer("`", "", "*", "").Replace(l.text)))
	if match != nil && slices.Contains(words, match[1]) {
		return match[1]
	}
	if l.text != "" {
		r.fail(l.number, "%s must be one of %s", key, strings.Join(words, ", "))
	}
	return ""
}

func (r *reportReader) gaps() int {
	l := r.value("Verifier")
	match := gapCount().FindStringSubmatch(l.text)
	if match == nil {
		if l.text != "" {
			r.fail(l.number, `Verifier must give the number of gaps, as in "0 gaps"`)
		}
		return 0
	}
	gaps, _ := strconv.Atoi(match[1] + match[2]) // it is a few digits
	return gaps
}

func (r *reportReader) readProposals() (proposals []memory.Proposal) {
	if r.word("Memory", "proposal", "skipped") == "proposal" && len(r.proposals) == 0 {
		r.fail(r.head["memory"].number, "Memory says proposal, and there is no ### Memory Proposal block")
	}
	for _, b := range r.proposals {
		given := func(key string) string {
			if text := b[key].text; !IsPlaceholder(text) && !strings.EqualFold(text, "n/a") {
				return text
			}
			return ""
		}
		p := memory.Proposal{
			Action: strings.ToLower(bare(b["action"].text)), Section: bare(given("section")), Target: given("target"),
			Fact: given("fact"), Evidence: given("evidence"), Reason: given("reason"), Digest: bare(given("expected memory digest")),
		}
		if !slices.Contains(memory.Actions, p.Action) {
			r.fail(b[""].number, "a proposal's Action must be one of %s", strings.Join(memory.Actions, ", "))
		} else if p.Action != memory.None {
			proposals = append(proposals, p)
		}
	}
	return proposals
}
