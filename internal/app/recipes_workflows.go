package app

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rein/internal/engine"
	"rein/internal/format"
	"rein/internal/journal"
	"rein/internal/sys/paths"
	"rein/internal/team"
	"rein/internal/text/diag"
)

const workflowSuffix = ".workflow.json"

func workflowFiles(t *team.Team) (names []string) {
	entries, _ := os.ReadDir(t.WorkflowsDir()) // a team need not have any
	for _, entry := range entries {
		if strings.HasSuffix(strings.ToLower(entry.Name()), workflowSuffix) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// teamWorkflows lists the workflows of every team that can be found, named TEAM/NAME.
func (a *App) teamWorkflows() (all []format.Location) {
	w, err := a.Teams(TeamOptions{})
	if err != nil {
		return nil
	}
	for _, t := range w.Teams() {
		for _, name := range workflowFiles(t) {
			if at, err := a.Finder().Locate(filepath.Join(t.WorkflowsDir(), name)); err == nil {
				at.Name = t.ID + "/" + at.Name
				all = append(all, at)
			}
		}
	}
	return all
}

func (a *App) teamNamed(id string) (*team.Team, error) {
	w, err := a.Teams(TeamOptions{})
	if err != nil {
		return nil, err
	}
	return w.Team(id)
}

// TeamWorkflow finds the path of a team's workflow, whose suffix may be left out.
func (a *App) TeamWorkflow(teamID, name string) (string, error) {
	t, err := a.teamNamed(teamID)
	if err != nil {
		return "", err
	}
	dir, names := t.WorkflowsDir(), workflowFiles(t)
	if i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name+workflowSuffix) }); i >= 0 {
		name = names[i]
	}
	path := filepath.Join(dir, name)
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("the workflow %q is outside %s; give the name of a file there", name, dir)
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return path, nil
	}
	if len(names) == 0 {
		return "", fmt.Errorf("the team %s has no workflows; put %s in %s", t.ID, name, dir)
	}
	return "", fmt.Errorf("there is no workflow %q in %s; %s", name, dir, diag.Choose(name, names))
}

// TeamRun finds the id of a run of one of a team's workflows.
func (a *App) TeamRun(teamID, run string) (string, error) {
	t, err := a.teamNamed(teamID)
	if err != nil {
		return "", err
	}
	head, err := a.Find(run)
	if err != nil {
		return "", err
	}
	l, err := launchOf(head)
	if err == nil && !paths.Within(t.Dir, l.Flow) {
		err = fmt.Errorf("run %s is of %s, which is not a workflow of the team %s", head.ID, l.Flow, t.ID)
	}
	return head.ID, err
}

// WouldDecide says what Decide would do about the one step that waits, and records nothing.
func (a *App) WouldDecide(id string, approve bool) (string, error) {
	store, head, err := a.find(id)
	if err := cmp.Or(a.refuseAgents(), err); err != nil {
		return "", err
	}
	run, err := store.Read(head)
	if err != nil {
		return "", err
	}
	u, err := awaited(head, run, "")
	if err != nil {
		return "", err
	}
	// Only in memory, for the engine's refusals.
	_, err = run.Apply(engine.Event{At: time.Now(), Decide: &engine.Decide{Path: u.Path, Asking: u.Wait.Asking, Approve: approve}})
	if approve {
		return "approve " + u.Path, err
	}
	return "reject " + u.Path, err
}

// WouldResume says what Resume would do, and records nothing.
func (a *App) WouldResume(id string) (string, error) {
	head, err := a.Find(id)
	switch err = cmp.Or(err, a.refuseAgents()); {
	case err != nil:
		return "", err
	case head.Status == engine.RunRunning:
		return "", fmt.Errorf("run %s %w", head.ID, journal.ErrLive)
	case head.Status == engine.RunOK:
		return "do nothing, since the run has finished", nil
	default:
		return "carry the run on", nil
	}
}
