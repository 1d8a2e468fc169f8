package delivery

import (
	"cmp"

	"rein/internal/engine/protocol"
)

// Request asks for a run's work to become a pull request.
type Request struct {
	Base   string // the branch that it is for; by default the one that the run began on, or the forge's default
	Follow bool
	Rounds int    // of revision that following may ask for; zero is DefaultRounds
	Remote string // as in protocol.Delivery; the run fills it in
}

// DefaultRounds bounds following, unless a person says otherwise.
const DefaultRounds = 3

// Delivery is the request as the engine takes it. A nil one asks for nothing.
func (p *Request) Delivery() *protocol.Delivery {
	if p == nil {
		return nil
	}
	return &protocol.Delivery{Base: p.Base, Remote: p.Remote, Follow: p.Follow, Rounds: cmp.Or(p.Rounds, DefaultRounds)}
}
