package team

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"rein/internal/team/change"
	"rein/internal/team/recipe"
	"rein/internal/team/ticket"
	"rein/internal/text/isotime"
)

// manifest is the summary of a workspace that the editor ClawKitchen reads.
type manifest struct {
	Version     int                     `json:"version"`
	GeneratedAt string                  `json:"generatedAt"`
	Teams       map[string]manifestTeam `json:"teams"` // agents that have a folder count too
	Agents      []manifestAgent         `json:"agents"`
	Recipes     []Listed                `json:"recipes"`
}

type manifestTeam struct {
	ID         string         `json:"teamId"`
	Name       *string        `json:"displayName"`
	Roles      []string       `json:"roles"`
	Tickets    map[string]int `json:"ticketCounts"` // by lane, and the total
	ActiveRuns int            `json:"activeRunCount"`
}

type manifestAgent struct {
	ID        string `json:"id"`
	Name      string `json:"identityName,omitempty"`
	Workspace string `json:"workspace,omitempty"`
	Model     string `json:"model,omitempty"`
	Default   bool   `json:"isDefault"`
}

// Manifested says where a manifest was written, and how much it lists.
type Manifested struct {
	change.Result
	File        string `json:"file"`
	GeneratedAt string `json:"generatedAt"`
	Teams       int    `json:"teams"`
	Agents      int    `json:"agents"`
	Recipes     int    `json:"recipes"`
}

// WriteManifest writes ClawKitchen's summary to path, or else to its usual place. activeRuns counts a team's runs that
// have yet to end.
func (w *Workspace) WriteManifest(ctx context.Context, path string, activeRuns func(*Team) int) (result *Manifested, err error) {
	result = &Manifested{File: w.abs(cmp.Or(path, "~/.openclaw/kitchen-manifest.json")), GeneratedAt: isotime.Format(w.Now())}
	result.Result, err = w.Change(ctx, "kitchen-manifest", func(set *change.Set) error {
		teams, err := w.manifestTeams(activeRuns)
		if err != nil {
			return err
		}
		recipes, err := w.List()
		if err != nil {
			return err
		}
		m := manifest{1, result.GeneratedAt, teams, w.manifestAgents(), slices.DeleteFunc(recipes, func(r Listed) bool { return r.Kind == invalidKind })}
		for i, r := range m.Recipes {
			m.Recipes[i] = Listed{ID: r.ID, Name: r.Name, Kind: cmp.Or(r.Kind, recipe.KindAgent), Source: r.Source}
		}
		result.Teams, result.Agents, result.Recipes = len(m.Teams), len(m.Agents), len(m.Recipes)
		data, err := json.MarshalIndent(m, "", "  ")
		if path == "" {
			set.Update(result.File, append(data, '\n'))
		} else {
			set.Write(result.File, append(data, '\n')) // It may replace a file of the user's, which is then kept.
		}
		return err
	})
	return result, err
}

func (w *Workspace) manifestTeams(activeRuns func(*Team) int) (map[string]manifestTeam, error) {
	teams := map[string]manifestTeam{}
	for _, id := range w.folderIDs() {
		t := &Team{ID: id, Dir: w.folder(id), Roles: rolesIn(w.folder(id))}
		listing, err := t.Board(w.Now).Listing()
		if err != nil {
			return nil, err
		}
		counts := map[string]int{"total": len(listing.Tickets)}
		for _, lane := range ticket.Lanes {
			counts[string(lane)] = len(listing.In(lane))
		}
		teams[id] = manifestTeam{id, t.provenance().RecipeName, t.Roles, counts, activeRuns(t)}
	}
	return teams, nil
}

func (w *Workspace) manifestAgents() []manifestAgent {
	agents := []manifestAgent{}
	for i := range w.entries() {
		isDefault := w.config.Get("agents", "list", i, "default")
		if id := w.entryID(i); id != "" {
			agents = append(agents, manifestAgent{
				ID: id, Name: w.config.String("agents", "list", i, "identity", "name"), Workspace: w.entryFolder(i),
				Model: w.config.String("agents", "list", i, "model"), Default: !isDefault.Absent() && isDefault.Text == "true",
			})
		}
	}
	return agents
}
