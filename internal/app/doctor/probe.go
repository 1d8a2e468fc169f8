package doctor

import (
	"context"
	"os"

	"rein/internal/provider"
	"rein/internal/settings"
	"rein/internal/step/confine"
	"rein/internal/sys/sandbox"
)

// probe starts a provider's program in an empty folder, with no more than a step would give it.
func (svc *Service) probe(ctx context.Context, config *settings.Settings, prober provider.Prober) (version string, err error) {
	dir, err := os.MkdirTemp("", "rein-doctor-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	given, withheld := (&confine.Guard{Env: config.Env, PassEnv: config.PassEnv}).Variables()
	return prober.Probe(ctx, &provider.Request{
		Dir: dir, Env: confine.ForAgents(given), Withheld: withheld,
		Permissions: provider.Permissions{Scoped: true, ReadOnly: true, Sandbox: sandbox.Guarding(config.Env, svc.Runs.Home, config.Allow)},
	})
}
