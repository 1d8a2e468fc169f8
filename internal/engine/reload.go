package engine

import "rein/internal/flow"

// adopt takes an edited flow. A step with the same id and definition keeps its
// state, unless it follows one that does not.
func (r *Run) adopt(edited *flow.Flow) {
	r.flow = edited
	r.root.status = Running
	for _, u := range r.rebind(r.root.child) {
		if r.units[u.path] == u {
			r.putBack(u)
		}
	}
}

// rebind moves a scope to the adopted flow, and returns the units whose steps changed.
func (r *Run) rebind(s *scope) (changed []*unit) {
	had := s.units
	for _, u := range had {
		// Send-backs name steps by position, so the step is asked again.
		if r.withdrawObjections(u) {
			u.status, u.wait = Failed, nil
			changed = append(changed, u)
		}
	}
	was := s.Graph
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
		if _, kept := s.Index(u.step.ID); !kept {
			r.reset(u)
			delete(r.units, u.path)
		}
	}
	return changed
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
