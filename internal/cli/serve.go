package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"strconv"

	"rein/internal/run"

	"github.com/spf13/cobra"

	"rein/internal/server"
	"rein/internal/settings"
)

func (c *CLI) serveCommand() *cobra.Command {
	var port uint16
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Draw, run, watch and approve in the browser",
		Long: "Serve the web page and its JSON API on loopback. The printed address carries the token that every\n" +
			"API route needs; " + settings.TokenVariable + " sets it.",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return c.serve(cmd.Context(), port) },
	}
	cmd.Flags().Uint16Var(&port, "port", 3584, "listen on this `PORT`; 0 takes any free one")
	return cmd
}

func (c *CLI) serve(ctx context.Context, port uint16) error {
	if _, err := c.app.Runs.Journal(); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port))))
	if err != nil {
		return fmt.Errorf("%w; choose another port with --port", err)
	}
	defer listener.Close()
	token := cmp.Or(c.app.Runs.Getenv(settings.TokenVariable), rand.Text())
	address := fmt.Sprintf("http://%s/?token=%s", listener.Addr(), url.QueryEscape(token))
	if err := c.print(map[string]string{"url": address}, func() { c.out.Line("%s", address) }); err != nil {
		return err
	}
	c.log.Line("Open that address. Ctrl-C stops the server; runs that it is driving can then be resumed.")

	runs := run.NewBackground(ctx, c.stoppedInBackground)
	defer runs.Close()
	defer c.scheduleBeside(ctx)()
	return server.New(c.app, token, runs).Serve(ctx, listener)
}

func (c *CLI) stoppedInBackground(id string, outcome *run.Outcome, err error) {
	if err != nil {
		c.log.Error(err)
		return
	}
	c.log.Line("%s: %s, %s", id, outcome.Status, outcome.Spend.Cost())
	for _, warning := range outcome.Warnings {
		c.log.Line("%s: %s", id, warning)
	}
}
