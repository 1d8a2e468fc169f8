package agent

import (
	"cmp"
	"maps"
	"slices"

	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/wire"
)

// bypass is what a program has spent without going through the gateway that it was given.
type bypass struct {
	failure error
	charged meter.Usage
}

func (l *Invocation) bypassing() bool { return l.Gateway != nil && !l.Gateway.Used() }

// catchBypass stops a program at the first reply that its gateway did not see, and charges what it reports.
func (l *Invocation) catchBypass(call wire.Tally) {
	if !l.bypassing() {
		return
	}
	usage := call.Usage
	if !call.Counted {
		usage = call.Estimate(0)
	}
	charge := l.Request.Meter.Price(cmp.Or(call.Model, l.plan.Model), usage)
	charge.Estimated = !call.Counted
	l.Request.Meter.Escaped(charge)
	l.bypass.charged = l.bypass.charged.Plus(usage)
	l.bypass.failure = provider.Errorf(provider.Fatal, "%s called a model without going through rein's gateway, where the cap "+
		"cannot hold it, so it was stopped; if its settings send it elsewhere, use `billing: subscription`", l.Name)
	l.Process.Stop(l.bypass.failure)
}

// closeBypass does the same for whatever the program's totals add, since some programs report nothing before their end.
func (l *Invocation) closeBypass(totals map[string]meter.Usage) error {
	seen := l.bypass.charged
	for _, model := range slices.Sorted(maps.Keys(totals)) {
		if missed := Less(totals[model], seen); missed != (meter.Usage{}) {
			l.catchBypass(wire.Tally{Model: model, Usage: missed, Counted: true})
		}
		seen = Less(seen, totals[model])
	}
	return l.bypass.failure
}
