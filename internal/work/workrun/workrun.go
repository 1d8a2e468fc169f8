// Package workrun takes work items to completion, as runs of a library flow.
package workrun

import (
	"path/filepath"
	"slices"

	"rein/internal/journal"
	"rein/internal/run"
	"rein/internal/settings/trust"
	"rein/internal/sys/environ"
	"rein/internal/team/teamrun"
	"rein/internal/work"
)

// Service starts work items, and reports their status.
type Service struct {
	Runs  *run.Service
	Teams *teamrun.Service
}

// Project opens the project in dir. "" means the current folder, and a relative path must stay inside it.
func (svc *Service) Project(dir string) (*work.Project, error) {
	if !filepath.IsAbs(dir) && dir != "" && !filepath.IsLocal(dir) {
		return nil, work.Refuse("PATH_NOT_FOUND", "--cwd %s leaves the current folder; give it as an absolute path", dir)
	}
	if dir = svc.Runs.Abs(dir); dir == "" {
		dir = svc.Runs.StartDir
	}
	env := environ.Without(svc.Runs.Environ, trust.Variable)
	return work.Open(dir, work.Options{
		Home: svc.Runs.Home, OwnEnv: env, Isolate: svc.Runs.Isolate, ByAgent: svc.Runs.RefuseAgents() != nil,
		Env: append(slices.Clone(env), environ.AgentVariable+"=1"), // Verify commands and hooks run what agents wrote
	})
}

// Overview lists a project's work items.
type Overview struct {
	*work.Status
	Items []Item `json:"items"`
}

// Item is a work item with its latest run.
type Item struct {
	work.ItemStatus
	Run *journal.Summary `json:"run"`
}

// Items gives the work items of the current folder. A folder with no .flow has none.
func (svc *Service) Items() (*Overview, error) {
	project, err := svc.Project("")
	if err != nil {
		return nil, err
	}
	return svc.ItemsOf(project)
}

// ItemsOf is Items for any project.
func (svc *Service) ItemsOf(project *work.Project) (*Overview, error) {
	status, err := project.Status()
	if err != nil {
		return nil, err
	}
	all := &Overview{Status: status, Items: make([]Item, len(status.Items))}
	for i, item := range status.Items {
		if all.Items[i].ItemStatus = item; item.RunID == "" {
			continue
		}
		if head, err := svc.Runs.Find(item.RunID); err == nil { // `rein clean` may have pruned it
			all.Items[i].Run = &head
		}
	}
	return all, nil
}
