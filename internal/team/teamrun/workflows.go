package teamrun

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/engine"
	"rein/internal/format"
	"rein/internal/journal"
	"rein/internal/run"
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

// Workflows lists the workflows of every team that can be found, named TEAM/NAME.
func (svc *Service) Workflows() (all []format.Location) {
	w, err := svc.Open(Options{})
	if err != nil {
		return nil
	}
	for _, t := range w.Teams() {
		for _, name := range workflowFiles(t) {
			if at, err := svc.Runs.Finder().Locate(filepath.Join(t.WorkflowsDir(), name)); err == nil {
				at.Name = t.ID + "/" + at.Name
				all = append(all, at)
			}
		}
	}
	return all
}

func (svc *Service) teamNamed(id string) (*team.Team, error) {
	w, err := svc.Open(Options{})
	if err != nil {
		return nil, err
	}
	return w.Team(id)
}

// Workflow finds the path of a team's workflow, whose suffix may be left out.
func (svc *Service) Workflow(teamID, name string) (string, error) {
	t, err := svc.teamNamed(teamID)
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

// WriteManifest writes ClawKitchen's summary of the workspace, with each team's runs that are going or parked.
func (svc *Service) WriteManifest(ctx context.Context, w *team.Workspace, path string) (*team.Manifested, error) {
	active, err := svc.Runs.History(journal.Filter{Statuses: []engine.RunStatus{engine.RunRunning, engine.RunParked}})
	if err != nil {
		return nil, err
	}
	return w.WriteManifest(ctx, path, func(t *team.Team) (count int) {
		for _, head := range active.Runs {
			if options, err := run.OptionsOf(head); err == nil && paths.Within(t.WorkflowsDir(), options.Flow) {
				count++
			}
		}
		return count
	})
}

// RunOf finds the id of a run of one of a team's workflows.
func (svc *Service) RunOf(teamID, id string) (string, error) {
	t, err := svc.teamNamed(teamID)
	if err != nil {
		return "", err
	}
	head, err := svc.Runs.Find(id)
	if err != nil {
		return "", err
	}
	l, err := run.OptionsOf(head)
	if err == nil && !paths.Within(t.Dir, l.Flow) {
		err = fmt.Errorf("run %s is of %s, which is not a workflow of the team %s", head.ID, l.Flow, t.ID)
	}
	return head.ID, err
}
