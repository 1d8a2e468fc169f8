package roster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/provider"
)

// Prices is the table as it applies to the choice.
func (c Choice) Prices(table *meter.Prices) *meter.Prices {
	if c.price == nil {
		return table
	}
	return table.At(*c.price)
}

// CheckPrices refuses a flow that would come to a model whose bill could pass the cap, before anything is spent on
// the steps that lead there. It returns the models that may be called but are counted at the dearest rates.
func (r *Roster) CheckPrices(ctx context.Context, root *flow.Flow, table *meter.Prices) (unpriced []string, err error) {
	seen := map[Choice]bool{}
	for f, s := range agentSteps(root) {
		choice, err := r.For(root, f, s)
		billed, isBilled := choice.Provider.(provider.Billed)
		if err != nil || !isBilled || seen[choice] {
			continue
		}
		seen[choice] = true
		terms, err := billed.Terms(ctx, choice.Model)
		if err != nil { // The step's own variables may yet put that right.
			continue
		}
		prices := choice.Prices(table)
		if err := terms.Check(prices); err != nil {
			return nil, fmt.Errorf("step %s: %w", s.ID, err)
		}
		if terms.Unlisted == provider.AtDearest && !prices.Lists(terms.Model, time.Now()) && !slices.Contains(unpriced, terms.Model) {
			unpriced = append(unpriced, terms.Model)
		}
	}
	return unpriced, nil
}
