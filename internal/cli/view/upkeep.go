package view

import (
	"rein/internal/app/doctor"
	"rein/internal/flow"
	"rein/internal/run/clean"
	"rein/internal/run/temporalhost"
)

// Health prints what the doctor found.
func (p *Printer) Health(h *doctor.Health, source func(file string) string) {
	p.Problems(h.Problems, source)
	var rows [][]styled
	for _, f := range h.Checks {
		rows = append(rows, []styled{unstyled(f.Name), status(f.Status), unstyled(f.Detail)})
	}
	p.Line("%s", bold("This machine"))
	p.table("  ", nil, rows)
	rows = nil
	for _, provider := range h.Providers {
		rows = append(rows, providerRows(provider)...)
	}
	p.heading("Providers")
	p.table("  ", nil, rows)
	if call := h.Live; call != nil {
		p.heading("One live call")
		if call.OK {
			p.Line("  %s in %s for %s: %s", green("answered"), lasting(call.Seconds), call.Spend.Cost(), firstLine(call.Answer))
		} else {
			p.Line("  %s: %s", red("failed"), call.Error)
		}
	}
}

func providerRows(h doctor.ProviderHealth) [][]styled {
	name := unstyled(h.Name + when(h.Default, " (default)"))
	rows := [][]styled{{name, yellow("not ready"), unstyled(h.Error)}}
	more := func(text styled) { rows = append(rows, []styled{{}, {}, text}) }
	switch {
	case h.Name == "fake":
		return [][]styled{{name, green("ready"), unstyled("rehearses a flow, and calls no model")}}
	case h.Ready:
		rows = [][]styled{{name, green("ready"), unstyled(joined(h.Program, h.Version))}}
		more(unstyled(describeBilling(h.Status)))
		more(unstyled("the cap is " + describeHold(h.Hold).text))
	}
	var tiers []string
	for _, tier := range flow.Tiers {
		tiers = append(tiers, when(h.Tiers[tier] != "", tier+" "+h.Tiers[tier]))
	}
	if len(h.Tiers) > 0 {
		more(dim(joined(tiers...)))
	}
	return rows
}

// Cleaned prints what a clean-up removed and kept.
func (p *Printer) Cleaned(c *clean.Report) {
	verb := "Removed"
	if c.DryRun {
		verb = "Would remove"
	}
	p.Line("%s %s and %s.", verb, count(len(c.Runs), "run"), count(len(c.Worktrees), "worktree"))
	for _, names := range [][]string{c.Runs, c.Worktrees} {
		for _, name := range names {
			p.Line("  %s", dim(name))
		}
	}
	if len(c.Comparisons) > 0 {
		p.Line("%s %s.", verb, count(len(c.Comparisons), "comparison"))
	}
	for _, id := range c.Comparisons {
		p.Line("  %s", dim(id))
	}
	if len(c.Workspaces) > 0 {
		p.Line("%s %s.", verb, count(len(c.Workspaces), "idle workspace"))
	}
	for _, folder := range c.Workspaces {
		p.Line("  %s", dim(folder))
	}
	if len(c.Conversations) > 0 {
		p.Line("%s %s of agents' conversations.", verb, count(len(c.Conversations), "folder"))
	}
	if s := c.Snapshots; s.Skipped != "" {
		p.Line("%s", yellow("Snapshots were left for another time: "+s.Skipped+"."))
	} else if s.Objects > 0 {
		p.Line("%s %.1f MiB of snapshots, in %s.", verb, float64(s.Bytes)/(1<<20), count(s.Objects, "object"))
	}
	for _, store := range c.Stores {
		p.pruned(verb, store)
	}
	for _, ignored := range c.Ignored {
		p.Line("%s ignored files that are in no commit, from %s:", verb, ignored.Folder)
		for _, name := range ignored.Abridged() {
			p.Line("  %s", yellow(name))
		}
	}
	if len(c.Kept) > 0 {
		p.heading("Kept")
	}
	for _, kept := range c.Kept {
		p.Line("  %s: %s", kept.Run, yellow(kept.Why))
		p.block("    ", kept.Worktree, dim)
	}
}

func (p *Printer) pruned(verb string, store temporalhost.Pruned) {
	if len(store.Runs)+len(store.Branches) > 0 {
		p.Line("%s the files of %s from the store %s.", verb, count(len(store.Runs), "run"), store.Store)
	}
	for _, id := range store.Runs {
		p.Line("  %s", dim(id))
	}
	for _, branch := range store.Branches {
		p.Line("  %s", dim("the branch "+branch+", which is merged"))
	}
	for _, kept := range store.Kept {
		p.Line("The store keeps %s: %s", kept.Run, yellow(kept.Why))
	}
	if store.Skipped != "" {
		p.Line("%s", yellow("The rest of the store "+store.Store+" was left for another time: "+store.Skipped))
	}
}
