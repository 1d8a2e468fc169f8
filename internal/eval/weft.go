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
	for i, role := range c.Weft.Path {
		c.Weft.Path[i] = ours(role)
	}
}

// weftPath holds a run to the agent steps that agentweft's case lists.
func (j *judge) weftPath() {
	want, got := j.Weft.Path, []string{}
	if want == nil {
		return
	}
	for _, v := range j.got.visits {
		if v.step.Agent != nil && (j.Weft.Exact || slices.Contains(want, cmp.Or(v.step.Agent.Role, v.step.ID))) {
			got = append(got, cmp.Or(v.step.Agent.Role, v.step.ID))
		}
	}
	got = slices.Compact(got)
	rest := want
	for _, role := range got {
		if len(rest) > 0 && rest[0] == role {
			rest = rest[1:]
		}
	}
	if j.Weft.Exact || len(rest) > 0 {
		j.sequence(want, got)
	}
}
