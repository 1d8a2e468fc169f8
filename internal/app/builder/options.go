package builder

import (
	"maps"
	"slices"

	"rein/internal/flow"
	"rein/internal/run"
	"rein/internal/step/media"
	"rein/internal/step/roster"
)

// EditOptions is what an editor's forms are made from.
type EditOptions struct {
	Language  flow.Catalog        `json:"language"`
	Providers []string            `json:"providers"`
	Models    map[string][]string `json:"models"`  // by provider, the default one being "": the ids that it is configured with
	Drivers   map[string][]string `json:"drivers"` // by type of media
	MCP       []string            `json:"mcp"`
	Tools     []string            `json:"tools"`
}

// EditOptions reads the settings as they are now. Their problems show in the check of any flow.
func (svc *Service) EditOptions() *EditOptions {
	config, _ := svc.Runs.SettingsOf(run.Options{StartDir: svc.Runs.StartDir, Workdir: svc.Runs.StartDir, NoProject: svc.Runs.NoProject})
	options := &EditOptions{
		Language: *flow.Language(), Providers: svc.Runs.RosterOf(config, "").Names(), Models: map[string][]string{}, Drivers: map[string][]string{},
		MCP: sortedKeys(config.MCP), Tools: sortedKeys(config.Tools),
	}
	for _, name := range append([]string{""}, options.Providers...) {
		options.Models[name] = modelsOf(svc.Runs.RosterOf(config, name))
	}
	for _, driver := range media.NewRegistry(config).List() {
		info := driver.Info()
		options.Drivers[info.Type] = append(options.Drivers[info.Type], info.Slug)
	}
	return options
}

// modelsOf asks who would answer a step of each tier.
func modelsOf(r *roster.Roster) []string {
	models := map[string]bool{}
	for _, tier := range append([]string{""}, flow.Tiers...) {
		if model := r.ModelOf(tier); model != "" {
			models[model] = true
		}
	}
	return sortedKeys(models)
}

func sortedKeys[V any](m map[string]V) []string {
	return append([]string{}, slices.Sorted(maps.Keys(m))...)
}
