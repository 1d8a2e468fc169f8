package gate

import (
	"context"
	"errors"

	"rein/internal/flow"
	"rein/internal/suite/evidence"
)

func tests(ctx context.Context, g flow.Gate, s *Subject) (passing, error) {
	summary, err := s.Tests(ctx, g)
	if refusal, refused := errors.AsType[*evidence.Refusal](err); refused {
		return passing{}, failure(refusal.Reason)
	}
	if err != nil {
		return passing{}, err
	}
	return passing{note: "the claim " + g.Claim + " holds", said: summary.Headline()}, nil
}
