package contract

import (
	"errors"
	"slices"
	"strconv"
	"strings"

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

// ParseReport reads the report on a work item, in whatever Markdown it is dressed. What is missing, hedged or said in
// two ways is an error, which is worded for the reviewer, who is asked once more.
func ParseReport(text, item string) (*Report, error) {
	r := splitReport(text, item)
	report := &Report{
		Critic:         r.one("Critic", "say pass or fail", readCritic),
		Lifecycle:      r.one("Lifecycle", "say synchronized, repaired or blocked", lifecycles.read),
		Recommendation: r.one("Recommendation", "say accepted, or revise if there is a condition", recommendations.read),
		Route:          r.one("Route", "say none, planner, executor or blocked", routes.read),
		Debugger:       r.diagnosis(),
		Proposals:      r.readProposals(), Findings: strings.TrimSpace(join(r.rest, "\n")),
	}
	report.Gaps, _ = strconv.Atoi(r.one("Verifier", `give the number of gaps, as in "0 gaps"`, readGaps)) // it is a few digits
	switch at := r.lineOf("Recommendation"); {
	case report.Recommendation == Revise && (report.Route == none || isPlaceholder(report.Debugger)):
		r.fail(at, "revise needs a Route, and a Debugger line with one fix")
	case report.Recommendation == Accepted && report.Route == none && report.Debugger != none:
		r.fail(at, `it accepts the work, and yet Debugger has a finding: write "Debugger: none", or revise`)
	case report.Recommendation == Accepted && report.Route == none && report.Gaps == 0:
		r.checkProse()
	}
	if len(r.Errors) > 0 {
		return nil, errors.New(strings.Join(r.Errors, "\n"))
	}
	return report, nil
}

// one returns what a key means. A key may be repeated, as in a closing summary, if it means the same each time.
func (r *reportReader) one(key, advice string, read func(string) string) (meaning string) {
	values := r.values(key)
	if len(values) == 0 {
		r.fail(0, "the line %q is missing or empty; %s", key+":", advice)
	}
	for _, value := range values {
		switch this := read(plainWords(value.text)); {
		case this == "":
			r.fail(value.number, "%s is not clear; %s, and add no remark", key, advice)
		case meaning != "" && this != meaning:
			r.fail(value.number, "%s was %s, and here it is %s; give it once", key, meaning, this)
		default:
			meaning = this
		}
	}
	return meaning
}

// diagnosis is the Debugger's findings on one line, or none.
func (r *reportReader) diagnosis() string {
	var findings []string
	for _, value := range r.values("Debugger") {
		if diagnoses.read(plainWords(value.text)) != none && !slices.Contains(findings, value.text) {
			findings = append(findings, value.text)
		}
	}
	if len(findings) == 0 {
		return none
	}
	return strings.Join(findings, " ")
}

func (r *reportReader) readProposals() (proposals []memory.Proposal) {
	blocks := slices.DeleteFunc(r.proposals, func(b block) bool { return len(b) == 1 }) // a heading alone proposes nothing
	for _, value := range r.values("Memory") {
		if len(blocks) == 0 && announcesProposal().MatchString(plainWords(value.text)) {
			r.fail(value.number, "Memory says proposal, and there is no ### Memory Proposal block")
		}
	}
	for _, b := range blocks {
		given := func(key string) string {
			if text := b[key].text; !isPlaceholder(text) && !strings.EqualFold(text, "n/a") {
				return text
			}
			return ""
		}
		p := memory.Proposal{
			Action: plainWords(b["action"].text), Section: bare(given("section")), Target: given("target"),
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
