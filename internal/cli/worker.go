package cli

import (
	"errors"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"rein/internal/run/temporalhost"
)

func (c *CLI) workerCommand() *cobra.Command {
	var worker temporalhost.Worker
	var verbose bool
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Do the steps of runs that were started with --engine temporal",
		Long: "Do steps for a Temporal server, with this machine's own settings and keys. The server is found as Temporal's\n" +
			"own tools find it: TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE, TEMPORAL_API_KEY, TEMPORAL_TLS_*. The log is JSON lines on\n" +
			"stderr. On SIGTERM the worker takes no new step, and finishes those that it has.",
		Example:           "  rein worker --store git@example.com:team/rein-store.git --steps 8 --listen 127.0.0.1:9464",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if worker.Steps < 1 {
				return errors.New("--steps must be at least 1")
			}
			options := &slog.HandlerOptions{}
			if verbose {
				options.Level = slog.LevelDebug
			}
			worker.Log = slog.New(slog.NewJSONHandler(c.Stderr, options))
			return temporalhost.Work(cmd.Context(), c.app.Runs, worker)
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&worker.Steps, "steps", 4, "do at most `N` steps at once")
	flags.DurationVar(&worker.Drain, "drain", 30*time.Minute, "after SIGTERM, give steps this `DURATION` to finish, and then hand them on")
	flags.StringVar(&worker.Listen, "listen", "", "serve /healthz and /metrics at `HOST:PORT`")
	flags.BoolVar(&verbose, "verbose", false, "log more")
	return cmd
}
