package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"rein/internal/diag"
	"rein/internal/engine"
	"rein/internal/flow"
	"rein/internal/proc"
	"rein/internal/record"
	"rein/internal/roster"
	"rein/internal/settings"
)

// Health is what is installed and configured.
type Health struct {
	OK        bool             `json:"ok"` // nothing is broken; something may be missing
	Checks    []Finding        `json:"checks"`
	Providers []ProviderHealth `json:"providers"`
	Problems  diag.List        `json:"problems"` // in the settings
	Live      *LiveCall        `json:"live,omitempty"`
}

// Finding is the state of one thing that rein relies on.
type Finding struct {
	Name   string `json:"name"`
	Status string `json:"status"` // ok; missing, when runs can do without it; or broken
	Detail string `json:"detail"`
}

// ProviderHealth is what can be known of a provider without calling a model.
type ProviderHealth struct {
	Agent
	Default bool              `json:"default"`
	Ready   bool              `json:"ready"`
	Error   string            `json:"error,omitempty"`
	Tiers   map[string]string `json:"tiers"`
}

// LiveCall is what came of one small call.
type LiveCall struct {
	OK      bool         `json:"ok"`
	Error   string       `json:"error,omitempty"`
	Answer  string       `json:"answer"`
	Seconds float64      `json:"seconds"`
	Spend   record.Spend `json:"spend"`
}

// Doctor looks at what is installed and configured: every provider, or the one
// named. With live it makes one small call, to that one or the default.
func (a *App) Doctor(ctx context.Context, only string, live bool) (*Health, error) {
	config, problems := a.settings()
	names := a.rosterOf(config, "").Names()
	if only != "" {
		if _, err := a.rosterOf(config, "").Named(only); err != nil {
			return nil, fmt.Errorf("--provider: %w", err)
		}
		names = []string{only}
	}
	h := &Health{Problems: diag.NewReport(problems).Problems, Providers: make([]ProviderHealth, len(names))}
	var probes sync.WaitGroup
	for i, name := range names {
		probes.Go(func() { h.Providers[i] = a.examine(ctx, config, name) })
	}
	h.Checks = []Finding{a.examineState(), examineGit(ctx, config), examineFence(), examineSettings(config, problems), examinePrices(config)}
	probes.Wait()
	h.Providers = slices.DeleteFunc(h.Providers, func(p ProviderHealth) bool {
		// These older names only repeat another provider's line, unless they are set up.
		return only == "" && (p.Name == "cli" || p.Name == "api" && !p.Ready && !p.Default)
	})
	if live {
		h.Live = a.callOnce(ctx, only)
	}
	h.OK = !slices.ContainsFunc(h.Checks, func(f Finding) bool { return f.Status == "broken" }) &&
		(only == "" || h.Providers[0].Ready) && (!live || h.Live.OK)
	return h, ctx.Err()
}

// ProviderNames lists the built-in providers and those of the settings.
func (a *App) ProviderNames() []string {
	config, _ := a.settings()
	return a.rosterOf(config, "").Names()
}

// settings reads what holds outside any flow.
func (a *App) settings() (*settings.Settings, diag.List) {
	return settings.Load(settings.Options{Environ: a.Environ, StartDir: a.StartDir, NoProject: a.NoProject})
}

func (a *App) rosterOf(config *settings.Settings, providerName string) *roster.Roster {
	return roster.New(roster.Options{Settings: config, Provider: providerName, StateDir: filepath.Join(a.Home, "providers"), StartDir: a.StartDir})
}

func (a *App) examineState() Finding {
	if _, err := a.Journal(); err != nil {
		return Finding{"state", "broken", err.Error()}
	}
	return Finding{"state", "ok", a.Home}
}

