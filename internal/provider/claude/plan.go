package claude

import (
	"strings"
	"sync"
	"time"

	"rein/internal/provider"
	"rein/internal/provider/agent"
)

// plan remembers that a subscription is used up, and that its calls are now billed as extra usage. claude tells of
// that only with a reply, so each step would otherwise pay for one.
type plan struct {
	sync.Mutex
	usedUp   bool
	resetsAt time.Time
}

func (p *plan) useUp(resetsAt time.Time) {
	p.Lock()
	defer p.Unlock()
	p.usedUp, p.resetsAt = true, resetsAt
}

// limit is the error of a call that would be billed, or nil.
func (p *plan) limit() error {
	p.Lock()
	defer p.Unlock()
	if !p.usedUp || !p.resetsAt.IsZero() && time.Now().After(p.resetsAt) {
		return nil
	}
	p.usedUp = !p.resetsAt.IsZero() // With no time to go by, only another call can tell that the limit is over.
	return &provider.Error{
		Fault: provider.UsageLimit, ResetsAt: p.resetsAt,
		Message: "claude's plan has reached its usage limit, and further calls are billed as extra usage; " +
			"to allow that within the cap, set the provider's `billing: " + agent.ExtraUsage + "`",
	}
}

// noteBilled takes the news that a login's calls are real money.
func (s *stream) noteBilled(why string) {
	if s.Reply.Billing != agent.API {
		s.Reply.Billing = agent.API
		s.Request.Tell(why + ", so these calls are billed\n")
	}
}

func (s *stream) onExtraUsage(line limitLine) {
	if line.Info.IsUsingOverage || line.Info.OverageInUse {
		s.noteBilled("claude is on its plan's extra usage")
	}
	if line.Info.IsUsingOverage && !strings.EqualFold(s.Config.Billing, agent.ExtraUsage) {
		s.user.plan.useUp(s.resetsAt)
		if !s.asked && !s.call.Begun { // A reply that is being paid for may come to its end.
			s.stopAtLimit()
		}
	}
}

// stopAtLimit is for the time between two calls.
func (s *stream) stopAtLimit() {
	if !s.more {
		return
	}
	if err := s.user.plan.limit(); err != nil {
		s.Process.Stop(err)
	}
}
