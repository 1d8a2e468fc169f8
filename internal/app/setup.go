package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"rein/internal/check"
	"rein/internal/flow"
	"rein/internal/format"
	"rein/internal/format/folder"
	"rein/internal/provider"
	"rein/internal/settings"
	"rein/internal/step/media"
	"rein/internal/step/roster"
	"rein/internal/text/diag"
)

// setup is a flow, with the settings and providers that it would run with.
type setup struct {
	launch
	location format.Location
	flow     *flow.Flow
	settings *settings.Settings
	roster   *roster.Roster
	media    *media.Registry
	problems diag.List
}

// Invalid is the error of a flow or a settings file that has problems.
type Invalid struct {
	Problems diag.List
	Source   func(file string) string // for diag.Render
}

func (e *Invalid) Error() string { return e.Problems.Error() }

func (s *setup) invalid() error {
	if !s.problems.HasErrors() {
		return nil
	}
	return &Invalid{Problems: s.problems.Sorted(), Source: s.finder().Source}
}

// Choices is what a person can choose about who does a flow's work, and where.
type Choices struct {
	Workdir  string
	Provider string
	Replies  string   // a file for the fake provider to play
	ModelFor []string // ROLE=MODEL

	agentsFolder bool // see launch.AgentsFolder
}

// setUp reads a flow and all that it would run with, and checks it. Problems in
// files are collected in the setup; any other mistake is an error.
func (a *App) setUp(finder *format.Finder, name string, choices Choices) (s *setup, err error) {
	s = &setup{launch: launch{
		Flows: finder.Flows, StartDir: finder.StartDir, NoProject: finder.NoProject,
		Provider: choices.Provider, RepliesFile: a.Abs(choices.Replies), AgentsFolder: choices.agentsFolder,
	}}
	if s.location, err = finder.Locate(name); err != nil {
		return nil, err
	}
	s.Flow = s.location.Path
	finder = new(*finder)
	finder.Workdir = a.Abs(choices.Workdir)
	s.flow, s.problems = finder.Load(s.location)
	if s.Workdir, err = existingFolder(a.Abs(cmp.Or(choices.Workdir, s.flow.Workdir, a.StartDir))); err != nil {
		return nil, err
	}
	if s.ModelFor, err = roster.ParseModelFor(choices.ModelFor, s.flow); err != nil && !s.problems.HasErrors() {
		return nil, err
	}
	a.configure(s)
	if choices.Provider != "" {
		if _, err := s.roster.Named(choices.Provider); err != nil {
			return nil, fmt.Errorf("--provider: %w", err)
		}
	}
	s.check()
	return s, nil
}

func existingFolder(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("the work folder %s does not exist; create it, or name another with --workdir", path)
	case err != nil:
		return "", fmt.Errorf("opening the work folder: %w", err)
	case !info.IsDir():
		return "", fmt.Errorf("the work folder %s is a file; name a folder with --workdir", path)
	}
	return path, nil
}

// configure reads the settings as they are now, and chooses providers as the launch says.
func (a *App) configure(s *setup) {
	var problems diag.List
	s.settings, problems = a.settingsOf(s.launch)
	s.problems.Add(problems...)
	if _, err := os.Stat(s.RepliesFile); s.RepliesFile != "" && (err == nil || s.Replies == nil) {
		s.Replies, problems = folder.LoadReplies(s.RepliesFile)
		s.problems.Add(problems...)
	}
	s.media = s.mediaRegistry()
	s.roster = a.roster(roster.Options{Settings: s.settings, Provider: s.Provider, Replies: s.Replies, ModelFor: s.ModelFor, StartDir: s.StartDir})
}

func (s *setup) check() {
	s.checkReplies()
	s.problems.Add(s.media.Problems()...)
	if anyStep(s.flow, (*flow.Step).Paid) {
		s.problems.Add(s.settings.CheckPrices()...)
	}
	for _, model := range slices.Sorted(maps.Values(s.ModelFor)) {
		s.problems.Add(check.Tier(flow.Word{Text: model})...)
	}
	s.problems.Add(check.Flow(s.flow, check.Environment{
		Capabilities: func(f *flow.Flow, step *flow.Step) (string, provider.Capabilities, error) {
			choice, err := s.roster.For(s.flow, f, step)
			if err != nil {
				return "", provider.Capabilities{}, err
			}
			return choice.Name, choice.Provider.Capabilities(), nil
		},
		Media:      func(_ *flow.Flow, step *flow.Step) error { return s.media.Check(step.Media) },
		MCPServers: slices.AppendSeq([]string{}, maps.Keys(s.settings.MCP)),
		Tools:      slices.AppendSeq([]string{}, maps.Keys(s.settings.Tools)), Rehearsal: s.rehearses(),
	})...)
}

// Agent is a provider that a run will call, and what is known of it beforehand.
type Agent struct {
	Name string `json:"name"`
	provider.Status

	provider provider.Provider
}

// agents makes sure that every provider of the flow can be called.
func (s *setup) agents(ctx context.Context) (agents []Agent, err error) {
	used, err := s.roster.Used(s.flow)
	if err != nil {
		return nil, err
	}
	for _, choice := range used {
		var status provider.Status
		if s.Fleet == nil { // else the programs and keys are the workers'
			status, err = choice.Provider.Ready(ctx)
		}
		if err != nil {
			return nil, fmt.Errorf("provider %s: %w", choice.Name, err)
		}
		agents = append(agents, Agent{Name: choice.Name, Status: status, provider: choice.Provider})
	}
	return agents, nil
}

func anyStep(root *flow.Flow, test func(*flow.Step) bool) bool {
	for _, f := range root.WithSubflows() {
		if slices.ContainsFunc(f.Steps, test) {
			return true
		}
	}
	return false
}
