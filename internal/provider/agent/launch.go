package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/meter/gateway"
	"rein/internal/provider"
)

// Launch is one start of an agent program. Its driver completes Argv and Env,
// and then calls Prepare and Run.
type Launch struct {
	Request *provider.Request
	Config  provider.Config
	Reply   *provider.Reply
	Name    string
	Access  Access

	Argv   []string
	Env    Env
	Model  string
	Prompt string
	From   *Conversation // nil starts afresh

	Private string           // a folder for what is long or secret, removed afterwards
	Gateway *gateway.Gateway // nil when the program is watched

	// Prepare sets these.
	Process *Process
	Watch   *Watch // nil behind a gateway
	Lines   *Lines

	stop context.CancelCauseFunc
}

// Option adds a flag, if it has a value.
func (l *Launch) Option(flag, value string) {
	if value != "" {
		l.Argv = append(l.Argv, flag, value)
	}
}

// WriteFile puts a file in the private folder, and returns its path.
func (l *Launch) WriteFile(name string, content []byte) (string, error) {
	path := filepath.Join(l.Private, name)
	return path, l.Unprepared(os.WriteFile(path, content, 0o600))
}

// Unprepared makes an error, if there is one, fit for Provider.Ask to return.
func (l *Launch) Unprepared(err error) error {
	if err == nil {
		return nil
	}
	return provider.Errorf(provider.Fatal, "preparing to start %s: %v", l.Name, err)
}

// Plan is what Prepare needs to know of a program.
type Plan struct {
	Model  string // that it is expected to call
	Prompt int64  // about how many tokens its first call is
	Fence  Fence
	Read   func(line []byte) // takes each line of its output
}

// Prepare fences the program and, if it is watched, waits until its first call is
// funded. After it succeeds, Lines and Watch must be closed.
func (l *Launch) Prepare(ctx context.Context, plan Plan) (err error) {
	if l.Gateway != nil {
		l.Env = l.Env.direct("127.0.0.1")
	}
	l.Process = NewProcess(ctx, l.Request, l.Argv, l.Env)
	l.Reply.Argv, l.Reply.EnforcedBy = l.Argv, nil
	if l.Process.Confine(l.Request, l.Private, plan.Fence) {
		l.Reply.EnforcedBy = []string{provider.Landlock}
	}
	if l.Gateway != nil {
		l.Process.Heard = l.Gateway.Heard
	} else if l.Watch, err = NewWatch(ctx, l.Request.Meter, plan.Model, plan.Prompt, l.Process.Stop); err != nil {
		return err
	}
	l.Lines = NewLines(plan.Read)
	return nil
}

// Enforced notes that the program's own layer applies, before the system's.
func (l *Launch) Enforced(layer string) {
	l.Reply.EnforcedBy = slices.Insert(l.Reply.EnforcedBy, 0, l.Name+" "+layer)
}

// NoteNoSearch tells a step that asked for the browser what the gateway takes from it.
func (l *Launch) NoteNoSearch() {
	if tools := l.Request.Grant.Tools; l.Gateway != nil && slices.Contains(tools, flow.ToolBrowser) && len(tools) < len(flow.AllTools) {
		l.Request.Tell("web search is off, because its cost cannot be held to the cap; `billing: subscription` has it\n")
	}
}

// Size guesses the tokens of the first call, for a program that adds own to a new conversation.
func (l *Launch) Size(own int64) int64 {
	if l.From != nil {
		own = max(own, l.From.Prompt)
	}
	return own + meter.EstimateTokens(int64(len(l.Prompt)))
}

// Begin notes durably that the launch has this session.
func (l *Launch) Begin(session string, size int64) *Conversation {
	reached := &Conversation{Session: session, Prompt: size, Folder: l.Request.Dir, Unfinished: true, Parent: l.From}
	if l.Request.Checkpoint != nil {
		l.Request.Checkpoint(reached.encode())
	}
	return reached
}

// Exit is how a program ended.
type Exit struct {
	Code    int
	Stopped error // why rein stopped it; an answer that it had given by then still counts
	Refused error // why the gateway stopped it; then no answer counts
}

// Run runs the program to its end, and settles what it left in flight at the gateway.
func (l *Launch) Run(stdin io.Reader) (exit Exit) {
	exit.Code, exit.Stopped = l.Process.Run(stdin, l.Lines)
	l.Lines.Flush()
	if l.Gateway != nil {
		exit.Refused = l.Gateway.Close()
	}
	return exit
}

// NoResult is the failure of a program that ended without its closing event.
func (l *Launch) NoResult(exit Exit) *provider.Error {
	return provider.Classify(0, fmt.Sprintf("%s exited with code %d and no result: %s", l.Name, exit.Code, cmp.Or(l.Process.Stderr(), "it gave no reason")))
}

// Describe names a tool call in one short line.
func (l *Launch) Describe(tool string, input json.RawMessage) string {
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

// Deny records a tool call that the program refused.
func (l *Launch) Deny(call string) {
	if call != "" && !slices.Contains(l.Reply.Denied, call) {
		l.Reply.Denied = append(l.Reply.Denied, call)
		l.Request.Tell("denied: " + call + "\n")
	}
}

// AddCost adds to the program's own figure for the attempt.
func (l *Launch) AddCost(usd meter.Money) {
	l.Reply.Cost = new(usd + *cmp.Or(l.Reply.Cost, new(meter.Money)))
}
