package view

import (
	"fmt"

	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/run"
)

// Notice says what a run will use, before it spends anything.
func (p *Printer) Notice(n run.Notice) {
	p.Problems(n.Problems, n.Source)
	verb := "Running"
	if n.Resumed {
		verb = "Resuming"
	}
	p.Line("%s %s %s", verb, bold(n.Flow), dim("as "+n.ID))
	for _, agent := range n.Agents {
		p.field("provider", "%s", describeAgent(agent))
	}
	for _, driver := range n.Media {
		p.field("media", "%s", describeDriver(driver))
	}
	p.field("cap", "%s", joined(describeCap(n.Cap), when(n.Spent.USD > 0, n.Spent.USD.String()+" already spent")))
	for _, agent := range n.Agents {
		if hold := describeHold(agent.Hold); agent.Name != "fake" && hold.text != "" {
			p.field("", "%s: %s", agent.Name, hold)
		}
	}
	if n.Demo {
		p.field("demo", "the answers are scripted, and the gates really run")
		p.field("", "its scratch project is %s", n.Workdir)
	} else {
		p.field("folder", "%s", n.Workdir)
	}
	if n.Branch != nil {
		p.field("branch", "%s", *n.Branch)
	}
	p.fields("note", n.Remarks)
}

// Following says which run is followed from outside.
func (p *Printer) Following(n run.Notice) {
	p.Line("Following %s %s", bold(n.Flow), dim("as "+n.ID+"; Ctrl-C only leaves"))
}

func describeAgent(agent run.Agent) string {
	if agent.Name == "fake" {
		return "fake: no model is called, and any cost is pretended"
	}
	if agent.Hold == "" {
		return agent.Name + ", as the workers have it"
	}
	return agent.Name + when(agent.Version != "", " "+agent.Version) + ", " + describeBilling(agent.Status)
}

func describeBilling(s provider.Status) string {
	billing := "billing unknown"
	switch s.Billing {
	case "api":
		billing = "api billing"
	case "subscription":
		billing = "subscription billing (dollars are list-price equivalents)"
	}
	return joined(billing, when(s.KeyOrigin != "", "key from "+s.KeyOrigin))
}

func describeCap(limit meter.Amount) string {
	return joined(limit.USD.String(), when(limit.Calls > 0, count(limit.Calls, "call")), when(limit.Tokens > 0, fmt.Sprintf("%d tokens", limit.Tokens)))
}

func describeHold(hold provider.Hold) styled {
	switch hold {
	case provider.HeldExactly:
		return unstyled("held exactly, by reserving each request before it is sent")
	case provider.HeldByGateway:
		return unstyled("held exactly, by reserving each request at rein's gateway")
	case provider.Watched:
		return yellow("only watched, and stopped between calls when two more cannot be funded")
	case provider.Unmetered:
		return yellow("only estimated, since it need not report its usage, so the real bill may pass the cap")
	default:
		return unstyled(string(hold))
	}
}
