package provider

import (
	"context"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"rein/internal/meter"
)

// Billed is a Provider whose calls a vendor may bill.
type Billed interface {
	// Terms says what would be called for a step that asks for this model, which may be empty. It calls no model.
	Terms(ctx context.Context, model string) (Terms, error)
}

// Terms is which model is called, and what becomes of it if it has no price.
type Terms struct {
	Model    string
	Unlisted Unlisted
}

// Unlisted is how a model with no price is treated.
type Unlisted int

// No stand-in rate is sure to cover a real bill, so such a model is refused unless its name may well be the user's own.
const (
	Refused   Unlisted = iota
	AtDearest          // on the user's own network or cloud account
	AtStandIn          // on a subscription, where dollars are no bill
)

// UnlistedAt is the treatment on the server at this address. One on the user's own network is not taken to be free,
// since it may be a proxy to a vendor.
func UnlistedAt(address *url.URL) Unlisted {
	if address == nil {
		return Refused
	}
	host := strings.ToLower(address.Hostname())
	if ip, err := netip.ParseAddr(host); err == nil {
		if ip.IsLoopback() || ip.IsPrivate() || ip.IsUnspecified() {
			return AtDearest
		}
		return Refused
	}
	switch host[strings.LastIndex(host, ".")+1:] {
	case host, "localhost", "local", "internal", "lan":
		return AtDearest
	default:
		return Refused
	}
}

// Check refuses a model whose bill could pass the cap.
func (t Terms) Check(prices *meter.Prices) error {
	if t.Unlisted != Refused || prices.Lists(t.Model, time.Now()) {
		return nil
	}
	return Errorf(Fatal, "the model %q has no price, so its bill could pass the cap; check its id, or give the provider its dollars "+
		"per million tokens, as in `price: {input: 1, output: 4}`, or add it to the price table", t.Model)
}

// Apply is Check for an attempt. It also has the meter count with caution any other model that is called or answers.
func (t Terms) Apply(m *meter.Meter) error {
	if t.Unlisted != AtStandIn {
		m.Reprice(m.Prices().Cautious())
	}
	return t.Check(m.Prices())
}
