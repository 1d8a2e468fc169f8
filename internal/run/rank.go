package run

import (
	"cmp"
	"context"
	"fmt"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/provider/mcpclient"
	"rein/internal/step/risk"
	"rein/internal/sys/sandbox"
)

// rank ranks a folder's files by risk. Git history never stands in for a server
// that fails: it would call files safe that the server does not.
func (s *Session) rank(ctx context.Context, server *flow.ContextServer, dir string) (risk.Ranking, error) {
	config := s.prepared.Settings
	if server = cmp.Or(server, s.prepared.Model.Context, config.Context); server == nil {
		return risk.FromHistory(ctx, dir)
	}
	if err := config.Consent.Intact("context", dir); err != nil {
		return nil, err
	}
	var policy *sandbox.Policy
	env := s.runner.Env
	if guard := s.runner.Guard; guard.InTrial() {
		env, _ = guard.Variables()
		policy = guard.ForOwnCommand(ctx, s.runner.Trees, dir)
	}
	policy, env, done, err := policy.ForCode(env)
	if err != nil {
		return nil, err
	}
	defer done()
	text, err := mcpclient.Call{
		Server: provider.Server{Command: server.Command}, Tool: server.Tool, Timeout: server.Timeout,
		Arguments: func(mcpclient.Tool) (map[string]any, error) { return server.Arguments, nil },
		Dir:       dir, Env: env, Sandbox: policy, Mark: s.ID + "/context",
	}.Do(ctx)
	if err != nil {
		return nil, err
	}
	ranking := risk.ParseRanking(text)
	if ranking == nil {
		return nil, fmt.Errorf("the tool %s gave no line with a path and a score, but %q", server.Tool, provider.Excerpt(text))
	}
	return ranking, nil
}
