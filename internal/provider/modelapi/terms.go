package modelapi

import (
	"cmp"
	"context"

	"rein/internal/provider"
)

// Terms implements provider.Billed.
func (a *api) Terms(_ context.Context, model string) (provider.Terms, error) {
	e, err := a.endpoint()
	return a.terms(model, e), err
}

func (a *api) terms(model string, e endpoint) provider.Terms {
	return provider.Terms{Model: cmp.Or(model, a.config.Model, a.tiers["mid"]), Unlisted: provider.UnlistedAt(e.url)}
}