func examineGit(ctx context.Context, config *settings.Settings) Finding {
	said := proc.NewTail(200)
	if code, err := proc.Run(ctx, proc.Command{Argv: []string{"git", "--version"}, Env: config.Env, Stdout: said}); err != nil || code != 0 {
		return Finding{"git", "missing", "git does not run, so there are no diffs, file checks or worktrees; install it"}
	}
	return Finding{"git", "ok", strings.TrimSpace(said.String())}
}

func examineFence() Finding {
	if !proc.FenceAvailable() {
		return Finding{"fence", "missing", "this system has no Landlock, so grants rest on each program's own permissions and on comparing files"}
	}
	return Finding{"fence", "ok", "Landlock keeps a scoped step inside its folders"}
}

func examineSettings(config *settings.Settings, problems diag.List) Finding {
	files := cmp.Or(strings.Join(config.Files, ", "), "no files, so the defaults hold")
	if problems.HasErrors() {
		return Finding{"settings", "broken", files + ": " + diag.NewReport(problems).Summary}
	}
	return Finding{"settings", "ok", files}
}

func examinePrices(config *settings.Settings) Finding {
	prices, err := config.Prices()
	if err != nil {
		return Finding{"prices", "broken", err.Error()}
	}
	return Finding{"prices", "ok", cmp.Or(prices.Path, "the built-in table") + ", checked " + cmp.Or(prices.Checked, "on no stated date")}
}

func (a *App) examine(ctx context.Context, config *settings.Settings, name string) ProviderHealth {
	h := ProviderHealth{Agent: Agent{Name: name}, Tiers: map[string]string{}}
	providers, nothing := a.rosterOf(config, name), &flow.Flow{}
	for _, tier := range flow.Tiers {
		if choice, err := providers.For(nothing, nothing, &flow.Step{Agent: &flow.Agent{Model: flow.Word{Text: tier}}}); err == nil && choice.Model != "" {
			h.Tiers[tier] = choice.Model
		}
	}
	providers = a.rosterOf(config, "")
	named, err := providers.Named(name)
	if err == nil {
		usual, _ := providers.Named("") // if that fails, it is not this one
		h.Default = usual == named
		h.Status, err = named.Ready(ctx)
	}
	if h.Ready = err == nil; !h.Ready {
		h.Error = err.Error()
	}
	return h
}

const liveFlow = `max_cost: 0.50
max_calls: 1
steps:
  - {ask: "Answer with the one word: ready", model: low, tools: [], retries: 0, timeout: 120}
`

// callOnce makes the call as a run would, capped and billed, and then forgets that run.
func (a *App) callOnce(ctx context.Context, providerName string) *LiveCall {
	began, call := time.Now(), &LiveCall{}
	scratch, err := os.MkdirTemp("", "rein-doctor-")
	if err == nil {
		defer os.RemoveAll(scratch)
		err = a.runLiveFlow(ctx, filepath.Join(scratch, "doctor"), providerName, call)
	}
	if call.OK = err == nil; !call.OK {
		call.Error = err.Error()
	}
	call.Seconds = time.Since(began).Round(time.Millisecond).Seconds()
	return call
}

func (a *App) runLiveFlow(ctx context.Context, dir, providerName string, call *LiveCall) error {
	if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "flow.yaml"), []byte(liveFlow), 0o600)); err != nil {
		return err
	}
	session, err := a.Start(ctx, Start{Flow: dir, Choices: Choices{Workdir: dir, Provider: providerName}})
	if err != nil {
		return err
	}
	defer func() {
		if log, _, err := session.store.Take(session.ID); err == nil {
			_ = log.Remove() // at worst it stays in the list of runs
			log.Close()
		}
	}()
	session.setup.settings.Notify = settings.Notify{}
	outcome, err := session.Drive(ctx, nil)
	if err != nil {
		return err
	}
	if call.Spend = outcome.Spend; outcome.Status != engine.RunOK {
		return errors.New(cmp.Or(outcome.Message, string(outcome.Status)))
	}
	call.Answer, err = outcome.Result.Head(200)
	return err
}
