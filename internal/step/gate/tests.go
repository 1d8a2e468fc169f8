package gate

import (
	"context"
	"errors"

	"rein/internal/flow"
	"rein/internal/suite/evidence"
)

func tests(ctx context.Context, g flow.Gate, s *Subject) (string, error) {
	summary, err := s.Tests(ctx, g)
	if refusal, refused := errors.AsType[*evidence.Refusal](err); refused {
		return "", failure(refusal.Reason)
	}
	if err != nil {
		return "", err
	}
	return "the claim " + g.Claim + " holds:\n" + summary.Headline(), nil
}
