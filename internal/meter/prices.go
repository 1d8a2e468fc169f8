package meter

import (
	"strings"
	"time"

	"rein/internal/text/plain"
)

// DefaultMediaPrice stands in for an unlisted media model when the table sets no default.
const DefaultMediaPrice = Dollar / 2

// Prices is a price table. It does not change once it is loaded.
type Prices struct {
	Path    string // empty for the built-in table
	Source  string
	Checked string // a date

	models       map[string][]period // by lower-case id, oldest first
	webSearch    Money
	media        map[string]Money
	mediaDefault Money
}

// period is a model's prices from one day on.
type period struct {
	from  time.Time
	base  rates
	over  int64 // a longer prompt pays above; zero when there is one tier
	above rates
}

// rates is the price of one token of each kind.
type rates struct{ input, cacheRead, cacheWrite, cacheWrite1h, output Money }

func (r rates) dearer(s rates) rates {
	return rates{
		max(r.input, s.input), max(r.cacheRead, s.cacheRead), max(r.cacheWrite, s.cacheWrite),
		max(r.cacheWrite1h, s.cacheWrite1h), max(r.output, s.output),
	}
}

// Price is the cost of one request, made at the given time. A model that is not
// listed then is counted at the table's dearest rates.
func (p *Prices) Price(model string, usage Usage, at time.Time) Charge {
	usage = usage.plausible()
	r, listed := p.ratesOf(model, usage.Prompt(), at)
	usd := r.input.times(usage.Input) + r.cacheRead.times(usage.CacheRead) + r.cacheWrite.times(usage.CacheWrite) +
		r.cacheWrite1h.times(usage.CacheWrite1h) + r.output.times(usage.Output) + p.webSearch.times(usage.WebSearches)
	return Charge{Model: model, Usage: usage, USD: min(usd, MaxMoney), Unpriced: !listed}
}

// Media is the cost of one call of a media model.
func (p *Prices) Media(model string) Charge {
	if usd, listed := p.media[strings.ToLower(model)]; listed {
		return Charge{Model: model, USD: usd}
	}
	return Charge{Model: model, USD: p.mediaDefault, Unpriced: true}
}

// WithMediaDefault returns the table with another stand-in for unlisted media models.
func (p *Prices) WithMediaDefault(usd Money) *Prices {
	changed := *p
	changed.mediaDefault = usd
	return &changed
}

// A vendor answers as a dated snapshot of the model that was asked for, and
// claude marks a long context window with a suffix in brackets.
var variantSuffix = plain.Pattern(`(-20\d\d-?\d\d-?\d\d)?(\[\w+\])?$`)

func (p *Prices) ratesOf(model string, prompt int64, at time.Time) (r rates, listed bool) {
	id := strings.ToLower(model)
	periods, known := p.models[id]
	if !known {
		periods = p.models[variantSuffix().ReplaceAllString(id, "")]
	}
	if r, listed = ratesIn(periods, prompt, at); listed {
		return r, true
	}
	for _, periods := range p.models {
		// Prices that start later count too, so that no table makes an unlisted model free.
		other, _ := ratesIn(periods, prompt, later(at, periods[0].from))
		r = r.dearer(other)
	}
	return r, false
}

func ratesIn(periods []period, prompt int64, at time.Time) (r rates, found bool) {
	for _, p := range periods {
		if p.from.After(at) {
			break
		}
		r, found = p.base, true
		if p.over > 0 && prompt > p.over {
			r = p.above
		}
	}
	return r, found
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// times stops at MaxMoney, so that a wild count cannot wrap round to a refund.
func (m Money) times(n int64) Money {
	if m > 0 && Money(n) > MaxMoney/m {
		return MaxMoney
	}
	return m * Money(n)
}

// mostTokens bounds one count, so that sums of counts cannot overflow.
const mostTokens = 1 << 40

// plausible keeps a server's nonsense from lowering what was spent.
func (u Usage) plausible() Usage {
	for _, count := range []*int64{&u.Input, &u.CacheRead, &u.CacheWrite, &u.CacheWrite1h, &u.Output, &u.WebSearches} {
		*count = min(max(*count, 0), mostTokens)
	}
	return u
}
