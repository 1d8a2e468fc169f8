package app

import (
	"context"

	"rein/internal/flow"
	"rein/internal/risk"
)

// rank ranks a folder's files by risk.
func (s *setup) rank(ctx context.Context, _ *flow.ContextServer, dir string) (risk.Ranking, error) {
	return risk.FromHistory(ctx, dir)
}
