package view

import (
	"context"
	"slices"
	"strings"

	"rein/internal/run"
	"rein/internal/settings/trust"
)

// Trusted prints what a project's files ask for, and how that stands.
func (p *Printer) Trusted(list *run.Trusted, runs *run.Service) {
	p.Problems(list.Problems, runs.Finder().Source)
	p.requests(list.Requests, runs)
	switch {
	case list.Revoked:
		p.Line("%s is no longer trusted.", list.Dir)
	case len(list.Requests) == 0:
		p.Line("Nothing in %s needs trust.", list.Dir)
	case !list.Trusted:
		p.Line("Not all of this is trusted. Without --dry-run, this command allows it.")
	case list.Granted == 0:
		p.Line("All of this is trusted already.")
	default:
		p.Line("All of this is now trusted, until it changes. `rein trust --revoke` takes that back.")
	}
}

func (p *Printer) requests(requests []trust.Request, runs *run.Service) {
	for _, r := range requests {
		r.File = runs.Relative(r.File)
		standing := "not trusted"
		if r.Trusted {
			standing = "trusted"
		}
		p.Line("%s: %s %s %s", r.Pos, bold(r.What), r.Effect, dim("("+standing+")"))
		p.fieldText("value", r.Value)
		p.fieldText("scripts", strings.Join(r.Scripts, ", "))
		p.Line("")
	}
}

// AskTrust shows requests and asks for a yes, if a person can both see and answer the question.
func (p *Printer) AskTrust(ctx context.Context, k *Keyboard, requests []trust.Request, runs *run.Service) bool {
	if p.terminal == nil || !k.Attended() {
		return false
	}
	k.discard()
	p.requests(requests, runs)
	p.write(p.sprintf("%s ", bold("Trust this, until it changes? [y/N]")))
	line, _ := k.line(func() bool { return ctx.Err() == nil })
	p.Line("")
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(line))
}
