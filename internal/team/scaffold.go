package team

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"rein/internal/team/change"
	"rein/internal/team/recipe"
	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
)

// Scaffold says what to make from a recipe.
type Scaffold struct {
	Recipe  string
	AgentID string // an added role's defaults to <TeamID>-<Role>
	Name    string // of an agent that stands alone
	TeamID  string
	Role    string // to add

	CopyID          string // of the recipe's copy; by default the agent's or team's
	OverwriteRecipe bool
	AutoIncrement   bool
	Overwrite       bool
	ApplyConfig     bool
	Heartbeat       bool
	NoCron          bool
}

// Made is an agent, a team or a role that was scaffolded.
type Made struct {
	change.Result
	TeamID   string       `json:"teamId,omitempty"`
	Dir      string       `json:"dir"`
	Agents   []string     `json:"agents"`
	RecipeID string       `json:"recipeId"` // the copy's, or the source's for a role
	Files    []FileResult `json:"files"`
	Cron     *JobReport   `json:"cron"`
	Problems diag.List    `json:"problems,omitempty"` // the recipe's warnings

	Members []Member `json:"-"` // in the order of Agents
}

// ScaffoldAgent makes an agent that has no team.
func (w *Workspace) ScaffoldAgent(ctx context.Context, s Scaffold) (*Made, error) {
	owner := Owner{recipe.KindAgent, s.AgentID, w.folder(s.AgentID)}
	r, err := w.prepare(s.Recipe, recipe.KindAgent, owner)
	if err != nil {
		return nil, err
	}
	if isTeam(owner.Dir) {
		return nil, fmt.Errorf("%s is the folder of the team %s; choose another --agent-id, or use add-role", owner.Dir, owner.ID)
	}
	agent := &Agent{ID: s.AgentID, Name: cmp.Or(s.Name, r.Name, s.AgentID), Dir: owner.Dir, Tools: r.Tools}
	jobs := w.wantJobs(owner, r.ID, r.CronJobs, agent.ID)
	return w.scaffold(ctx, s, r, jobs, func(files *writer, made *Made) (err error) {
		if made.RecipeID, err = w.saveCopy(files.set, r, owner, s); err != nil {
			return err
		}
		files.render(agent.Dir, r, r.Files, "", agent.variables())
		return w.enrol(made, agent, agent.Dir, owner, s)
	})
}

// AddRole renders an agent's recipe as one more role of a team.
func (w *Workspace) AddRole(ctx context.Context, s Scaffold) (*Made, error) {
	t, err := w.Team(s.TeamID)
	if err != nil {
		return nil, err
	}
	owner := t.owner()
	r, err := w.prepare(s.Recipe, recipe.KindAgent, owner)
	if err != nil {
		return nil, err
	}
	agent := t.member(recipe.Agent{Role: s.Role, AgentID: s.AgentID, Name: r.Name}, r)
	if err := cmp.Or(recipe.CheckID("a role", s.Role), recipe.CheckID("an agent's id", agent.ID)); err != nil {
		return nil, err
	}
	jobs := JobRequest{Occasion: Scaffolded, Owner: owner, RecipeID: r.ID, Consent: ConsentSkipped}
	if !s.NoCron {
		jobs = w.wantJobs(owner, r.ID, r.CronJobs, agent.ID)
	}
	jobs.Role = s.Role
	return w.scaffold(ctx, s, r, jobs, func(files *writer, made *Made) error {
		files.render(agent.Dir, r, r.Files, "", agent.variables())
		err := t.record(files, func(doc *jsonnode.Document) { doc.Set(addedRole{agent.ID, r.ID}, "addedRoles", s.Role) })
		return cmp.Or(err, w.enrol(made, agent, t.Dir, owner, s))
	})
}

// prepare finds a recipe that an owner can be made from.
func (w *Workspace) prepare(id, kind string, owner Owner) (*recipe.Recipe, error) {
	if err := recipe.CheckID("the "+owner.Kind+"'s id", owner.ID); err != nil {
		return nil, err
	}
	shelf, err := w.Recipes()
	if err != nil {
		return nil, err
	}
	r, err := shelf.Use(id, kind)
	if err != nil {
		return nil, err
	}
	if missing := w.missingSkills(r.RequiredSkills, owner.Dir); len(missing) > 0 {
		return nil, &MissingSkills{Skills: missing, Commands: installCommands(w.State, missing)}
	}
	return r, nil
}

