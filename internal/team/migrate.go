package team

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"rein/internal/sys/paths"
	"rein/internal/team/change"
	"rein/internal/team/recipe"
)

// Migration says how to move a team out of the old layout, in which teams are inside the main workspace.
type Migration struct {
	TeamID    string
	Copy      bool // leave the old folders
	Overwrite bool // merge with folders that are there
}

// Migrant is a team that was migrated.
type Migrant struct {
	change.Result
	TeamID string     `json:"teamId"`
	Dir    string     `json:"teamDir"`
	Agents []string   `json:"agents"`
	Cron   *JobReport `json:"cron"`

	// These repeat the above under ClawRecipes' names.
	Migrated string        `json:"migrated"`
	DestDir  string        `json:"destTeamDir"`
	AgentIDs []string      `json:"agentIds"`
	Plan     MigrationPlan `json:"plan"`
}

// MigrationPlan lists the folders that a migration brings over.
type MigrationPlan struct {
	TeamID string `json:"teamId"`
	Mode   string `json:"mode"` // move or copy
	Legacy struct {
		TeamDir   string `json:"teamDir"`
		AgentsDir string `json:"agentsDir"`
	} `json:"legacy"`
	Dest struct {
		TeamDir  string `json:"teamDir"`
		RolesDir string `json:"rolesDir"`
	} `json:"dest"`
	Steps    []MigrationStep `json:"steps"`
	AgentIDs []string        `json:"agentIds"`
}

// MigrationStep is one folder of a MigrationPlan.
type MigrationStep struct {
	Kind    string `json:"kind"` // teamDir or roleDir
	From    string `json:"from"`
	To      string `json:"to"`
	AgentID string `json:"agentId,omitempty"`
	Role    string `json:"role,omitempty"`
}

func (m Migration) plan(w *Workspace, t *Team, source string) MigrationPlan {
	p := MigrationPlan{TeamID: t.ID, Mode: "move", Steps: []MigrationStep{{Kind: "teamDir", From: source, To: t.Dir}}}
	if m.Copy {
		p.Mode = "copy"
	}
	p.Legacy.TeamDir, p.Legacy.AgentsDir = source, w.legacyAgent("")
	p.Dest.TeamDir, p.Dest.RolesDir = t.Dir, t.roleDir("")
	return p
}

func (w *Workspace) legacyAgent(id string) string { return filepath.Join(w.Dir, "agents", id) }

// Migrate moves a team from the old layout to a folder of its own, where its agents become roles.
func (w *Workspace) Migrate(ctx context.Context, m Migration) (*Migrant, error) {
	t, source := &Team{ID: m.TeamID, Dir: w.folder(m.TeamID)}, filepath.Join(w.Dir, "teams", m.TeamID)
	err := recipe.CheckID("a team's id", t.ID)
	switch {
	case err != nil:
		return nil, err
	case !strings.HasSuffix(t.ID, teamSuffix):
		return nil, fmt.Errorf("%s cannot be migrated: the id of a team in the old layout ends in %s", t.ID, teamSuffix)
	case !paths.IsFolder(source):
		return nil, fmt.Errorf("there is no team to migrate at %s", source)
	}
	result := &Migrant{TeamID: t.ID, Dir: t.Dir, Agents: []string{}, Migrated: t.ID, DestDir: t.Dir, Plan: m.plan(w, t, source)}
	result.Result, err = w.Change(ctx, "migrate-team "+t.ID, func(set *change.Set) error {
		if err := m.bring(set, source, t.Dir); err != nil {
			return err
		}
		teams := append(subfolders(filepath.Dir(source)), w.folderIDs()...)
		for _, id := range subfolders(filepath.Join(w.Dir, "agents")) {
			role, named := strings.CutPrefix(id, t.ID+"-")
			if !named || recipe.CheckID("a role", role) != nil || ownerByName(id, teams) != t.ID {
				continue
			}
			if err := m.bring(set, w.legacyAgent(id), t.roleDir(role)); err != nil {
				return err
			}
			result.Plan.Steps = append(result.Plan.Steps, MigrationStep{"roleDir", w.legacyAgent(id), t.roleDir(role), id, role})
			if result.Agents = append(result.Agents, id); w.entryOf(id) >= 0 {
				w.config.Set(t.Dir, "agents", "list", w.entryOf(id), "workspace")
			}
		}
		result.Cron, err = w.Reconcile(set, JobRequest{Occasion: Migrated, Owner: t.owner(), Consent: w.consent(t.owner(), 0)})
		return err
	})
	result.AgentIDs, result.Plan.AgentIDs = result.Agents, result.Agents
	return result, err
}

func (m Migration) bring(set *change.Set, from, to string) error {
	switch taken := set.Exists(to); {
	case taken && !m.Overwrite:
		return fmt.Errorf("%s already exists; add --overwrite to merge %s into it", to, from)
	case m.Copy:
		set.Copy(from, to)
	case taken:
		set.Copy(from, to)
		set.Remove(from)
	default:
		set.Move(from, to)
	}
	return nil
}
