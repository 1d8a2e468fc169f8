package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/gateway"
)

// Invocation is one start of an agent program. Its driver completes Argv and Env,
// and then calls Run.
type Invocation struct {
	Request *provider.Request
	Config  provider.Config
	Reply   *provider.Reply
	Name    string
	Access  Access
	// Settings is Config with the step's own variables over it, as Access was chosen from.
	Settings provider.Config

	Argv   []string
	Env    Env
	Model  string
	Prompt string
	From   *Conversation // nil starts afresh

	Private string           // a folder for what is long or secret, removed afterwards
	Gateway *gateway.Gateway // nil when the program is watched

	// These are for the Stream, while Run runs.
	Process *Process
	Watch   *Watch // nil behind a gateway
	Lines   *Lines
	Reached *Conversation // nil until Begin

	// Answered says that the vendor has begun to answer.
	Answered func()

	floor    int64                    // the least output limit, once a reply has been cut off
	running  *atomic.Pointer[Process] // for the gateway's goroutines
	plan     Plan
	size     int64 // Plan.Tokens, with the prompt and the conversation so far
	unfollow func()
	stop     context.CancelCauseFunc
	bypass   bypass
}

// Option adds a flag, if it has a value.
func (l *Invocation) Option(flag, value string) {
	if value != "" {
		l.Argv = append(l.Argv, flag, value)
	}
}

// WriteFile puts a file in the private folder, and returns its path.
func (l *Invocation) WriteFile(name string, content []byte) (string, error) {
	path := filepath.Join(l.Private, name)
	return path, l.Unprepared(os.WriteFile(path, content, 0o600))
}

// Unprepared makes an error, if there is one, fit for Provider.Ask to return.
func (l *Invocation) Unprepared(err error) error {
	if err == nil {
		return nil
	}
	return provider.Errorf(provider.Fatal, "preparing to start %s: %v", l.Name, err)
}

// NoResult is the failure of a program that ended without its closing event.
func (l *Invocation) NoResult(exit Exit) *provider.Error {
	return provider.Classify(0, fmt.Sprintf("%s exited with code %d and no result: %s", l.Name, exit.Code, cmp.Or(l.Process.Stderr(), "it gave no reason")))
}

// Describe names a tool call in one short line.
func (l *Invocation) Describe(tool string, input json.RawMessage) string {
	var in struct {
		File                                           string `json:"file_path"`
		Notebook                                       string `json:"notebook_path"`
		FilePath, Command, Pattern, URL, Query, Prompt string
	}
	_ = json.Unmarshal(input, &in)
	subject := l.Lines.Start(cmp.Or(in.File, in.Notebook, in.FilePath, in.Command, in.Pattern, in.URL, in.Query, in.Prompt))
	words := strings.Fields(tool + " " + l.Process.Excerpt(strings.TrimPrefix(subject, l.Request.Dir+"/")))
	return strings.Join(words, " ")
}

// Announce shows a tool call as progress, and returns what Describe makes of it.
func (l *Invocation) Announce(tool string, input json.RawMessage) string {
	call := l.Describe(tool, input)
	l.Request.Tell("> " + call + "\n")
	return call
}

// Deny records a tool call that the program refused.
func (l *Invocation) Deny(call string) {
	if call != "" && !slices.Contains(l.Reply.Denied, call) {
		l.Reply.Denied = append(l.Reply.Denied, call)
		l.Request.Tell("denied: " + call + "\n")
	}
}

// Ignore passes over an event that rein has no use for, and notes it unless it is of a known kind.
func (l *Invocation) Ignore(kind string, known ...string) {
	const most = 20
	if noted := l.Reply.UnknownEvents; kind != "" && len(noted) < most && !slices.Contains(known, kind) && !slices.Contains(noted, kind) {
		l.Reply.UnknownEvents = append(l.Reply.UnknownEvents, kind)
	}
}

// AddCost adds to the program's own figure for the attempt.
func (l *Invocation) AddCost(usd meter.Money) {
	l.Reply.Cost = new(usd + *cmp.Or(l.Reply.Cost, new(meter.Money)))
}
