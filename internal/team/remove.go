package team

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"rein/internal/sys/paths"
	"rein/internal/team/change"
	"rein/internal/team/recipe"
)

const (
	protectedTeam = "development-team"
	teamSuffix    = "-team"
)

// Removal lists what is removed with a team.
type Removal struct {
	change.Result
	RemovalPlan
	Cron    *JobReport    `json:"cron"`
	Plan    *RemovalPlan  `json:"plan"`              // the same again, where ClawRecipes has it
	Removed *RemovalCount `json:"removed,omitempty"` // nil in a dry run
	Aborted string        `json:"aborted,omitempty"` // why only the plan is given
}

// RemovalPlan is what belongs to a team.
type RemovalPlan struct {
	TeamID        string      `json:"teamId"`
	Dir           string      `json:"workspaceDir"`
	ConfigPath    string      `json:"openclawConfigPath"`
	JobsPath      string      `json:"cronJobsPath"`
	Agents        []string    `json:"agentsToRemove"`
	Bindings      int         `json:"bindingsToRemove"`
	ExactJobs     []JobResult `json:"cronJobsExact"`
	AmbiguousJobs []JobResult `json:"cronJobsAmbiguous"`
	// Notes is always empty, since a protected team or a job that cannot be removed is an error.
	Notes [0]string `json:"notes"`
}

// RemovalCount counts what has gone.
type RemovalCount struct {
	Dir    string `json:"workspaceDir"`  // deleted or missing
	Agents int    `json:"agentsRemoved"` // entries of openclaw.json
	Jobs   int    `json:"cronJobsRemoved"`
}

// RemoveTeam takes away a team's folder, agents, bindings, jobs and copy of its recipe.
func (w *Workspace) RemoveTeam(ctx context.Context, id string, includeAmbiguous bool) (*Removal, error) {
	t := &Team{ID: id, Dir: w.folder(id)}
	if err := cmp.Or(recipe.CheckID("a team's id", id), w.removable(id)); err != nil {
		return nil, err
	}
	plan := RemovalPlan{TeamID: id, Dir: t.Dir, ConfigPath: w.ConfigPath, JobsPath: "(rein schedule)"}
	result := &Removal{RemovalPlan: plan}
	result.Plan = &result.RemovalPlan
	var err error
	result.Result, err = w.Change(ctx, "remove-team "+id, func(set *change.Set) (err error) {
		if result.Agents, err = w.agentsOf(t); err != nil {
			return err
		}
		goes := func(agentID string) bool { return slices.Contains(result.Agents, agentID) }
		note := removal{TeamID: id}
		note.Agents = w.takeOut(func(i int) bool { return goes(w.entryID(i)) }, "agents", "list")
		note.Bindings = w.takeOut(func(i int) bool { return goes(w.config.String("bindings", i, "agentId")) }, "bindings")
		set.Note, result.Bindings = note, len(note.Bindings)
		result.Cron, err = w.Reconcile(set, JobRequest{
			Occasion: Removed, Owner: t.owner(), Consent: w.consent(t.owner(), 0), Agents: result.Agents, IncludeAmbiguous: includeAmbiguous,
		})
		if err != nil {
			return err
		}
		result.ExactJobs, result.AmbiguousJobs = append([]JobResult{}, result.Cron.Results...), append([]JobResult{}, result.Cron.Ambiguous...)
		if path := w.ownCopy(t); path != "" {
			set.Remove(path)
		}
		if !w.DryRun {
			result.Removed = &RemovalCount{Dir: "missing", Agents: len(note.Agents), Jobs: len(result.ExactJobs)}
			if set.Exists(t.Dir) {
				result.Removed.Dir = "deleted"
			}
		}
		set.Remove(t.Dir)
		return nil
	})
	return result, err
}

func (w *Workspace) removable(id string) error {
	if strings.EqualFold(id, mainAgent) || strings.EqualFold(id, protectedTeam) || paths.Within(w.folder(id), w.Dir) {
		return fmt.Errorf("%s is protected; if it really must go, remove %s by hand", id, w.folder(id))
	}
	return nil
}

// agentsOf returns the ids of a team's agents. An agent belongs to the team whose folder it works in. Its id is used to
// decide only if it has no folder, or one in the old layout.
func (w *Workspace) agentsOf(t *Team) ([]string, error) {
	ids := []string{}
	for i := range w.entries() {
		id, dir := w.entryID(i), w.entryFolder(i)
		homeless := dir == "" || dir == w.legacyAgent(id)
		if id != mainAgent && (paths.Within(t.Dir, dir) || homeless && ownerByName(id, append(w.folderIDs(), t.ID)) == t.ID) {
			ids = append(ids, id)
		}
	}
	found, err := w.teamAt(t.ID, t.Dir)
	if err != nil && len(ids) > 0 {
		return ids, nil // entries that outlived their folder can still be removed
	} else if err != nil {
		return nil, err
	}
	shelf, err := w.Recipes()
	for _, agent := range found.members(shelf) {
		if agent.ID != mainAgent && w.entryOf(agent.ID) < 0 && !paths.IsFolder(w.folder(agent.ID)) {
			ids = append(ids, agent.ID)
		}
	}
	return ids, err
}

// ownerByName returns the longest of ids that equals agentID or is a prefix of it up to a hyphen, so that shop-eu-lead
// belongs to shop-eu and not to shop.
func ownerByName(agentID string, ids []string) (owner string) {
	for _, id := range ids {
		if strings.HasPrefix(agentID+"-", id+"-") && len(id) > len(owner) {
			owner = id
		}
	}
	return owner
}

// ownCopy is the path of the recipe that was copied for this team and serves no other, or "".
func (w *Workspace) ownCopy(t *Team) string {
	from := t.provenance()
	id := cmp.Or(from.CopyID, t.ID)
	shared := slices.ContainsFunc(w.Teams(), func(other *Team) bool {
		p := other.provenance()
		return other.ID != t.ID && (p.RecipeID == id || cmp.Or(p.CopyID, other.ID) == id)
	})
	if shared || from.RecipeID == "" || from.RecipeID == id || recipe.CheckID("a recipe's id", id) != nil {
		return ""
	}
	return w.recipePath(id)
}
