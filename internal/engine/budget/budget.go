// Package budget decides how much a launch may have, of the limits that are above it.
package budget

import (
	"fmt"

	"rein/internal/meter"
)

// Use is what has been spent against a limit, and what launches in flight hold of it.
type Use struct {
	Spent, Held meter.Amount
}

// Budget is one unit's limit on itself and all beneath it. A zero in Limit is no limit.
type Budget struct {
	Owner string // the unit's path, which is empty for the run
	Limit meter.Amount
	Use
}

// Request is what a launch asks for. Fixed is the part of Need that comes off what is free before the rest is shared.
type Request struct {
	Need, Want, Fixed meter.Amount
}

// Denial says which limit a request can never fit in.
type Denial struct {
	Owner  string
	Key    string // the limit's key in a flow, such as max_cost
	Reason string
}

// Decide holds a request to every budget, where so many payers are in flight. It denies one that would not fit even
// if all allowances were returned, and leaves undecided one that would fit only then.
func Decide(request Request, budgets []Budget, payers int) (grant meter.Amount, denial *Denial, decided bool) {
	grant, decided = request.Want, true
	for _, b := range budgets {
		for _, d := range dimensions {
			most, need := *d.of(&b.Limit), *d.of(&request.Need)
			left := most - *d.of(&b.Spent)
			free := left - *d.of(&b.Held)
			switch {
			case most == 0:
			case need > 0 && need > left:
				return meter.Amount{}, &Denial{Owner: b.Owner, Key: d.key, Reason: d.refusal(b.Owner, most, max(left, 0), need)}, true
			case need > 0 && need > free:
				decided = false
			default:
				// Allow at most half of an even share, so that other steps can start and a crash cannot forfeit the
				// whole budget.
				fixed := *d.of(&request.Fixed)
				share := fixed + (free-fixed)/int64(2*max(payers, 1))
				*d.of(&grant) = max(need, min(*d.of(&grant), share))
			}
		}
	}
	return grant, nil, decided
}

// Covers reports whether what is not yet spent is enough for need.
func (b Budget) Covers(need meter.Amount) bool {
	for _, d := range dimensions {
		if most := *d.of(&b.Limit); most > 0 && *d.of(&need) > most-*d.of(&b.Spent) {
			return false
		}
	}
	return true
}

// Max has the greater of two amounts in each dimension.
func Max(a, b meter.Amount) meter.Amount {
	for _, d := range dimensions {
		*d.of(&a) = max(*d.of(&a), *d.of(&b))
	}
	return a
}

// MaxCost is the key of the limit on money.
const MaxCost = "max_cost"

// dimension is one resource that a limit can be on.
type dimension struct {
	key    string
	of     func(*meter.Amount) *int64
	format func(int64) string
}

var dimensions = []dimension{
	{MaxCost, func(a *meter.Amount) *int64 { return (*int64)(&a.USD) }, func(n int64) string { return meter.Money(n).String() }},
	{"max_tokens", func(a *meter.Amount) *int64 { return &a.Tokens }, func(n int64) string { return fmt.Sprint(n, " tokens") }},
	{"max_calls", func(a *meter.Amount) *int64 { return &a.Calls }, func(n int64) string { return fmt.Sprint(n) }},
}

func (d dimension) refusal(owner string, most, left, need int64) string {
	whose := "the run's"
	if owner != "" {
		whose = "step " + owner + "'s"
	}
	if d.key == "max_calls" {
		return fmt.Sprintf("%s max_calls of %d is used up", whose, most)
	}
	return fmt.Sprintf("the next call may need %s, and %s %s of %s has %s left",
		d.format(need), whose, d.key, d.format(most), d.format(left))
}
