package eval

import (
	"cmp"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/format/cases"
	"rein/library"
)

// adopt puts a case of agentweft's in the terms of the flow that it is to be run on.
func adopt(c *cases.Case, flowName string, f *flow.Flow) {
	if !f.UsesTask() {
		c.Task = nil
	}
	inbox := strings.TrimSuffix(projectMark+"/"+c.Weft.Inbox, "/.")
	c.Env = map[string]string{"INBOX": inbox, "LOGS": inbox, "WATCH": inbox}
	ours := func(role string) string {
		if f.AnyStep(func(s *flow.Step) bool { return s.ID == role || s.Agent != nil && s.Agent.Role == role }) {
			return role
		}
		return cmp.Or(library.RoleAliases[flowName][role], role)
	}
	replies := map[string][]flow.Reply{}
	for key, list := range c.Replies {
		role, _, _ := strings.Cut(key, "[")
		replies[ours(role)+key[len(role):]] = list
	}
	c.Replies = replies
	for i, pass := range c.Weft.Path {
		c.Weft.Path[i].Role = ours(pass.Role)
	}
}

// weftPasses tells a run's visits to agent steps as agentweft would, for which all the items of a step are one pass.
func weftPasses(visits []visit) (passes []cases.WeftPass) {
	var last visit
	for _, v := range visits {
		if v.step.Agent == nil || v.pass.Decision != nil {
			continue
		}
		if v.step != last.step || last.pass.Item == nil || v.pass.Round != last.pass.Round {
			passes = append(passes, cases.WeftPass{Role: cmp.Or(v.step.Agent.Role, v.step.ID), How: "ok"})
		}
		if last = v; v.how != "" {
			passes[len(passes)-1].How = v.how
		}
	}
	return passes
}

// weftPath holds a run to the passes that agentweft's case lists.
func (j *judge) weftPath() {
	want, got := j.Weft.Path, weftPasses(j.got.visits)
	if j.Weft.Match == "strict" {
		for i := range min(len(want), len(got)) {
			if want[i].Fits(got[i]) {
				got[i] = want[i]
			}
		}
		j.sequence(spelt(want), spelt(got))
		return
	}
	var missing []cases.WeftPass
	// A pass that says how it ends chooses first, since one that does not can take whichever is left.
	for _, pass := range slices.SortedStableFunc(slices.Values(want), func(a, b cases.WeftPass) int { return a.Vagueness() - b.Vagueness() }) {
		if i := slices.IndexFunc(got, pass.Fits); i >= 0 {
			got = slices.Delete(got, i, i+1)
		} else {
			missing = append(missing, pass)
		}
	}
	if len(missing) > 0 && j.Weft.Match != "subset" {
		j.differs("steps", strings.Join(spelt(missing), ", "), "no such pass", nil, "steps")
	}
	if len(got) > 0 && want != nil && j.Weft.Match != "superset" {
		j.differs("steps", "no others", strings.Join(spelt(got), ", "), nil, "steps")
	}
}

func spelt(passes []cases.WeftPass) (lines []string) {
	for _, pass := range passes {
		lines = append(lines, pass.String())
	}
	return lines
}
