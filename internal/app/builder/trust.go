package builder

import (
	"slices"

	"rein/internal/settings/trust"
)

// trustEdit allows what a person has just written in a flow. A kind of request that was waiting
// before still waits, so that moving a node of a stranger's flow trusts none of it.
func (svc *Service) trustEdit(path string, before []trust.Request) error {
	if svc.Runs.RefuseAgents() != nil {
		return nil //nolint:nilerr // An agent may write a flow, which then waits for a person.
	}
	waiting := trust.Waiting(before)
	return svc.Runs.Grant(slices.DeleteFunc(svc.Runs.RequestsOf(path), func(r trust.Request) bool {
		return slices.ContainsFunc(waiting, func(old trust.Request) bool { return old.What == r.What })
	}))
}

// writeTrusted is writeFlow for files of rein's own. A model's design, or a copy of a project's flow, is none.
func (svc *Service) writeTrusted(name string, files map[string]string) (*Created, error) {
	created, err := svc.writeFlow(name, files)
	if err != nil {
		return nil, err
	}
	return created, svc.trustEdit(created.Dir, nil)
}
