package engine

import (
	"cmp"
	"fmt"
	"slices"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/meter"
)

// itemList is the state of a step's items.
type itemList struct {
	items  []*unit
	opened int // items before this index have been released
	open   int // have started, and neither ended nor wait to be merged
	merged int // those before this one are settled
	tally  Jobs
	itemCosts
}

// itemState is the state of one item.
type itemState struct {
	spent meter.Amount
	late  bool // its worktree was made after another item had been merged
}

func (r *Run) listItems(u *unit, values []protocol.Ref) {
	// A job's commit would otherwise have whatever the others had half done in the same folder.
	u.isolates = r.jobWorktrees && u.step.KeepGoing && r.workspaceName(u) == "" && r.flow.AgentWritesIn(u.step)
	u.items = make([]*unit, len(values))
	for i, value := range values {
		item := &unit{
			path: fmt.Sprintf("%s[%d]", u.path, i), step: u.step, index: u.index, scope: u.scope, parent: u,
			item: &protocol.Item{Index: i, Count: len(values), Value: value}, status: protocol.Pending, round: u.round,
			tries: u.triesOfItems(),
		}
		u.items[i], r.units[item.path] = item, item
	}
	if u.listsJobs() {
		r.jobLists[u] = true
	}
	r.recountItems(u)
}

func (u *unit) triesOfItems() tries {
	return tries{forced: u.forced, waived: u.waived, rework: u.rework, repair: u.repair}
}

// width is how many of u's items may be open at once.
func (u *unit) width() int {
	fallback := flow.DefaultWorkers
	if u.step.Fanout {
		fallback = flow.DefaultFanoutWorkers
	}
	return cmp.Or(u.step.Workers, u.scope.flow.Workers, fallback)
}

// recountItems recomputes which items may start, after some were reset.
func (r *Run) recountItems(u *unit) {
	u.opened, u.open, u.merged, u.inHand = 0, 0, 0, nil
	for _, item := range u.items {
		if item.released && !item.settled() && !item.unmerged {
			u.open++
			u.inHand = append(u.inHand, item)
		}
	}
	u.retally()
	r.moveItems(u, u.width())
}

func (u *unit) retally() {
	u.tally = Jobs{Total: len(u.items)}
	for _, item := range u.items {
		u.tally.count(item)
	}
}

// moveItems opens items until width are open, and gathers them when all have ended.
// Worktrees that do not land early it merges in input order, when no item is open.
func (r *Run) moveItems(u *unit, width int) {
	for u.merged < len(u.items) && u.items[u.merged].settled() {
		u.merged++
	}
	mergeIsNext := u.merged < len(u.items) && u.items[u.merged].unmerged
	// Items that run in order each start from the work of the one before.
	for ; u.opened < len(u.items) && u.open < width && (width > 1 || !mergeIsNext); u.opened++ {
		item := u.items[u.opened]
		if !item.isUnopened() {
			continue
		}
		if !r.mayOpen(u) {
			break
		}
		item.released, u.inHand = true, append(u.inHand, item)
		u.open++
		r.enqueue(item, protocol.PhaseDo)
	}
	switch {
	case u.merged == len(u.items):
		r.itemsEnded(u)
	case mergeIsNext && u.open == 0:
		item := u.items[u.merged]
		item.unmerged = false
		u.open++
		r.enqueue(item, protocol.PhaseMerge)
	}
}

func (r *Run) awaitMerge(item *unit) {
	if r.landsEarly(item) {
		item.deadline = zeroTime // Its work was done in time.
		r.enqueue(item, protocol.PhaseMerge)
		return
	}
	item.unmerged = true
	r.itemEnded(item)
}

func (r *Run) itemEnded(item *unit) {
	item.parent.open--
	item.parent.tally.count(item)
	r.moveItems(item.parent, item.parent.width())
}

// itemsEnded sends the work back if any item asks for that, and otherwise gathers the items' outputs.
func (r *Run) itemsEnded(u *unit) {
	var objections []objection
	for _, item := range u.items {
		if item.status == protocol.Failed && item.objects(item.failure) {
			objections = append(objections, objection{by: u, at: item, why: item.failure})
		}
	}
	if len(objections) == 0 {
		r.enqueue(u, protocol.PhaseGather)
	}
	for _, o := range objections {
		r.sendBack(o)
	}
}

// openMoreItems starts more items when the open ones are waiting for a person or an event, unless the items must run in
// order.
func (r *Run) openMoreItems() bool {
	for _, u := range r.waiters() {
		if !u.wait.NeedsPerson() && u.wait.For != protocol.CauseEvent || u.halted() {
			continue
		}
		for a := range u.parent.ancestry() {
			hasMore := a.listsItems() && a.width() > 1 && slices.ContainsFunc(a.items[a.opened:], (*unit).isUnopened)
			if hasMore && r.mayOpen(a) {
				r.moveItems(a, a.open+a.width())
				return true
			}
		}
	}
	return false
}

func (u *unit) isUnopened() bool { return !u.released && !u.settled() }
