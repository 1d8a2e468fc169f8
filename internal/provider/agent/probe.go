package agent

import (
	"context"
	"errors"

	"rein/internal/provider"
)

var errProbing = errors.New("rein is only trying the program, and lets it call no model")

// probed is the provider of a program that rein knows only by its command.
type probed struct{ *driven }

// Probe implements provider.Prober.
func (p probed) Probe(ctx context.Context, request *provider.Request) (version string, err error) {
	var reply provider.Reply
	l, err := p.invocation(ctx, request, &reply)
	if err == nil {
		err = p.launch(ctx, l, p.driver.Probe)
	}
	return reply.Version, err
}

// Try runs the program within its fence, with no allowance. Its driver must give it no task.
func (l *Invocation) Try(ctx context.Context, fence Fence, stream Stream) error {
	if l.plan.Fence = fence; l.Gateway != nil {
		l.Gateway.Bar(errProbing)
	}
	if err := l.fence(ctx); err != nil {
		return err
	}
	l.Lines = NewLines(stream.Read)
	defer l.Lines.Close()
	return stream.Verdict(l.execute(stream))
}
