package team

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rein/internal/sys/paths"
	"rein/internal/team/recipe"
	"rein/internal/team/ticket"
	"rein/internal/text/diag"
	"rein/internal/text/textfile"
)

// ErrNoTeam is wrapped by the error for a team that has no folder.
var ErrNoTeam = errors.New("there is no team")

// Team is a team that has a folder.
type Team struct {
	ID    string   `json:"id"`
	Dir   string   `json:"dir"`
	Roles []string `json:"roles"` // the folders under roles/
}

// Team finds a team's folder. It tries $OPENCLAW_TEAM_DIR, then a folder with the team's name at or above the workspace
// or the current folder, and then the default location beside the workspace.
func (w *Workspace) Team(id string) (*Team, error) {
	if err := recipe.CheckID("a team's id", id); err != nil {
		return nil, err
	}
	// Ignore the variable if it names another team's folder, so that this team's tickets do not end up there.
	if dir := w.Getenv("OPENCLAW_TEAM_DIR"); dir != "" {
		if other, named := strings.CutPrefix(filepath.Base(dir), folderPrefix); !named || other == id {
			return w.teamAt(id, w.abs(dir))
		}
	}
	for _, dir := range []string{w.Dir, w.StartDir} {
		for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if filepath.Base(dir) == folderPrefix+id {
				return w.teamAt(id, dir)
			}
		}
	}
	return w.teamAt(id, w.folder(id))
}

func (w *Workspace) teamAt(id, dir string) (*Team, error) {
	if paths.IsFolder(dir) {
		return &Team{ID: id, Dir: dir, Roles: rolesIn(dir)}, nil
	}
	hint := "`rein recipes scaffold-team` makes one"
	if ids := w.folderIDs(); len(ids) > 0 {
		hint = diag.Choose(id, ids)
	}
	return nil, fmt.Errorf("%w %q at %s; %s", ErrNoTeam, id, dir, hint)
}

// Teams lists the teams beside the workspace.
func (w *Workspace) Teams() []*Team {
	teams := []*Team{}
	for _, id := range w.folderIDs() {
		if t, err := w.teamAt(id, w.folder(id)); err == nil && isTeam(t.Dir) {
			teams = append(teams, t)
		}
	}
	return teams
}

// folderIDs names the agents and teams that have a folder.
func (w *Workspace) folderIDs() (ids []string) {
	for _, name := range subfolders(w.State) {
		if id, found := strings.CutPrefix(name, folderPrefix); found {
			ids = append(ids, id)
		}
	}
	return ids
}

// Board opens a team's tickets.
func (w *Workspace) Board(teamID string) (*ticket.Board, error) {
	t, err := w.Team(teamID)
	if err != nil {
		return nil, err
	}
	board := t.Board(w.Now)
	board.DryRun = w.DryRun
	return board, nil
}

// Board is the team's tickets.
func (t *Team) Board(now func() time.Time) *ticket.Board {
	return &ticket.Board{TeamID: t.ID, Dir: t.Dir, Roles: t.Roles, Now: now}
}

// provenance is the part of team.json that says which recipes the team was made from.
type provenance struct {
	RecipeID   string               `json:"recipeId"`
	RecipeName *string              `json:"recipeName"`
	CopyID     string               `json:"recipeCopyId"`
	AddedRoles map[string]addedRole `json:"addedRoles"`
}

type addedRole struct {
	AgentID  string `json:"agentId"`
	RecipeID string `json:"recipeId"`
}

// provenance reads team.json. A team works without that file, so a missing or damaged one is not an error.
func (t *Team) provenance() (p provenance) {
	if file, err := textfile.Read(t.provenancePath()); err == nil {
		_ = json.Unmarshal([]byte(file.Text), &p)
	}
	return p
}

func subfolders(dir string) []string {
	entries, _ := os.ReadDir(dir) // an unreadable folder counts as empty
	names := []string{}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return slices.DeleteFunc(names, func(name string) bool { return name[0] == '.' || !paths.IsFolder(filepath.Join(dir, name)) })
}
