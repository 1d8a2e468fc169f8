package meter

import (
	"context"
	"strings"
)

// mediaRate is the price of a media model, by the call or by the length of what it makes.
type mediaRate struct{ call, second Money }

// Media is the cost of one call of a media model, for a file of this many seconds.
func (p *Prices) Media(model string, seconds int) Charge {
	if rate, listed := p.media[strings.ToLower(model)]; listed {
		return Charge{Model: model, USD: min(rate.call+rate.second.times(int64(seconds)), MaxMoney)}
	}
	return Charge{Model: model, USD: p.mediaDefault, Unpriced: true}
}

// ReserveMedia funds one call of a media model. End it with SettleMedia or Release.
func (m *Meter) ReserveMedia(ctx context.Context, model string, seconds int) (*Reservation, error) {
	charge := m.prices.Media(model, seconds)
	return m.reserve(ctx, charge, charge)
}

// SettleMedia charges what the vendor says that a call costs. If that is zero, it charges all that was reserved.
func (r *Reservation) SettleMedia(quoted Money) {
	if quoted > 0 {
		r.end(Charge{Model: r.full.Model, USD: quoted})
	} else {
		r.SettleInFull()
	}
}
