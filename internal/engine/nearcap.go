package engine

import (
	"slices"

	"rein/internal/engine/budget"
	"rein/internal/engine/protocol"
	"rein/internal/meter"
)

// Half an item is worth little, so what is left of a cap goes to the items that have begun.

// itemCosts is what a step's items have shown of their cost.
type itemCosts struct {
	inHand  []*unit      // have been open since the list was last pruned
	dearest meter.Amount // the most that one item has spent
	largest meter.Amount // the most that one request has needed
}

// noteCost tells each list above u what u has spent, or needs for a request.
func (u *unit) noteCost(spent, need meter.Amount) {
	for a := range u.ancestry() {
		if a.item == nil {
			continue
		}
		a.spent = a.spent.Plus(spent)
		a.parent.dearest, a.parent.largest = budget.Max(a.parent.dearest, a.spent), budget.Max(a.parent.largest, need)
	}
}

// mayOpen reports whether every cap above a list would cover its open items and one more, if each came to as much as
// the dearest so far. With none open the next is always tried, so a wrong guess costs only time.
func (r *Run) mayOpen(list *unit) bool {
	if r.rules < protocol.RulesOfJobs || list.open == 0 {
		return true
	}
	if slices.ContainsFunc(r.stillDenied(), func(u *unit) bool { return u.within(list) }) {
		return false
	}
	if list.dearest == (meter.Amount{}) {
		return true
	}
	// A request reserves its worst case, so the last of them needs more than it will cost.
	need := list.dearest.Plus(list.largest)
	list.inHand = slices.DeleteFunc(list.inHand, func(item *unit) bool { return item.settled() || item.unmerged })
	for _, item := range list.inHand {
		need = need.Plus(list.dearest.Minus(item.spent))
	}
	return !slices.ContainsFunc(r.budgetsAbove(list), func(b budget.Budget) bool { return !b.Covers(need) })
}

// reachCap sets aside a unit that the run's own cap cannot fund. It stays ready for a resume. The run stops once the
// items that have begun can get no further, since their requests may be smaller, or they may need none.
func (r *Run) reachCap(u *unit, why *protocol.Failure) {
	r.enqueue(u, u.phase)
	if r.rules < protocol.RulesOfJobs {
		r.haltAt(r.root, at(u, why))
		return
	}
	u.denial = at(u, why)
	r.denied = append(r.denied, u)
}

// stillDenied lists the units that were set aside, less those that have been stopped or put back since.
func (r *Run) stillDenied() []*unit {
	r.denied = slices.DeleteFunc(r.denied, func(u *unit) bool { return u.denial == nil })
	return r.denied
}

// heldByCap reports whether u must not be launched because the cap has been reached.
func (r *Run) heldByCap(u *unit) bool {
	return u.denial != nil || len(r.stillDenied()) > 0 && !u.inBegunItem()
}

func (u *unit) inBegunItem() bool {
	for a := range u.ancestry() {
		if a.item != nil && a.begun {
			return true
		}
	}
	return false
}

// stopAtCap halts a run that has reached its cap and has nothing in flight, unless an item will go on by itself.
func (r *Run) stopAtCap() bool {
	denied := r.stillDenied()
	if len(denied) == 0 || slices.ContainsFunc(r.waiters(), func(u *unit) bool {
		_, ends := r.endsByItself(u)
		return ends && u.inBegunItem()
	}) {
		return false
	}
	r.haltAt(r.root, denied[0].denial)
	return true
}
