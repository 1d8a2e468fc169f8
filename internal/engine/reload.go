package engine

import (
	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

// adopt switches to an edited flow. A step keeps its state if its id and definition are unchanged and no step upstream
// of it changed.
func (r *Run) adopt(edited *flow.Flow) {
	r.flow = edited
	r.root.status = protocol.Running
	for _, u := range r.rebind(r.root.child) {
		if r.units[u.path] == u {
			r.putBack(u)
		}
	}
}

// rebind moves a scope to the adopted flow, and returns the units whose steps changed.
func (r *Run) rebind(s *scope) (changed []*unit) {
	had, was := s.units, s.Graph
	changed = r.dropOrphanedObjections(s)
	r.bind(s)
	s.units = nil
	for i, step := range s.flow.Steps {
		old, existed := was.Index(step.ID)
		if !existed {
			s.units = append(s.units, r.newUnit(s, i))
			changed = append(changed, s.units[i])
			continue
		}
		u := had[old]
		s.units = append(s.units, u)
		changed = append(changed, r.rebindUnit(u, i)...)
	}
	for _, u := range had {
		if !s.has(u) {
			r.reset(u)
			delete(r.units, u.path)
		}
	}
	for _, w := range r.reworks {
		if w.scope == s {
			w.renumber(had)
		}
	}
	return changed
}

// dropOrphanedObjections withdraws the send-backs whose sender or target the adopted
// flow lacks, and returns their senders, which must be asked again.
func (r *Run) dropOrphanedObjections(s *scope) (senders []*unit) {
	next := &scope{key: s.key}
	r.bind(next)
	for _, w := range r.reworks {
		for _, o := range w.objections {
			if w.scope == s && (!next.has(o.by) || !next.has(s.units[o.target])) {
				senders = append(senders, o.by)
			}
		}
	}
	for _, u := range senders {
		r.withdrawObjections(u)
		u.status, u.wait = protocol.Failed, nil
	}
	return senders
}

func (s *scope) has(u *unit) bool {
	_, found := s.Index(u.step.ID)
	return found
}

// renumber updates a send-back's step indexes for an edited flow.
func (w *rework) renumber(had []*unit) {
	w.affected = make([]bool, len(w.scope.units))
	for i := range w.objections {
		o := &w.objections[i]
		o.target = had[o.target].index
		w.affect(w.scope.withDescendants(o.target))
	}
}

func (r *Run) rebindUnit(u *unit, index int) (changed []*unit) {
	step := u.scope.flow.Steps[index]
	same := u.step.Same(step)
	u.step, u.index = step, index
	if !same {
		return []*unit{u}
	}
	for _, item := range u.items {
		changed = append(changed, r.rebindUnit(item, index)...)
	}
	if u.child != nil {
		changed = append(changed, r.rebind(u.child)...)
	}
	return changed
}
