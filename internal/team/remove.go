package team

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"rein/internal/paths"
	"rein/internal/team/change"
	"rein/internal/team/recipe"
)

const (
	protectedTeam = "development-team"
	teamSuffix    = "-team"
)

// Removal is what goes with a team.
type Removal struct {
	change.Result
	TeamID   string     `json:"teamId"`
	Dir      string     `json:"workspaceDir"`
	Agents   []string   `json:"agentsToRemove"`
	Bindings int        `json:"bindingsToRemove"`
	Cron     *JobReport `json:"cron"`

	ExactJobs     []JobResult `json:"cronJobsExact"`
	AmbiguousJobs []JobResult `json:"cronJobsAmbiguous"`
}

// RemoveTeam takes away a team's folder, agents, bindings, jobs and copy of its recipe.
func (w *Workspace) RemoveTeam(ctx context.Context, id string, includeAmbiguous bool) (*Removal, error) {
	t := &Team{ID: id, Dir: w.folder(id)}
	if err := cmp.Or(recipe.CheckID("a team's id", id), w.removable(id)); err != nil {
		return nil, err
	}
	result := &Removal{TeamID: id, Dir: t.Dir}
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

// agentsOf names a team's agents. The folder that an agent works in decides, and its
// name counts only when it has none.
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

// ownerByName is the longest of the ids that an agent's is or starts with, so that
// shop-eu-lead is shop-eu's and not shop's.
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

// Cleanup is what was done about the folders of throwaway teams.
type Cleanup struct {
	change.Result
	Root       string   `json:"rootDir"`
	Candidates []Folder `json:"candidates"`
	Skipped    []Folder `json:"skipped"`
	Deleted    []string `json:"deleted"`
}

// Folder is a folder that a clean-up looked at.
type Folder struct {
	TeamID string `json:"teamId"`
	Path   string `json:"absPath"`
	Reason string `json:"reason,omitempty"` // why it stays
}

// CleanUp removes the folders whose id starts with one of the prefixes and ends in -team.
func (w *Workspace) CleanUp(ctx context.Context, prefixes []string) (_ *Cleanup, err error) {
	if len(prefixes) == 0 {
		prefixes = []string{"smoke-", "qa-", "tmp-", "test-"}
	}
	result := &Cleanup{Root: w.State, Candidates: []Folder{}, Skipped: []Folder{}, Deleted: []string{}}
	result.Result, err = w.Change(ctx, "cleanup-workspaces", func(set *change.Set) error {
		for _, id := range w.folderIDs() {
			folder := Folder{id, w.folder(id), w.reasonToStay(id, prefixes)}
			if folder.Reason != "" {
				result.Skipped = append(result.Skipped, folder)
				continue
			}
			set.Remove(folder.Path)
			if result.Candidates = append(result.Candidates, folder); !w.DryRun {
				result.Deleted = append(result.Deleted, folder.Path)
			}
		}
		return nil
	})
	return result, err
}

func (w *Workspace) reasonToStay(id string, prefixes []string) string {
	switch info, err := os.Lstat(w.folder(id)); {
	case err != nil || !info.IsDir():
		return "it is a link"
	case w.removable(id) != nil:
		return "it is protected"
	case !strings.HasSuffix(id, teamSuffix):
		return "its id does not end in " + teamSuffix
	case !slices.ContainsFunc(prefixes, func(prefix string) bool { return prefix != "" && strings.HasPrefix(id, prefix) }):
		return "its id does not start with " + strings.Join(prefixes, " or ")
	default:
		return ""
	}
}
