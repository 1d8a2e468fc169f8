package run

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/journal"
	"rein/internal/text/diag"
)

// The names of the hosts, as --engine takes them.
const (
	HostLocal    = "local"
	HostTemporal = "temporal"
)

// Host is where a run's engine lives and its steps are done: this process, or the workers of
// a Temporal server. New chooses the one that takes new runs, and a run stays with its host.
type Host interface {
	// Name is what --engine calls this host.
	Name() string
	// Remote reports whether steps are done on other machines, whose programs and keys
	// cannot be checked from here.
	Remote() bool
	// Check lists the needs that this host cannot meet.
	Check(Needs) diag.List
	// Open makes ready the place where a session's steps will work.
	Open(ctx context.Context, s *Session, worktree bool) error
	// Start is given a new run's first event, before the journal is.
	Start(ctx context.Context, s *Session, start protocol.Event) error
	// Resume sets a stopped run going.
	Resume(ctx context.Context, s *Session, r Resumption) error
	// Drive returns when the run has stopped. A warning is about something that failed
	// afterwards, and does not affect the run.
	Drive(ctx context.Context, s *Session, observe ObserveFunc) (warning, err error)
	// Deliver gives a decision, a signal or a stop to a run, whoever is driving it.
	// With carryOn, a run that had stopped goes on.
	Deliver(ctx context.Context, head journal.Summary, e protocol.Event, carryOn bool) (Delivery, error)
	// Find looks for a run by a name that a person gave. With journal.ErrNoRun, the next host is asked.
	Find(store *journal.Store, run string) (journal.Summary, error)
	// Refresh brings this machine's record of one of the host's runs up to date.
	Refresh(head journal.Summary) error
	// RefreshAll does so for all of them. A warning says that some records are stale, but will do.
	RefreshAll() (warning, err error)
	// Close ends any connection.
	Close()
}

// NewHost makes a host for a service. It must not touch a file or the network.
type NewHost func(*Service) Host

// Needs is what a run would ask of its host.
type Needs struct {
	Flow *Prepared // nil if the flow has not been read yet
	// Committer names what would commit to the user's own checkout, such as "a work item".
	Committer string
	Forge     FromForge
}

// Resumption is a request to resume, worked out as events.
type Resumption struct {
	Asked    Resume
	Event    *protocol.Resume
	Decision *protocol.Event // recorded first, if there is one
	// Delivery, in place of all those, has the run's work delivered as it stands.
	Delivery *protocol.Delivery
}

// ObserveFunc is told of the run after each write to the journal, with the commands that followed.
type ObserveFunc = func(*engine.Run, []protocol.Command)

// chooseHost makes the hosts, and puts first the one that takes new runs.
func (svc *Service) chooseHost() error {
	svc.hosts = []Host{localHost{svc}}
	for _, newHost := range svc.newHosts {
		svc.hosts = append(svc.hosts, newHost(svc))
	}
	var names []string
	for i, host := range svc.hosts {
		if host.Name() == cmp.Or(svc.HostName, HostLocal) {
			svc.hosts[0], svc.hosts[i] = host, svc.hosts[0]
			return nil
		}
		names = append(names, host.Name())
	}
	return fmt.Errorf("there is no engine %q; the engines are %s", svc.HostName, strings.Join(names, " and "))
}

// Host is the one that takes new runs.
func (svc *Service) Host() Host { return svc.hosts[0] }

// hostOf returns the host of a stored run. It is nil if the service was not given that one, and find then refuses the run.
func (svc *Service) hostOf(head journal.Summary) Host {
	for _, host := range svc.hosts {
		if host.Remote() == head.Remote {
			return host
		}
	}
	return nil
}
