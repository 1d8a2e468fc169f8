package app

import (
	"maps"
	"slices"

	"rein/internal/flow"
	"rein/internal/step/roster"
)

// EditOptions is what an editor's forms are made from.
type EditOptions struct {
	Language  *flow.Catalog       `json:"language"`
	Providers []string            `json:"providers"`
	Models    map[string][]string `json:"models"`  // by provider, the default one being "": the ids that it is configured with
	Drivers   map[string][]string `json:"drivers"` // by type of media
	MCP       []string            `json:"mcp"`
	Tools     []string            `json:"tools"`
}

// EditOptions reads the settings as they are now. Their problems show in the check of any flow.
func (a *App) EditOptions() *EditOptions {
	s := &setup{launch: launch{StartDir: a.StartDir, Workdir: a.StartDir, NoProject: a.NoProject}}
	a.configure(s)
	options := &EditOptions{
		Language: flow.Language(), Providers: s.roster.Names(), Models: map[string][]string{}, Drivers: map[string][]string{},
		MCP: sortedKeys(s.settings.MCP), Tools: sortedKeys(s.settings.Tools),
	}
	for _, name := range append([]string{""}, options.Providers...) {
		options.Models[name] = modelsOf(roster.New(roster.Options{Settings: s.settings, Provider: name, StartDir: a.StartDir}))
	}
	for _, driver := range s.media.List() {
		info := driver.Info()
		options.Drivers[info.Type] = append(options.Drivers[info.Type], info.Slug)
	}
	return options
}

// modelsOf asks who would answer a step of each tier.
func modelsOf(r *roster.Roster) []string {
	models, f := map[string]bool{}, &flow.Flow{}
	for _, tier := range append([]string{""}, flow.Tiers...) {
		step := &flow.Step{Kind: flow.KindAgent, Agent: &flow.Agent{Model: flow.Word{Text: tier}}}
		if choice, err := r.For(f, f, step); err == nil && choice.Model != "" {
			models[choice.Model] = true
		}
	}
	return sortedKeys(models)
}

func sortedKeys[V any](m map[string]V) []string {
	return append([]string{}, slices.Sorted(maps.Keys(m))...)
}
