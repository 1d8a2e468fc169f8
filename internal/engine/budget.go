package engine

import (
	"fmt"
	"slices"
	"time"

	"rein/internal/meter"
)

// ledger tracks the run's spending. The engine never grants an allowance that would take a budget's spent plus held
// over its limit.
type ledger struct {
	maxCost meter.Money
	budgets map[string]*budget // by the path of the unit that has the limit
	asks    []*Ask             // requests that wait for other launches to settle
	payers  int                // paid steps in flight
	bill    []Billed
}

type budget struct {
	spent, held meter.Amount
}

// holder is one unit's state in the ledger.
type holder struct {
	held     meter.Amount
	granted  map[int]meter.Amount // by Ask.ID, in the launch in flight
	deniedBy *unit                // the unit whose limit denied its last request
	deniedIn string               // the key of that limit
	denial   *Failure             // set while it waits for the run to stop at its cap
}

// Billed is a charge, with when it was made and for what.
type Billed struct {
	meter.Charge
	At   time.Time
	Path string
}

// limitOf returns the caps that u sets on itself and all beneath it.
func (r *Run) limitOf(u *unit) (limit meter.Amount) {
	switch {
	case u == r.root:
		limit = r.flow.Limits
		limit.USD = r.maxCost
	case u.child != nil:
		limit = u.child.flow.Limits
	case u.step.Agent != nil && !u.listsItems():
		limit.USD = u.step.Agent.MaxCost
	}
	return limit
}

func (r *Run) budgetOf(u *unit) *budget {
	b := r.budgets[u.path]
	if b == nil {
		b = &budget{}
		r.budgets[u.path] = b
	}
	return b
}

// book adds held and spent to u's own budget and to every budget above it.
func (r *Run) book(u *unit, held, spent meter.Amount) {
	u.held = u.held.Plus(held)
	u.noteCost(spent, meter.Amount{})
	for a := range u.ancestry() {
		b := r.budgetOf(a)
		b.held, b.spent = b.held.Plus(held), b.spent.Plus(spent)
	}
}

func (r *Run) ask(a *Ask) error {
	u, err := r.inFlight(a.Path)
	if err != nil {
		return err
	}
	if !a.Withdrawn {
		r.asks = append(r.asks, a)
		u.noteCost(meter.Amount{}, a.Need)
		return nil
	}
	r.asks = slices.DeleteFunc(r.asks, func(open *Ask) bool { return open.Path == a.Path && open.ID == a.ID })
	r.charge(u, u.granted[a.ID], meter.Charge{})
	delete(u.granted, a.ID)
	return nil
}

func (r *Run) settle(s *Settle) error {
	u, err := r.inFlight(s.Path)
	if err != nil {
		return err
	}
	r.charge(u, s.Held, s.Spent)
	return nil
}

func (r *Run) charge(u *unit, held meter.Amount, c meter.Charge) {
	r.book(u, meter.Amount{}.Minus(held), c.Amount())
	if c.Amount() != (meter.Amount{}) {
		u.pass.Charges = append(u.pass.Charges, c)
		r.bill = append(r.bill, Billed{Charge: c, At: r.now, Path: u.path})
	}
}

// forfeit charges a lost launch its whole allowance, since it may have spent that.
func (r *Run) forfeit(u *unit) {
	guess := meter.Charge{USD: u.held.USD, Usage: meter.Usage{Input: u.held.Tokens}, Calls: u.held.Calls}
	guess.Estimated = guess.USD > 0 || guess.Usage.Input > 0
	r.charge(u, u.held, guess)
}

// closeAccount releases a finished launch's allowance, and drops its pending requests.
func (r *Run) closeAccount(u *unit) {
	if u.held != (meter.Amount{}) {
		r.charge(u, u.held, meter.Charge{})
	}
	u.granted = nil
	r.asks = slices.DeleteFunc(r.asks, func(a *Ask) bool { return a.Path == u.path })
}

// fund grants or denies every pending request that can be decided now.
func (r *Run) fund() {
	r.asks = slices.DeleteFunc(r.asks, func(a *Ask) bool {
		grant, answered := r.answer(a)
		if answered {
			r.commands = append(r.commands, Command{Allowance: &grant})
		}
		return answered
	})
}

// answer decides a request against every budget above its unit. It denies one that would not fit even if all allowances
// were returned, and leaves unanswered one that would fit only then.
func (r *Run) answer(a *Ask) (grant Allowance, answered bool) {
	u := r.units[a.Path]
	grant = Allowance{Path: a.Path, ID: a.ID, Amount: a.Want}
	answered = true
	for owner := range u.ancestry() {
		limit, b := r.limitOf(owner), r.budgetOf(owner)
		for _, d := range dimensions {
			most, need := *d.of(&limit), *d.of(&a.Need)
			left := most - *d.of(&b.spent)
			free := left - *d.of(&b.held)
			switch {
			case most == 0:
			case need > 0 && need > left:
				u.deniedBy, u.deniedIn = owner, d.key
				return Allowance{Path: a.Path, ID: a.ID, Denied: d.refusal(owner, most, max(left, 0), need)}, true
			case need > 0 && need > free:
				answered = false
			default:
				// Allow at most half of an even share, so that other steps can start and a crash cannot forfeit the
				// whole budget.
				fixed := *d.of(&a.Fixed)
				share := fixed + (free-fixed)/int64(2*max(r.payers, 1))
				*d.of(&grant.Amount) = max(need, min(*d.of(&grant.Amount), share))
			}
		}
	}
	if answered {
		r.book(u, grant.Amount, meter.Amount{})
		if u.granted == nil {
			u.granted = map[int]meter.Amount{}
		}
		u.granted[a.ID] = grant.Amount
	}
	return grant, answered
}

// dimension is one resource that a cap can limit.
type dimension struct {
	key    string
	of     func(*meter.Amount) *int64
	format func(int64) string
}

var dimensions = []dimension{
	{"max_cost", func(a *meter.Amount) *int64 { return (*int64)(&a.USD) }, func(n int64) string { return meter.Money(n).String() }},
	{"max_tokens", func(a *meter.Amount) *int64 { return &a.Tokens }, func(n int64) string { return fmt.Sprint(n, " tokens") }},
	{"max_calls", func(a *meter.Amount) *int64 { return &a.Calls }, func(n int64) string { return fmt.Sprint(n) }},
}

func (d dimension) refusal(owner *unit, most, left, need int64) string {
	whose := "the run's"
	if owner.path != "" {
		whose = "step " + owner.path + "'s"
	}
	if d.key == "max_calls" {
		return fmt.Sprintf("%s max_calls of %d is used up", whose, most)
	}
	return fmt.Sprintf("the next call may need %s, and %s %s of %s has %s left",
		d.format(need), whose, d.key, d.format(most), d.format(left))
}

// ReachedCap reports whether the run has stopped at its max_cost, and not at another of its limits.
func (r *Run) ReachedCap() bool {
	why := r.Why()
	if why == nil || why.Cause != CauseBudget {
		return false
	}
	u := r.units[why.Path]
	return u != nil && u.deniedBy == r.root && u.deniedIn == "max_cost"
}
