package agent

import (
	"cmp"
	"context"

	"rein/internal/provider"
)

// Terms implements provider.Billed.
func (d *driven) Terms(ctx context.Context, model string) (provider.Terms, error) {
	l := Invocation{Config: d.config, Settings: d.config, Model: cmp.Or(model, d.config.Model)}
	var err error
	if l.Access, err = d.driver.Access(d.config, l.Model); err != nil {
		return provider.Terms{}, err
	}
	l.Env = l.Access.kept
	return l.Access.terms(cmp.Or(d.driver.Model(&l), d.driver.Program.Name), d.billing(ctx, l.Access)), nil
}

// agree settles how the calls of the model are paid for.
func (d *driven) agree(ctx context.Context, l *Invocation) error {
	l.Reply.Billing = d.billing(ctx, l.Access)
	return l.Access.terms(l.Model, l.Reply.Billing).Apply(l.Request.Meter)
}

// billing does not take the lack of a key for a subscription, since a program may have stored a key as its login.
func (d *driven) billing(ctx context.Context, a Access) string {
	switch {
	case a.StoredKey:
		return API
	case a.Kind != Subscription:
		return a.Kind
	default:
		return d.account(ctx).Billing
	}
}

func (a Access) terms(model, billing string) provider.Terms {
	switch {
	case billing == Subscription:
		return provider.Terms{Model: model, Unlisted: provider.AtStandIn}
	case a.Resold(), a.Unknown: // A deployment has whatever name its owner gave it.
		return provider.Terms{Model: model, Unlisted: provider.AtDearest}
	default:
		return provider.Terms{Model: model, Unlisted: provider.UnlistedAt(provider.WebAddress(a.URL))}
	}
}

// Resold reports whether the calls go to a cloud reseller.
func (a Access) Resold() bool { return len(a.kept) > 0 }
