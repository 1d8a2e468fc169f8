package doctor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"rein/internal/git/repo"
	"rein/internal/provider"
	"rein/internal/provider/agent"
	"rein/internal/run"
	"rein/internal/settings"
	"rein/internal/suite/evidence"
)

// Init asks for a project to be looked at and tried.
type Init struct {
	Workdir string
	Tests   []string // commands to try, in place of those of the settings or those that are found
	DryRun  bool     // write nothing
}

// Project is what Init found.
type Project struct {
	OK       bool              `json:"ok"` // the suites ran, and a test passed
	Dir      string            `json:"dir"`
	Tests    *evidence.Summary `json:"tests"` // null if they could not start
	Error    string            `json:"error,omitempty"`
	Setup    Setup             `json:"setup"`
	Programs []AgentProgram    `json:"agents"`

	File    string         `json:"file"`
	Written map[string]any `json:"written"` // the keys that were added, or with DryRun would be
	DryRun  bool           `json:"dry_run"`
	Notes   []string       `json:"notes"`
}

// Setup is how a workspace of the project is made ready to build.
type Setup struct {
	Installed []string `json:"installed"` // the ignored folders that it is given
	Copy      []string `json:"copy"`
	Command   []string `json:"command"`
	Seconds   float64  `json:"seconds"` // that rein took, besides the suites' own time
}

// AgentProgram is one agent program, and whether it could be used as it is.
type AgentProgram struct {
	Name      string `json:"name"`
	Installed bool   `json:"installed"`
	Version   string `json:"version,omitempty"`
	LoggedIn  bool   `json:"logged_in"`
	KeyOrigin string `json:"key_origin,omitempty"`
	Error     string `json:"error,omitempty"`
}

func (p AgentProgram) usable() bool { return p.Error == "" && (p.LoggedIn || p.KeyOrigin != "") }

// agentPrograms are in the order in which one is chosen. The first is the default.
var agentPrograms = []string{"claude", "codex", "gemini", "opencode"}

// Init finds a project's suites and agent programs, runs the suites once in a workspace, and
// adds to the project's rein.yaml what the defaults would get wrong. It calls no model.
func (svc *Service) Init(ctx context.Context, init Init) (*Project, error) {
	dir, err := run.ExistingFolder(svc.Runs.Abs(cmp.Or(init.Workdir, svc.Runs.StartDir)))
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(init.Tests, func(command string) bool { return strings.TrimSpace(command) == "" }) {
		return nil, errors.New("--test is empty; give the command that runs the tests")
	}
	if svc.Runs.NoProject && !init.DryRun {
		return nil, errors.New("init adds to the project's rein.yaml, which --no-project-config leaves unread; add --dry-run")
	}
	config, problems := svc.Runs.SettingsOf(run.Options{StartDir: svc.Runs.StartDir, Workdir: dir, NoProject: svc.Runs.NoProject})
	if problems.HasErrors() {
		return nil, &run.Invalid{Problems: problems, Source: svc.Runs.Finder().Source, Untrusted: config.Untrusted}
	}
	p := &Project{Dir: dir, File: settings.FileIn(dir), DryRun: init.DryRun, Written: map[string]any{}, Notes: []string{}}
	p.Programs = svc.findPrograms(ctx, config)
	commands := config.Tests
	if len(init.Tests) > 0 {
		commands = init.Tests
	}
	if err := svc.trySuites(ctx, p, config, commands); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		p.Error = err.Error()
	}
	p.chooseSettings(config, init.Tests)
	if len(p.Written) == 0 || init.DryRun {
		return p, nil
	}
	return p, settings.Add(p.File, p.Written)
}

func (svc *Service) findPrograms(ctx context.Context, config *settings.Settings) []AgentProgram {
	programs := make([]AgentProgram, len(agentPrograms))
	var probes sync.WaitGroup
	for i, name := range agentPrograms {
		probes.Go(func() {
			health := svc.examine(ctx, config, name)
			found := AgentProgram{Name: name, Installed: health.Program != "", Version: health.Version, KeyOrigin: health.KeyOrigin, Error: health.Error}
			named, _ := svc.Runs.RosterOf(config, "").Named(name) // examine has reported any error
			if login, hasLogin := named.(provider.Login); hasLogin && health.Ready && health.Billing != agent.API {
				found.LoggedIn = login.CheckLogin(ctx) == nil
			} else if health.loggedOut {
				found.Error = ""
			}
			programs[i] = found
		})
	}
	probes.Wait()
	return programs
}

func (svc *Service) trySuites(ctx context.Context, p *Project, config *settings.Settings, commands []string) error {
	p.Setup = Setup{Installed: []string{}, Copy: append([]string{}, config.Copy...), Command: append([]string{}, config.Setup...)}
	folder, err := repo.Open(p.Dir, svc.Runs.Home)
	if err != nil {
		return err
	}
	began := time.Now()
	start, err := svc.Runs.TrySuites(ctx, folder, config, commands)
	if err != nil {
		return err
	}
	p.Tests, p.OK = start.Abridged(), start.Passed > 0 || len(start.ExitCodeOnly) > 0
	p.Setup.Seconds = max(time.Since(began).Round(time.Millisecond).Seconds()-start.Seconds, 0)
	if !p.OK {
		p.Error = "no test passed, so there is nothing yet that a change could be held to"
	}
	p.Setup.Installed, err = folder.IgnoredFolders(ctx)
	return err
}

// chooseSettings decides what to write. What the user has set is never among it.
func (p *Project) chooseSettings(config *settings.Settings, tests []string) {
	switch {
	case len(tests) == 0 || slices.Equal(tests, config.Tests):
	case len(config.Tests) > 0:
		p.note("the settings already have `test`, which is left as it is; edit it to use the command that was tried")
	case p.Tests == nil:
		p.note("`test` is not written, since the command did not run")
	case len(tests) == 1:
		p.Written["test"] = tests[0]
	default:
		p.Written["test"] = tests
	}
	switch usable := slices.IndexFunc(p.Programs, AgentProgram.usable); {
	case config.Provider != nil:
	case usable < 0:
		p.note("no agent program has a key or a login yet, so only rehearsals can run")
	case usable > 0:
		p.Written["provider"] = p.Programs[usable].Name
	}
}

func (p *Project) note(text string) { p.Notes = append(p.Notes, text) }
