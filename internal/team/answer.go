package team

import (
	"rein/internal/sys/paths"
	"rein/internal/team/change"
	"rein/internal/team/recipe"
)

// Member is one agent of a scaffold, with the keys that ClawRecipes gives it.
type Member struct {
	Role      string       `json:"role,omitempty"`
	AgentID   string       `json:"agentId"`
	Dir       string       `json:"filesRootDir"`
	Workspace string       `json:"workspaceRootDir"`
	Files     []FileResult `json:"fileResults"`
	Next      struct {
		Entry Entry `json:"configSnippet"`
	} `json:"next"`
}

// Entry is what a recipe gives to an agent's entry in openclaw.json.
type Entry struct {
	ID        string `json:"id"`
	Workspace string `json:"workspace"`
	Identity  struct {
		Name string `json:"name"`
	} `json:"identity"`
	Tools *recipe.Tools `json:"tools,omitempty"`
}

func (a *Agent) member(workspace string) Member {
	m := Member{Role: a.Role, AgentID: a.ID, Dir: a.Dir, Workspace: workspace, Files: []FileResult{}}
	m.Next.Entry = Entry{ID: a.ID, Workspace: workspace, Tools: a.Tools}
	m.Next.Entry.Identity.Name = a.Name
	return m
}

// take keeps the files that are in the member's folder.
func (m *Member) take(files []FileResult) {
	for _, file := range files {
		if paths.Within(m.Dir, file.Path) {
			m.Files = append(m.Files, file)
		}
	}
}

// agentAnswer is what the command scaffold prints.
type agentAnswer struct {
	*Made
	Member
}

// teamAnswer is what the command scaffold-team prints. Its agents hide those of Made, which are only ids.
type teamAnswer struct {
	*Made
	TeamDir  string   `json:"teamDir"`
	AgentIDs []string `json:"agentIds"`
	Agents   []Member `json:"agents"`
	Next     advice   `json:"next"`
}

// roleAnswer is what the command add-role prints.
type roleAnswer struct {
	*Made
	TeamDir string `json:"teamDir"`
	Role    string `json:"role"`
	RoleDir string `json:"roleDir"`
	AgentID string `json:"agentId"`
	Next    advice `json:"next"`
}

// advice says what is left to do after a scaffold.
type advice struct {
	Note string `json:"note"`
}

func (s Scaffold) advice(made *Made) advice {
	switch {
	case made.DryRun:
		return advice{"Nothing was written: run it again without --dry-run."}
	case s.ApplyConfig:
		return advice{"agents.list in openclaw.json is up to date."}
	case s.Role != "":
		return advice{"To enter the agent in openclaw.json, run it again with --apply-config."}
	default:
		return advice{"To enter the agents in openclaw.json, run it again with --apply-config --overwrite-recipe."}
	}
}

// Answer is what the command that s stands for prints.
func (s Scaffold) Answer(made *Made) interface{ Steps() []change.Step } {
	switch first := made.Members[0]; {
	case s.TeamID == "":
		return agentAnswer{made, first}
	case s.Role == "":
		return teamAnswer{made, made.Dir, made.Agents, made.Members, s.advice(made)}
	default:
		return roleAnswer{made, made.Dir, first.Role, first.Dir, first.AgentID, s.advice(made)}
	}
}
