package app

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/schedule"
	"rein/internal/team/recipe"
)

// policyNames is the names in a tool policy that stand for each of rein's tools.
var policyNames = []struct {
	tool  flow.Tool
	names []string
}{
	{flow.ToolRead, []string{"group:fs", "read"}},
	{flow.ToolGrep, []string{"group:fs", "read", "grep"}},
	{flow.ToolWrite, []string{"group:fs", "write"}},
	{flow.ToolEdit, []string{"group:fs", "edit", "apply_patch"}},
	{flow.ToolShell, []string{"group:runtime", "exec", "bash", "shell"}},
	{flow.ToolBrowser, []string{"group:web", "web_fetch", "web_search", "browser"}},
}

// grantOf translates a tool policy. A name or a profile that rein does not know grants nothing.
func grantOf(policy *recipe.Tools) []flow.Tool {
	if policy == nil {
		policy = &recipe.Tools{}
	}
	allow := policy.Allow
	if len(allow) == 0 {
		switch strings.ToLower(policy.Profile) {
		case "", "full":
			allow = []string{"*"}
		case "coding":
			allow = []string{"group:fs", "group:runtime"}
		}
	}
	tools := []flow.Tool{}
	for _, known := range policyNames {
		if namesAny(allow, known.names) && !namesAny(policy.Deny, known.names) {
			tools = append(tools, known.tool)
		}
	}
	return tools
}

func namesAny(patterns, names []string) bool {
	for _, pattern := range patterns {
		if slices.ContainsFunc(names, func(name string) bool {
			matched, _ := path.Match(strings.ToLower(strings.TrimSpace(pattern)), name) // a bad pattern names nothing
			return matched
		}) {
			return true
		}
	}
	return false
}

// grant notes what a job's agent has now, as a person enables the job.
func (s *Scheduling) grant(job *schedule.Job) error {
	if job.Flow != "" {
		return nil
	}
	a, err := New(s.optionsOf(job.Launch))
	if err != nil {
		return err
	}
	t, err := a.turnOf(*job)
	if err == nil {
		job.Grant = schedule.Grant{Dir: t.agent.Dir, Tools: t.tools}
	}
	return err
}

// granting is apply for a scaffold that enables its jobs. It needs their agents' files to be written.
func (s *Scheduling) granting(apply jobChange) jobChange {
	return func(state *schedule.State) []schedule.Change {
		changes := apply(state)
		for _, c := range changes {
			if c.Job.Enabled {
				_ = s.grant(c.Job) // the job's first slot says what is wrong with its agent
			}
		}
		return changes
	}
}

// withinGrant refuses a turn that would get more than a person enabled.
func (t *turn) withinGrant() error {
	remedy := fmt.Sprintf("if that is meant, run `rein schedule enable %s`", t.ID)
	if t.agent.Dir != t.Grant.Dir {
		return fmt.Errorf("%s works in %s, which the job was not enabled for; %s", t.agent.ID, t.agent.Dir, remedy)
	}
	for _, tool := range t.tools {
		if !slices.Contains(t.Grant.Tools, tool) {
			return fmt.Errorf("the policy of %s now grants %s, which the job was not enabled with; %s", t.agent.ID, tool, remedy)
		}
	}
	return nil
}
