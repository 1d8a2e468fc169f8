package record

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rein/internal/engine"
	"rein/internal/meter"
	"rein/internal/step/detail"
)

// Spend is a sum of charges.
type Spend struct {
	Calls        int64       `json:"calls"`
	InputTokens  int64       `json:"input_tokens"` // cached ones included
	OutputTokens int64       `json:"output_tokens"`
	USD          meter.Money `json:"usd"`
	Estimated    bool        `json:"estimated"`
	Unpriced     []string    `json:"unpriced"` // models that are counted at a stand-in rate
	// EstimatedUSD is the part of USD that no vendor reported.
	EstimatedUSD meter.Money `json:"estimated_usd,omitempty"`
	// ProviderUSD is what the providers themselves said, where they did.
	ProviderUSD *meter.Money `json:"provider_usd,omitempty"`
	// ListPrice says that all of it was on a subscription, so USD is an equivalent and not a bill.
	ListPrice bool `json:"list_price_equivalent,omitempty"`
	// ListPriceUSD is the part of USD that was on a subscription.
	ListPriceUSD meter.Money `json:"list_price_usd,omitempty"`
	// TakeoverUSD is what people spent in takeovers. The cap does not hold it, so it is no part of USD.
	TakeoverUSD meter.Money `json:"takeover_usd,omitempty"`
	// Unmeasured counts the takeovers whose cost is unknown.
	Unmeasured int64 `json:"unmeasured_takeovers,omitempty"`
}

func (s *Spend) addBilled(b engine.Billed) {
	switch {
	case !b.Uncapped:
		s.add(b.Charge)
	case b.Model == meter.Unmeasured:
		s.Unmeasured += b.Calls
	default:
		s.TakeoverUSD += b.USD
	}
}

func (s *Spend) add(c meter.Charge) {
	s.Calls += c.Calls
	s.InputTokens += c.Usage.Prompt()
	s.OutputTokens += c.Usage.Output
	s.USD += c.USD
	if c.Estimated {
		s.Estimated, s.EstimatedUSD = true, s.EstimatedUSD+c.USD
	}
	if model := cmp.Or(c.Model, "unknown"); c.Unpriced && !slices.Contains(s.Unpriced, model) {
		s.Unpriced = append(s.Unpriced, model)
	}
}

// addReported comes after all the charges have been added.
func (s *Spend) addReported(d detail.Detail, charges []meter.Charge) {
	if d.Billing == "subscription" {
		for _, charge := range charges {
			s.ListPriceUSD += charge.USD
		}
		s.ListPrice = s.ListPriceUSD == s.USD
	}
	if d.Reply != nil && d.Reply.Cost != nil {
		s.ProviderUSD = new(*d.Reply.Cost + *cmp.Or(s.ProviderUSD, new(meter.Money)))
	}
}

// Cost is the sum as people are shown it: marked when it is estimated, and never
// a bare figure when some of it has no price.
func (s Spend) Cost() string {
	text := s.USD.String()
	if s.Estimated {
		text = "~" + text
	}
	if s.ListPrice {
		text += " (list-price equivalent)"
	} else if s.ListPriceUSD > 0 {
		text += fmt.Sprintf(" (of which %s is on a subscription, at list prices)", s.ListPriceUSD)
	}
	if len(s.Unpriced) > 0 {
		text += fmt.Sprintf(" (no price for %s: counted at a stand-in rate)", strings.Join(s.Unpriced, ", "))
	}
	if s.TakeoverUSD > 0 {
		text += fmt.Sprintf(" (and %s in takeovers)", s.TakeoverUSD)
	}
	if s.Unmeasured > 0 {
		text += " (and an unknown sum in takeovers)"
	}
	return text
}

// SpendOf is what some of a run's charges come to. passes are those that made them.
func SpendOf(bill []engine.Billed, passes []engine.Pass) Spend {
	spend := Spend{Unpriced: []string{}}
	for _, charge := range bill {
		spend.addBilled(charge)
	}
	for _, p := range passes {
		if len(p.Charges) > 0 {
			spend.addReported(detail.Of(p), p.Charges)
		}
	}
	return spend
}