// scaffold changes an owner's files, its entries in openclaw.json and its jobs, all or nothing.
func (w *Workspace) scaffold(ctx context.Context, s Scaffold, r *recipe.Recipe, jobs JobRequest, plan func(*writer, *Made) error) (_ *Made, err error) {
	made := &Made{TeamID: s.TeamID, Dir: jobs.Owner.Dir, RecipeID: r.ID, Problems: r.Problems}
	made.Result, err = w.Change(ctx, "scaffold "+jobs.Owner.ID, func(set *change.Set) (err error) {
		files := &writer{set: set, root: jobs.Owner.Dir, overwrite: s.Overwrite, results: []FileResult{}}
		if err = plan(files, made); err != nil || files.err != nil {
			return cmp.Or(files.err, err)
		}
		made.Files, jobs.CopyID, jobs.Agents = files.results, made.RecipeID, made.Agents
		for i := range made.Members {
			made.Members[i].take(made.Files)
		}
		made.Cron, err = w.Reconcile(set, jobs)
		return err
	})
	return made, err
}

func (w *Workspace) enrol(made *Made, agent *Agent, dir string, owner Owner, s Scaffold) error {
	made.Agents, made.Members = append(made.Agents, agent.ID), append(made.Members, agent.member(dir))
	if !s.ApplyConfig {
		return nil
	}
	return w.register(agent, dir, owner)
}

func (a *Agent) variables() map[string]string {
	values := map[string]string{"agentId": a.ID, "agentName": a.Name}
	if a.Team != nil {
		values["teamId"], values["teamDir"], values["role"], values["roleDir"] = a.Team.ID, a.Team.Dir, a.Role, a.Dir
	}
	return values
}

func (w *Workspace) recipePath(id string) string { return filepath.Join(w.RecipesDir, id+".md") }

// saveCopy keeps the recipe under the owner's id, for its user to edit.
func (w *Workspace) saveCopy(set *change.Set, r *recipe.Recipe, owner Owner, s Scaffold) (string, error) {
	id, err := w.copyID(set, r, owner, s)
	if err != nil {
		return "", err
	}
	text, err := r.Renamed(id)
	if err == nil && (r.ID != id || r.Path != w.recipePath(id)) {
		set.Write(w.recipePath(id), []byte(text))
	}
	return id, err
}

const lastIncrement = 999

func (w *Workspace) copyID(set *change.Set, r *recipe.Recipe, owner Owner, s Scaffold) (string, error) {
	id := cmp.Or(s.CopyID, owner.ID)
	shelf, err := w.Recipes()
	if err = cmp.Or(err, recipe.CheckID("a recipe's id", id)); err != nil {
		return "", err
	}
	if owner.Kind == recipe.KindTeam && r.Builtin { // a team's copy may hide the built-in, since they are the same
		shelf = slices.DeleteFunc(shelf, func(other *recipe.Recipe) bool { return other.Path == r.Path })
	}
	free := func(id string) bool { return !set.Exists(w.recipePath(id)) && shelf.Get(id) == nil }
	holder := shelf.Get(id)
	isCopy := set.Exists(w.recipePath(id)) && (holder == nil || holder.Path == w.recipePath(id))
	if free(id) || s.OverwriteRecipe && isCopy {
		return id, nil
	}
	for n := 2; s.AutoIncrement && n <= lastIncrement; n++ {
		if next := fmt.Sprintf("%s-%d", id, n); free(next) {
			return next, nil
		}
	}
	if isCopy {
		return "", fmt.Errorf("the recipe's copy %s already exists; add --overwrite-recipe to use it again, or --auto-increment or --recipe-id for another", w.recipePath(id))
	}
	return "", fmt.Errorf("the recipe's copy cannot be called %q, which is the id of %s; add --auto-increment or --recipe-id", id, holder.Path)
}
