package run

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
	"rein/internal/settings/trust"
	"rein/internal/step/media"
	"rein/internal/step/roster"
	"rein/internal/text/diag"
)

// Prepared is a flow, with the settings and providers that it would run with.
type Prepared struct {
	Options
	Proposes bool // It is a new run, whose work is to become a pull request.
	Location format.Location
	Model    *flow.Flow
	Settings *settings.Settings
	Roster   *roster.Roster
	Media    *media.Registry
	Problems diag.List
	// Untrusted is what the run would need of the project's files, and the user has not allowed. Each is an error too.
	Untrusted []trust.Request

	host   Host
	stage  Stage
	extras map[string][]extra // by agent program
}

// Invalid is the error of a flow or a settings file that has problems.
type Invalid struct {
	Problems diag.List
	Source   func(file string) string // for diag.Render

	Untrusted []trust.Request // those of the problems that a yes would mend
}

// OnlyUntrusted reports whether nothing is wrong but that the user has not said yes.
func (e *Invalid) OnlyUntrusted() bool {
	return len(e.Untrusted) > 0 && !slices.ContainsFunc(e.Problems, func(p diag.Problem) bool {
		return p.Severity == diag.Error && p.Kind != trust.Kind
	})
}

func (e *Invalid) Error() string { return e.Problems.Error() }

// Invalid returns an *Invalid if any problem is an error.
func (s *Prepared) Invalid() error {
	if !s.Problems.HasErrors() {
		return nil
	}
	return &Invalid{Problems: s.Problems.Sorted(), Source: s.Finder().Source, Untrusted: trust.Distinct(s.Untrusted)}
}

// Choices is what a person can choose about who does a flow's work, and where.
type Choices struct {
	Workdir  string
	Provider string
	Replies  string   // a file for the fake provider to play
	ModelFor []string // ROLE=MODEL

	AgentsFolder bool     // see Options.AgentsFolder
	Scratch      string   // makes the run a trial, which works there in place of the work folder
	Hidden       []string // see Options.Hidden
	// Named is the word by which a person chose the flow, which is consent to its run steps.
	// It is empty when a model or a clock did.
	Named string
}

// Prepare reads a flow and all that it would run with, and checks it. Problems in
// files are collected in the result; any other mistake is an error.
func (svc *Service) Prepare(finder *format.Finder, name string, choices Choices) (s *Prepared, err error) {
	s = &Prepared{host: svc.Host(), Options: Options{
		Flows: finder.Flows, StartDir: finder.StartDir, NoProject: finder.NoProject,
		Provider: choices.Provider, RepliesFile: svc.Abs(choices.Replies), AgentsFolder: choices.AgentsFolder,
	}}
	if s.Location, err = finder.Locate(name); err != nil {
		return nil, err
	}
	s.Flow = s.Location.Path
	finder = new(*finder)
	finder.Workdir = svc.Abs(choices.Workdir)
	s.Model, s.Problems = finder.Load(s.Location)
	if s.Workdir = svc.Abs(cmp.Or(choices.Workdir, s.Model.Workdir, svc.StartDir)); choices.Scratch != "" {
		s.StandsFor, s.Workdir, s.Hidden = s.Workdir, choices.Scratch, choices.Hidden
	}
	if _, err := ExistingFolder(s.Workdir); err != nil {
		return nil, err
	}
	if s.ModelFor, err = roster.ParseModelFor(choices.ModelFor, s.Model); err != nil && !s.Problems.HasErrors() {
		return nil, err
	}
	svc.configure(s)
	s.askForFlow(svc.Home, choices.Named)
	s.nameTrustCommand()
	if choices.Provider != "" && len(s.Settings.Untrusted) == 0 {
		if _, err := s.Roster.Named(choices.Provider); err != nil {
			return nil, fmt.Errorf("--provider: %w", err)
		}
	}
	s.check()
	return s, nil
}

