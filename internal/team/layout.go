package team

import (
	"path/filepath"

	"rein/internal/sys/paths"
)

const (
	folderPrefix = "workspace-"
	rolesFolder  = "roles"
)

// folder is where an agent or a team lives.
func (w *Workspace) folder(id string) string { return filepath.Join(w.State, folderPrefix+id) }

func (t *Team) roleDir(role string) string { return filepath.Join(t.Dir, rolesFolder, role) }

func (t *Team) provenancePath() string { return filepath.Join(t.Dir, "team.json") }

// WorkflowsDir is the folder of the team's workflow files.
func (t *Team) WorkflowsDir() string { return filepath.Join(t.Dir, "shared-context", "workflows") }

func rolesIn(dir string) []string { return subfolders(filepath.Join(dir, rolesFolder)) }

// isTeam reports whether dir is a team's folder and not an agent's. It checks the layout, because not every team has a
// team.json.
func isTeam(dir string) bool {
	return len(rolesIn(dir)) > 0 || paths.IsFolder(filepath.Join(dir, "work", "backlog"))
}
