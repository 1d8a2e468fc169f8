package app

import (
	"path/filepath"
	"slices"

	"rein/internal/journal"
	"rein/internal/step"
	"rein/internal/work"
)

// Project opens the work items of a folder. "" is the current one, which a relative path may not leave.
func (a *App) Project(dir string) (*work.Project, error) {
	if !filepath.IsAbs(dir) && dir != "" && !filepath.IsLocal(dir) {
		return nil, work.Refuse("PATH_NOT_FOUND", "--cwd %s leaves the current folder; give it as an absolute path", dir)
	}
	if dir = a.Abs(dir); dir == "" {
		dir = a.StartDir
	}
	return work.Open(dir, work.Options{
		Home: a.Home, OwnEnv: a.Environ, ByAgent: a.refuseAgents() != nil,
		Env: append(slices.Clone(a.Environ), step.AgentVariable+"=1"), // Verify commands and hooks run what agents wrote
	})
}

// WorkItems is an account of a project's work items.
type WorkItems struct {
	*work.Status
	Items []WorkItem `json:"items"`
}

// WorkItem is a work item with the latest run that took it on.
type WorkItem struct {
	work.ItemStatus
	Run *journal.Summary `json:"run"`
}

// WorkItems gives the work items of the current folder. A folder with no .flow has none.
func (a *App) WorkItems() (*WorkItems, error) {
	project, err := a.Project("")
	if err != nil {
		return nil, err
	}
	return a.WorkItemsOf(project)
}

// WorkItemsOf is WorkItems for any project.
func (a *App) WorkItemsOf(project *work.Project) (*WorkItems, error) {
	status, err := project.Status()
	if err != nil {
		return nil, err
	}
	all := &WorkItems{Status: status, Items: make([]WorkItem, len(status.Items))}
	for i, item := range status.Items {
		if all.Items[i].ItemStatus = item; item.RunID == "" {
			continue
		}
		if run, err := a.Find(item.RunID); err == nil { // `rein clean` may have pruned it
			all.Items[i].Run = &run
		}
	}
	return all, nil
}
