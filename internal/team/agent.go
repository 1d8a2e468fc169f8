package team

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/sys/paths"
	"rein/internal/team/change"
	"rein/internal/team/recipe"
	"rein/internal/text/diag"
)

// Agent is what is needed to give an agent a turn.
type Agent struct {
	ID   string
	Name string
	Dir  string // its own folder
	Team *Team  // nil if it has no team
	Role string
	// Tools is its policy from openclaw.json or, failing that, from its recipe. It is nil if neither has one.
	Tools *recipe.Tools

	source *recipe.Recipe // that Tools came from, if any
}

// Instructions lists the agent's instruction files that exist, in reading order.
// One that is a link to somewhere outside the agent's or its team's folder is left out.
func (a *Agent) Instructions() (paths []string) {
	home := a.Dir
	if a.Team != nil {
		home = a.Team.Dir
	}
	for _, name := range []string{"SOUL.md", "IDENTITY.md", "AGENTS.md", "TOOLS.md", "USER.md", "MEMORY.md"} {
		path := filepath.Join(a.Dir, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && change.Confine(home, path) == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// Agent finds an agent by its id, whether or not openclaw.json has an entry for it. madeBy is the id of the agent's
// recipe, if known. It takes precedence over team.json, because agents can write that file.
func (w *Workspace) Agent(id, madeBy string) (*Agent, error) {
	if err := recipe.CheckID("an agent's id", id); err != nil {
		return nil, err
	}
	shelf, err := w.Recipes()
	if err != nil {
		return nil, err
	}
	agent := w.scaffolded(id, shelf)
	entry := w.entryOf(id)
	if madeBy != "" && (entry < 0 || w.config.Get("agents", "list", entry, "tools").Absent()) {
		if err := agent.takePolicy(shelf, madeBy); err != nil {
			return nil, err
		}
	}
	if entry >= 0 {
		if err := w.configure(agent, entry); err != nil {
			return nil, err
		}
	}
	if agent.source != nil && agent.source.Problems.HasErrors() {
		return nil, recipe.Broken{Recipe: agent.source} // an unreadable policy must not count as no policy
	}
	if !paths.IsFolder(agent.Dir) {
		return nil, fmt.Errorf("there is no agent %q at %s; `rein recipes scaffold` makes one", id, agent.Dir)
	}
	return agent, nil
}

// scaffolded describes an agent from the folders and recipes, before its entry in openclaw.json is applied.
func (w *Workspace) scaffolded(id string, shelf recipe.Shelf) *Agent {
	home := w.entryFolder(w.entryOf(id))
	for _, t := range w.Teams() {
		members := t.members(shelf)
		i := slices.IndexFunc(members, func(a *Agent) bool { return a.ID == id || a.Dir == home })
		if i >= 0 && (home == "" || paths.Within(t.Dir, home)) {
			members[i].ID = id
			return members[i]
		}
	}
	agent := &Agent{ID: id, Name: id, Dir: w.folder(id)}
	if id == mainAgent {
		agent.Dir = w.Dir
	}
	if r := shelf.Get(id); r != nil {
		agent.Name, agent.Tools, agent.source = cmp.Or(r.Name, id), r.Tools, r
	}
	return agent
}

// takePolicy gives an agent the tools that a recipe has for it.
func (a *Agent) takePolicy(shelf recipe.Shelf, recipeID string) error {
	r := shelf.Get(recipeID)
	if r == nil {
		return fmt.Errorf("the recipe %q, which has the tool policy of %s, is gone; put it back, or scaffold again", recipeID, a.ID)
	}
	a.Tools, a.source = r.Tools, r
	for _, spec := range r.Agents {
		if a.Team != nil && a.Team.member(spec, r).ID == a.ID {
			a.Tools = cmp.Or(spec.Tools, r.Tools)
		}
	}
	return nil
}

// configure overrides an agent's fields with those of its entry in openclaw.json.
func (w *Workspace) configure(agent *Agent, entry int) error {
	agent.Name = cmp.Or(w.config.String("agents", "list", entry, "identity", "name"), agent.Name)
	if agent.Team == nil {
		agent.Dir = cmp.Or(w.entryFolder(entry), agent.Dir)
	}
	policy := w.config.Get("agents", "list", entry, "tools")
	if policy.Absent() {
		return nil
	}
	agent.Tools, agent.source = nil, nil
	data, err := json.Marshal(policy.Value())
	if err != nil || json.Unmarshal(data, &agent.Tools) != nil {
		return fmt.Errorf("%s: the tools of %s must be a profile with lists named allow and deny", w.ConfigPath, agent.ID)
	}
	keys, _ := policy.Value().(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if near := diag.Suggest(key, recipe.PolicyKeys); near != "" && !strings.EqualFold(near, key) {
			return fmt.Errorf("%s: the tools of %s have the key %q, which would limit nothing; %s", w.ConfigPath, agent.ID, key, diag.DidYouMean(near))
		}
	}
	if name, meant := agent.Tools.MisspeltDenial(); name != "" {
		return fmt.Errorf("%s: the tools of %s deny %q, which names no tool; %s", w.ConfigPath, agent.ID, name, diag.DidYouMean(meant))
	}
	return nil
}

func (t *Team) members(shelf recipe.Shelf) (members []*Agent) {
	from := t.provenance()
	source := cmp.Or(shelf.Get(cmp.Or(from.CopyID, t.ID)), shelf.Get(from.RecipeID), &recipe.Recipe{})
	for _, role := range t.Roles {
		spec, r := recipe.Agent{Role: role}, source
		if added, found := from.AddedRoles[role]; found {
			spec.AgentID, r = added.AgentID, cmp.Or(shelf.Get(added.RecipeID), source)
		} else if i := slices.IndexFunc(r.Agents, func(a recipe.Agent) bool { return a.Role == role }); i >= 0 {
			spec = r.Agents[i]
		}
		members = append(members, t.member(spec, r))
	}
	return members
}

func (t *Team) member(spec recipe.Agent, r *recipe.Recipe) *Agent {
	return &Agent{
		ID: cmp.Or(spec.AgentID, t.ID+"-"+spec.Role), Name: cmp.Or(spec.Name, t.ID+" "+spec.Role),
		Dir: t.roleDir(spec.Role), Team: t, Role: spec.Role, Tools: cmp.Or(spec.Tools, r.Tools), source: r,
	}
}
