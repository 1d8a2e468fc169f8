package gate

import (
	"context"
	"errors"

	"rein/internal/flow"
	"rein/internal/step/risk"
)

func command(ctx context.Context, g flow.Gate, s *Subject) (passing, error) {
	if g.Command == nil {
		return passing{}, errors.New("the gate needs a command")
	}
	cold, err := s.isCold(g.Cold)
	if err != nil {
		return passing{}, err
	}
	why := ""
	if cold {
		g.Command, why = &g.Cold.Command, "no file named is hot, so the cold command ran: "
	}
	run, err := s.run(ctx, g, s.Dir, nil)
	if err != nil {
		return passing{}, err
	}
	if run.code != g.Expect && g.Command.IsRein() && run.tail() != "" {
		return passing{}, failf("%s", run.tail())
	}
	if run.code != g.Expect {
		return passing{}, failf("%s%s, and should exit %d%s", why, run, g.Expect, run.shown())
	}
	return passing{note: why + run.String(), said: run.lastLine()}, nil
}

// isCold reports whether the work is known to stay clear of risky files.
func (s *Subject) isCold(cold *flow.Cold) (bool, error) {
	if cold == nil || s.Ranking == nil {
		return false, nil
	}
	text, err := s.text()
	if err != nil || len(risk.Named(text)) == 0 {
		return false, err
	}
	ranking := s.Ranking()
	return ranking != nil && len(ranking.Hot(text, cold.Threshold)) == 0, nil
}
