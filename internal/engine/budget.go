package engine

import (
	"slices"
	"time"

	"rein/internal/engine/budget"
	"rein/internal/engine/protocol"
	"rein/internal/meter"
)

// ledger tracks the run's spending. The engine never grants an allowance that would take a budget's spent plus held
// over its limit.
type ledger struct {
	maxCost meter.Money
	budgets map[string]*budget.Use // by the path of the unit that has the limit
	asks    []*protocol.Ask        // requests that wait for other launches to settle
	payers  int                    // paid steps in flight
	bill    []Billed
}

// holder is one unit's state in the ledger.
type holder struct {
	held     meter.Amount
	granted  map[int]meter.Amount // by Ask.ID, in the launch in flight
	deniedBy *budget.Denial       // of its last request
	denial   *protocol.Failure    // set while it waits for the run to stop at its cap
}

// Billed is a charge, with when it was made and for what.
type Billed struct {
	meter.Charge
	At       time.Time
	Path     string
	Uncapped bool // a person spent it in a takeover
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

// budgetsAbove lists the budgets that u spends from, its own first.
func (r *Run) budgetsAbove(u *unit) (budgets []budget.Budget) {
	for owner := range u.ancestry() {
		budgets = append(budgets, budget.Budget{Owner: owner.path, Limit: r.limitOf(owner), Use: *r.useOf(owner)})
	}
	return budgets
}

func (r *Run) useOf(u *unit) *budget.Use {
	b := r.budgets[u.path]
	if b == nil {
		b = &budget.Use{}
		r.budgets[u.path] = b
	}
	return b
}

// book adds held and spent to u's own budget and to every budget above it.
func (r *Run) book(u *unit, held, spent meter.Amount) {
	u.held = u.held.Plus(held)
	u.noteCost(spent, meter.Amount{})
	for a := range u.ancestry() {
		b := r.useOf(a)
		b.Held, b.Spent = b.Held.Plus(held), b.Spent.Plus(spent)
	}
}

func (r *Run) ask(a *protocol.Ask) error {
	u, err := r.inFlight(a.Path)
	if err != nil {
		return err
	}
	if !a.Withdrawn {
		r.asks = append(r.asks, a)
		u.noteCost(meter.Amount{}, a.Need)
		return nil
	}
	r.asks = slices.DeleteFunc(r.asks, func(open *protocol.Ask) bool { return open.Path == a.Path && open.ID == a.ID })
	r.charge(u, u.granted[a.ID], meter.Charge{})
	delete(u.granted, a.ID)
	return nil
}

func (r *Run) settle(s *protocol.Settle) error {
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
	r.asks = slices.DeleteFunc(r.asks, func(a *protocol.Ask) bool { return a.Path == u.path })
}

// fund grants or denies every pending request that can be decided now.
func (r *Run) fund() {
	r.asks = slices.DeleteFunc(r.asks, func(a *protocol.Ask) bool {
		grant, answered := r.answer(a)
		if answered {
			r.commands = append(r.commands, protocol.Command{Allowance: &grant})
		}
		return answered
	})
}

// answer decides a request, unless it must wait for other launches to settle.
func (r *Run) answer(a *protocol.Ask) (grant protocol.Allowance, answered bool) {
	u := r.units[a.Path]
	amount, denial, answered := budget.Decide(budget.Request{Need: a.Need, Want: a.Want, Fixed: a.Fixed}, r.budgetsAbove(u), r.payers)
	if denial != nil {
		u.deniedBy = denial
		return protocol.Allowance{Path: a.Path, ID: a.ID, Denied: denial.Reason}, true
	}
	if answered {
		r.book(u, amount, meter.Amount{})
		if u.granted == nil {
			u.granted = map[int]meter.Amount{}
		}
		u.granted[a.ID] = amount
	}
	return protocol.Allowance{Path: a.Path, ID: a.ID, Amount: amount}, answered
}

// deniedByRun reports whether it was one of the run's own limits that denied the unit's last request.
func (h *holder) deniedByRun() bool { return h.deniedBy != nil && h.deniedBy.Owner == "" }

// ReachedCap reports whether the run has stopped at its max_cost, and not at another of its limits.
func (r *Run) ReachedCap() bool {
	why := r.Why()
	if why == nil || why.Cause != protocol.CauseBudget {
		return false
	}
	u := r.units[why.Path]
	return u != nil && u.deniedByRun() && u.deniedBy.Key == budget.MaxCost
}
