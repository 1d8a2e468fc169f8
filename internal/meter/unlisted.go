package meter

import (
	"cmp"
	"strings"
	"time"

	"rein/internal/text/plain"
)

// Rate is the price that a user gives a provider, for a million tokens of each kind.
type Rate struct {
	Input      Money `json:"input"`
	Output     Money `json:"output"`
	CacheRead  Money `json:"cache_read"`
	CacheWrite Money `json:"cache_write"`
}

// At returns a copy of the table in which every model has this rate.
func (p *Prices) At(rate Rate) *Prices {
	const million = 1_000_000
	each := func(m Money) Money { return (m + million - 1) / million }
	changed := *p
	changed.flat = &rates{
		input: each(rate.Input), output: each(rate.Output), cacheRead: each(rate.CacheRead), cacheWrite: each(rate.CacheWrite),
		cacheWrite1h: each(max(rate.CacheWrite, 2*rate.Input)), // Anthropic, which alone has that cache, charges this.
	}
	return &changed
}

// Cautious returns a copy of the table that counts an unlisted model at the dearest listed rates, whatever
// stand-in the table names.
func (p *Prices) Cautious() *Prices {
	changed := *p
	changed.standIn = nil
	return &changed
}

// Lists reports whether the model has a price at this time.
func (p *Prices) Lists(model string, at time.Time) bool {
	_, listed := p.ratesOf(model, 0, at)
	return listed
}

var (
	// variantSuffix is the date of a snapshot, a cloud's version, and claude's mark of a long context window.
	variantSuffix = plain.Pattern(`(-20\d\d-?\d\d-?\d\d)?(@\w+|-v\d(:\d)?)?(\[\w+\])?$`)
	// vendorPrefix is what a router or a cloud puts before an id, as in openai/ or us.anthropic.
	vendorPrefix = plain.Pattern(`^(.*/)?(([a-z-]+\.)?anthropic\.)?`)
)

// periodsOf prefers the entry that is nearest to the id as it is spelt.
func (p *Prices) periodsOf(model string) []period {
	id := strings.ToLower(model)
	bare := vendorPrefix().ReplaceAllString(id, "")
	plainest := variantSuffix().ReplaceAllString(bare, "")
	for _, name := range []string{id, variantSuffix().ReplaceAllString(id, ""), bare, plainest, strings.ReplaceAll(plainest, ".", "-")} {
		if periods, known := p.models[name]; known {
			return periods
		}
	}
	return nil
}

func (p *Prices) unlistedRates(prompt int64, at time.Time) (r rates) {
	if p.standIn != nil {
		r, _ = ratesIn(p.standIn, prompt, at)
		return r
	}
	for _, periods := range p.models {
		// Prices that start later count too, so that no table makes an unlisted model free.
		other, _ := ratesIn(periods, prompt, later(at, periods[0].from))
		r = r.dearer(other)
	}
	return r
}

// Prices is the table that the meter goes by.
func (m *Meter) Prices() *Prices { return m.prices }

// Reprice changes the table. It must come before the first reservation.
func (m *Meter) Reprice(prices *Prices) { m.prices = prices }

// Escaped charges for a call that was made without the meter's knowing.
func (m *Meter) Escaped(spent Charge) {
	m.used.Store(true)
	m.account.Settle(Amount{}, spent)
}

// SettleAt charges what the server itself says that the request cost.
func (r *Reservation) SettleAt(model string, usage Usage, usd Money) {
	r.end(Charge{Model: cmp.Or(model, r.full.Model), Usage: usage.plausible(), USD: usd})
}