// ExistingFolder returns path, or says why it cannot be a work folder.
func ExistingFolder(path string) (string, error) {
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

// configure reads the settings as they are now, and chooses providers as the options say.
func (svc *Service) configure(s *Prepared) {
	var problems diag.List
	s.Settings, problems = svc.SettingsOf(s.Options)
	s.Problems.Add(problems...)
	if _, err := os.Stat(s.RepliesFile); s.RepliesFile != "" && (err == nil || s.Replies == nil) {
		s.Replies, problems = folder.LoadReplies(s.RepliesFile)
		s.Problems.Add(problems...)
	}
	if s.stage = svc.Stage; s.stage.Replies != nil {
		s.Replies = s.stage.Replies
	}
	s.Media = s.mediaRegistry()
	s.Roster = svc.roster(roster.Options{Settings: s.Settings, Provider: s.Provider, Replies: s.Replies, ModelFor: s.ModelFor, StartDir: s.StartDir})
	s.Untrusted = slices.Clone(s.Settings.Untrusted)
	used := s.Roster.Kinds(s.Model)
	s.askForAddresses(used)
	s.readAgentConfigs(used, s.Roster.Reads(s.Model))
}

// passEnv lists the variables that the settings and the flow pass on to agents, from a .env too.
func (s *Prepared) passEnv() []string {
	patterns := slices.Clone(s.Settings.PassEnv)
	for _, f := range s.Model.WithSubflows() {
		patterns = append(patterns, f.PassEnv...)
	}
	return patterns
}

func (s *Prepared) check() {
	s.checkReplies()
	if s.Model.AnyStep((*flow.Step).Paid) {
		s.Problems.Add(s.Settings.CheckPrices()...)
	}
	for _, model := range slices.Sorted(maps.Values(s.ModelFor)) {
		s.Problems.Add(check.Tier(flow.Word{Text: model})...)
	}
	if len(s.Settings.Untrusted) > 0 { // What was left out would be reported as unknown.
		s.Problems.Add(check.Flow(s.Model, check.Environment{})...)
		return
	}
	s.Problems.Add(s.Media.Problems()...)
	s.Problems.Add(check.Flow(s.Model, check.Environment{
		Capabilities: func(f *flow.Flow, step *flow.Step) (string, provider.Capabilities, error) {
			choice, err := s.Roster.For(s.Model, f, step)
			if err != nil {
				return "", provider.Capabilities{}, err
			}
			return choice.Name, choice.Provider.Capabilities(), nil
		},
		Model: func(f *flow.Flow, step *flow.Step) string {
			choice, err := s.Roster.For(s.Model, f, step)
			if err != nil || choice.Name == "fake" {
				return ""
			}
			return cmp.Or(choice.Model, choice.Provider.Capabilities().Tiers["mid"])
		},
		Media:      func(_ *flow.Flow, step *flow.Step) error { return s.Media.Check(step.Media) },
		MCPServers: slices.AppendSeq([]string{}, maps.Keys(s.Settings.MCP)),
		Tools:      slices.AppendSeq([]string{}, maps.Keys(s.Settings.Tools)), Rehearsal: s.rehearses(),
	})...)
	if !s.Problems.HasErrors() {
		s.Problems.Add(s.host.Check(Needs{Flow: s})...)
	}
}

// Agent is a provider that a run will call, and what is known of it beforehand.
type Agent struct {
	Name string `json:"name"`
	provider.Status

	provider provider.Provider
}

// Agents makes sure that every provider of the flow can be called.
func (s *Prepared) Agents(ctx context.Context) (agents []Agent, err error) {
	used, err := s.Roster.Used(s.Model)
	if err != nil {
		return nil, err
	}
	for _, choice := range used {
		var status provider.Status
		if !s.host.Remote() {
			status, err = choice.Provider.Ready(ctx)
		}
		if err != nil {
			return nil, fmt.Errorf("provider %s: %w", choice.Name, err)
		}
		agents = append(agents, Agent{Name: choice.Name, Status: status, provider: choice.Provider})
	}
	return agents, nil
}
