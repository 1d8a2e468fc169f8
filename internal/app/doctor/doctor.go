// Package doctor finds out what is installed and configured, on this machine and in a project.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"rein/internal/flow"
	"rein/internal/git"
	"rein/internal/provider"
	"rein/internal/provider/agent"
	"rein/internal/run"
	"rein/internal/settings"
	"rein/internal/sys/sandbox"
	"rein/internal/text/diag"
)

// Service looks at the machine as a run would.
type Service struct {
	Runs *run.Service
}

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
	run.Agent
	Default bool              `json:"default"`
	Ready   bool              `json:"ready"`
	Error   string            `json:"error,omitempty"`
	Tiers   map[string]string `json:"tiers"`

	loggedOut bool // it lacks only a key or a login
}

// Examine looks at what is installed and configured: every provider, or the one
// named. With live it makes one small call, to that one or the default.
func (svc *Service) Examine(ctx context.Context, only string, live bool) (*Health, error) {
	config, problems := svc.Runs.Settings()
	names := svc.Runs.RosterOf(config, "").Names()
	if only != "" && len(config.Untrusted) == 0 {
		if _, err := svc.Runs.RosterOf(config, "").Named(only); err != nil {
			return nil, fmt.Errorf("--provider: %w", err)
		}
	}
	if only != "" {
		names = []string{only}
	}
	h := &Health{Problems: diag.NewReport(problems).Problems, Providers: make([]ProviderHealth, len(names))}
	var probes sync.WaitGroup
	for i, name := range names {
		probes.Go(func() { h.Providers[i] = svc.examine(ctx, config, name) })
	}
	h.Checks = []Finding{svc.examineState(), examineGit(ctx, config), examineFence(), examineSettings(config, problems), examinePrices(config)}
	probes.Wait()
	h.Providers = slices.DeleteFunc(h.Providers, func(p ProviderHealth) bool {
		// These older names only repeat another provider's line, unless they are set up.
		return only == "" && (p.Name == "cli" || p.Name == "api" && !p.Ready && !p.Default)
	})
	if live {
		h.Live = svc.callOnce(ctx, only)
	}
	h.OK = !slices.ContainsFunc(h.Checks, func(f Finding) bool { return f.Status == "broken" }) &&
		(only == "" || h.Providers[0].Ready) && (!live || h.Live.OK)
	return h, ctx.Err()
}

func (svc *Service) examineState() Finding {
	if _, err := svc.Runs.Journal(); err != nil {
		return Finding{"state", "broken", err.Error()}
	}
	return Finding{"state", "ok", svc.Runs.Home}
}

func examineGit(ctx context.Context, config *settings.Settings) Finding {
	code, version, err := git.Runner{Env: config.Env, AsUser: true}.Supervise(ctx, "--version")
	if err != nil || code != 0 {
		return Finding{"git", "missing", "git does not run, so there are no diffs, file checks or worktrees; install it"}
	}
	return Finding{"git", "ok", version}
}

func examineFence() Finding {
	if !sandbox.Available() {
		return Finding{"fence", "missing", sandbox.Policy{}.Gaps()}
	}
	return Finding{"fence", "ok", sandbox.System() + " keeps agents and their code inside their folders, and from your credentials"}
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

func (svc *Service) examine(ctx context.Context, config *settings.Settings, name string) ProviderHealth {
	h := ProviderHealth{Agent: run.Agent{Name: name}, Tiers: map[string]string{}}
	providers := svc.Runs.RosterOf(config, name)
	for _, tier := range flow.Tiers {
		if model := providers.ModelOf(tier); model != "" {
			h.Tiers[tier] = model
		}
	}
	providers = svc.Runs.RosterOf(config, "")
	named, err := providers.Named(name)
	if err == nil {
		usual, _ := providers.Named("") // if that fails, it is not this one
		h.Default = usual == named
		h.Status, err = named.Ready(ctx)
	}
	if login, hasLogin := named.(provider.Login); hasLogin && err == nil && h.Billing == agent.Subscription {
		err = login.CheckLogin(ctx)
		h.loggedOut = err != nil
	}
	if waiting := config.UntrustedAddresses(name); len(waiting) > 0 {
		err, h.loggedOut = waiting[0].Problem(), false
	}
	if prober, mustStart := named.(provider.Prober); mustStart && err == nil {
		h.Version, err = svc.probe(ctx, config, prober)
	}
	if h.Ready = err == nil; !h.Ready {
		h.Error = err.Error()
	}
	return h
}
