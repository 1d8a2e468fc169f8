package summary

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/step/gate"
)

// reviews lists the verdicts among some passes.
func (m *maker) reviews(passes []pass) []Review {
	reviews := []Review{}
	// These are the reviews that a later one would replace: by step, and by role once an agent has acted on them.
	byStep, unanswered, answered := map[string]int{}, map[string]int{}, map[string]int{}
	for _, p := range passes {
		review, isReview := m.review(p)
		if !isReview {
			outdate(reviews, p)
			for key, i := range unanswered {
				if isAuthor(p) && path.Dir(key) == path.Dir(p.Path) {
					answered[key] = i
					delete(unanswered, key)
				}
			}
			continue
		}
		role := path.Join(path.Dir(p.Path), cmp.Or(p.Step.Agent.Role, p.Step.ID))
		if i, asked := byStep[p.Path]; asked {
			reviews[i].Earlier = true
		}
		if i, asked := answered[role]; asked {
			reviews[i].Earlier = true
		}
		if byStep[p.Path] = len(reviews); !review.Passed {
			unanswered[role] = len(reviews)
		}
		u, _ := m.Run.Unit(p.Path)
		review.Earlier = u.Status == protocol.Skipped
		reviews = append(reviews, review)
	}
	return reviews
}

// outdate marks the reviews that a later pass has overtaken: one that changes their files, or proves others.
func outdate(reviews []Review, p pass) {
	changes := isAuthor(p) && p.Result.Before != p.Result.After
	for i, r := range reviews {
		provesOthers := p.Phase.Delivers() && p.Tests != nil && r.tree != "" && r.tree != p.Tests.Tree && path.Dir(r.Step) == path.Dir(p.Path)
		if provesOthers || changes && path.Dir(r.Step) == path.Dir(p.Path) {
			reviews[i].Outdated = true
		}
	}
}

func (m *maker) review(p pass) (r Review, isReview bool) {
	if p.Step == nil || p.Step.Agent == nil || p.Phase != protocol.PhaseDo || p.Answer.Len() == 0 {
		return r, false
	}
	r = Review{Step: p.Path, Round: p.Round, tree: p.Result.Output.Judged}
	switch why := p.Result.Failure; {
	case why != nil && why.Cause == protocol.CauseRedo:
		r.Verdict, r.Findings = "changes asked for", m.read(why.Findings)
		return r, true
	case p.Result.Ending != protocol.EndDone:
		return r, false
	case p.Step.Agent.Verdict:
		answer := m.read(p.Answer)
		if _, rest, first := gate.FindVerdict(answer); first {
			answer = strings.TrimSpace(answer[rest:])
		}
		r.Verdict, r.Passed, r.Findings = "approved", true, answer
		return r, true
	default:
		return m.reviewInFields(p, r)
	}
}

// reviewInFields reads the answers of the library's reviewers that give no verdict line, and of any that are like them.
func (m *maker) reviewInFields(p pass, r Review) (_ Review, isReview bool) {
	var fields map[string]any
	if p.Result.Output.Fields.Len() == 0 || m.Blobs.ReadJSON(p.Result.Output.Fields, &fields) != nil {
		return r, false
	}
	findings, hasFindings := fields["findings"].(string)
	review, hasReview := fields["review"].(string)
	approved, hasApproved := fields["approved"].(bool)
	worst, _ := fields["worst"].(string)
	route, hasRoute := fields["route"].(string)
	r.Findings = strings.TrimSpace(m.clean(cmp.Or(findings, review)))
	switch {
	case hasApproved:
		r.Passed = approved
	case hasFindings && hasRoute:
		r.Passed = route == "none"
	case hasReview && slices.Contains([]string{"low", "medium", "high"}, worst):
		r.Verdict = "the worst finding is " + worst
		return r, true
	case hasReview && worst == "none":
		r.Passed = true
	default:
		return r, false
	}
	if r.Verdict = "changes asked for"; r.Passed {
		r.Verdict = "approved"
	}
	return r, true
}
