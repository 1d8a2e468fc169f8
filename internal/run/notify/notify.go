// Package notify tells the command and the webhook of a user's settings that a run has parked or ended.
package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/provider"
	"rein/internal/run/record"
	"rein/internal/settings"
	"rein/internal/step/detail"
	"rein/internal/sys/proc"
)

const (
	timeout       = 30 * time.Second
	longestResult = 4000 // in a notification
)

// notification is what the settings' notify is told.
type notification struct {
	Text string `json:"text"` // one line, under the name that chat webhooks read
	record.About
	Status  engine.RunStatus    `json:"status"`
	Cause   *protocol.Cause     `json:"cause"`
	Message string              `json:"message,omitempty"`
	Result  string              `json:"result,omitempty"` // its beginning
	Jobs    engine.Jobs         `json:"jobs,omitzero"`
	Spend   record.Spend        `json:"spend"`
	Waiting []question          `json:"waiting"`
	Next    []record.Suggestion `json:"next"`

	PullRequests []detail.PullRequest `json:"pull_requests,omitempty"`
}

type question struct {
	Step     string `json:"step"`
	Question string `json:"question"`
}

func notificationOf(r *record.Report) notification {
	n := notification{About: r.About, Status: r.Status, Cause: r.Cause, Message: r.Message, Spend: r.Spend, Waiting: []question{}, Next: r.Next}
	n.Text = fmt.Sprintf("rein run %s: %s, %s", r.ID, strings.ReplaceAll(string(r.Status), "_", " "), r.Spend.Cost())
	if r.Cause != nil {
		n.Text += fmt.Sprintf(" (%s)", *r.Cause)
	}
	if n.Jobs = r.Jobs; r.Jobs.Shortfall() != "" {
		n.Text += "; " + r.Jobs.Shortfall()
	}
	n.PullRequests = r.PullRequests
	for _, pull := range r.PullRequests {
		n.Text += " " + pull.URL
	}
	if r.Result != nil {
		n.Result, _ = r.Result.Head(longestResult) // the rest is worth sending without it
	}
	for _, w := range r.Waiting {
		n.Waiting = append(n.Waiting, question{w.Step, w.Question})
	}
	return n
}

// Send tells them of a report. The command runs in dir, with env and the run's own variables.
func Send(ctx context.Context, config *settings.Settings, r *record.Report, dir string, env []string) error {
	to := config.Notify
	if len(to.Command) == 0 && to.Webhook == "" {
		return nil
	}
	n := notificationOf(r)
	body, err := json.Marshal(n)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := errors.Join(n.tellCommand(ctx, config, body, dir, env), postJSON(ctx, config.Client(), to.Webhook, body)); err != nil {
		return fmt.Errorf("notify: %w", err)
	}
	return nil
}

func (n notification) tellCommand(ctx context.Context, config *settings.Settings, body []byte, dir string, env []string) error {
	argv := config.Notify.Command
	if len(argv) == 0 {
		return nil
	}
	if err := config.Consent.Intact("notify", ""); err != nil {
		return err
	}
	said := proc.NewTail(1000)
	env = slices.Concat(env, []string{
		"REIN_RUN_ID=" + n.ID, "REIN_FLOW=" + n.Flow, "REIN_STATUS=" + string(n.Status), "REIN_TEXT=" + n.Text,
	})
	code, err := proc.Run(ctx, proc.Command{
		Argv: argv, Dir: dir, Env: env, Stdin: bytes.NewReader(append(body, '\n')), Stdout: said, Stderr: said, Mark: n.ID + "/notify",
	})
	if err == nil && code != 0 {
		err = fmt.Errorf("the command exited with %d: %s", code, strings.TrimSpace(said.String()))
	}
	return err
}

// keepingPost follows only a redirect that keeps the POST. After any other, the notice would be
// lost in an empty GET that seems to succeed.
func keepingPost(next *http.Request, earlier []*http.Request) error {
	const mostRedirects = 10
	if next.Method != http.MethodPost || len(earlier) >= mostRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

func postJSON(ctx context.Context, client *http.Client, address string, body []byte) error {
	if address == "" {
		return nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("the webhook is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	client.CheckRedirect = keepingPost
	response, err := client.Do(request)
	if err != nil {
		// A webhook's path is usually its secret, so only the host is named.
		return fmt.Errorf("the webhook at %s: %w", request.URL.Host, provider.WithoutAddress(err))
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the webhook at %s answered %s", request.URL.Host, response.Status)
	}
	return nil
}
