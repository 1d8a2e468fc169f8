package work

import (
	"cmp"
	"slices"
	"strings"

	"rein/internal/work/contract"
)

// lifecycle maps each status to the statuses that can follow it. Keeping the same status is always allowed.
type lifecycle map[string][]string

var (
	taskLifecycle = lifecycle{
		contract.Todo:       {contract.InProgress, contract.Blocked},
		contract.InProgress: {contract.Todo, contract.Done, contract.Blocked},
		contract.Blocked:    {contract.Todo, contract.InProgress},
	}
	stateLifecycle = lifecycle{
		contract.Ready:      {contract.Planned},
		contract.Planned:    {contract.InProgress},
		contract.InProgress: {contract.InReview, contract.Planned},
		contract.InReview:   {contract.Complete, contract.InProgress},
		contract.Complete:   {contract.Ready},
	}
)

func (l lifecycle) check(name, from, to string) error {
	if from == to || slices.Contains(l[from], to) {
		return nil
	}
	return Refuse("INVALID_STATUS", "%s is %s, and cannot become %s; it can become: %s", name, from, to,
		cmp.Or(strings.Join(l[from], ", "), "nothing else"))
}
