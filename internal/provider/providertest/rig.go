// Package providertest is the one conformance suite of the providers, and the
// rig that their own tests use.
package providertest

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"rein/internal/flow"
	"rein/internal/meter/metertest"
	"rein/internal/provider"
	"rein/internal/provider/agent"
	"rein/internal/provider/modeltest"
	"rein/internal/sys/sandbox"
	"rein/internal/testkit"
)

// Model is the model that a Rig asks for at first.
const Model = "claude-sonnet-5-5"

// NoModel is the model of a request that leaves the choice to the provider.
const NoModel = "no model"

// Rig is a provider with all that it needs to be asked.
type Rig struct {
	Provider provider.Provider
	Server   *modeltest.Server // nil if the provider calls none
	Account  *metertest.Account
	Env      agent.Env // also the provider's settings
	Dir      string
	Home     string // stands for rein's state, and holds the provider's folder
	Model    string
	// LongestPrompt is how many bytes the program takes, if it has a limit of its own.
	LongestPrompt int

	t    *testing.T
	turn atomic.Int32
}

// NewRig builds a provider that sees only env.
func NewRig(t *testing.T, build func(provider.Config) provider.Provider, options flow.Provider, server *modeltest.Server, env []string) *Rig {
	r := &Rig{Server: server, Account: metertest.New(t), Env: env, Dir: testkit.Folder(t, nil), Home: testkit.Folder(t, nil), Model: Model, t: t}
	r.Provider = build(provider.Config{
		Provider: options, StateDir: r.Home + "/provider", StartDir: r.Dir,
		Lookup: func(name string) (string, string) { return r.Env.Get(name), "the environment" },
	})
	return r
}

// Outcome is all that came of one attempt.
type Outcome struct {
	provider.Reply

	Answer, Progress string
	Err              error
}

// Ask fills in what the request leaves out, and makes one attempt.
func (r *Rig) Ask(request provider.Request) Outcome { return r.AskIn(r.t.Context(), request) }

// AskIn is Ask with a context of the caller's.
func (r *Rig) AskIn(ctx context.Context, request provider.Request) Outcome {
	var answer, progress strings.Builder
	request.Prompt, request.Model = cmp.Or(request.Prompt, "Do the task."), cmp.Or(request.Model, r.Model)
	if request.Model == NoModel {
		request.Model = ""
	}
	request.Dir, request.Env, request.Meter = cmp.Or(request.Dir, r.Dir), r.Env, r.Account.Meter()
	if p := &request.Permissions; len(p.Sealed)+len(p.Allow) > 0 {
		p.Sandbox = sandbox.Guarding(r.Env, r.Home, p.Allow).Granting(request.Dir)
		p.Sandbox.Readable = p.Readable
	}
	if request.Answer == nil {
		request.Answer = &answer
	}
	if request.Progress == nil {
		request.Progress = func(text string) { progress.WriteString(text) }
	}
	if turn := int(r.turn.Add(1)) - 1; request.Rehearsal.Path == "" {
		request.Rehearsal = provider.Rehearsal{Path: "step", Turn: turn}
	}
	reply, err := r.Provider.Ask(ctx, &request)
	if r.Server != nil && len(reply.UnknownEvents) > 0 {
		r.t.Errorf("the program printed events that its driver does not know: %q", reply.UnknownEvents)
	}
	return Outcome{reply, answer.String(), progress.String(), err}
}

// Succeed is Ask for an attempt that has to work.
func (r *Rig) Succeed(request provider.Request) Outcome {
	r.t.Helper()
	outcome := r.Ask(request)
	if outcome.Err != nil {
		r.t.Fatalf("the attempt failed: %v\n%s", outcome.Err, outcome.Progress)
	}
	return outcome
}

// Fail is Ask for an attempt that has to end in the fault, with no answer, and
// with an error that says the given things.
func (r *Rig) Fail(request provider.Request, fault provider.Fault, says ...string) provider.Error {
	r.t.Helper()
	outcome := r.Ask(request)
	failure, ok := errors.AsType[*provider.Error](outcome.Err)
	if !ok || failure.Fault != fault || outcome.Answer != "" {
		r.t.Fatalf("got the answer %q and %#v, want the fault %q", outcome.Answer, outcome.Err, fault)
	}
	for _, words := range says {
		if !strings.Contains(failure.Message, words) {
			r.t.Errorf("%q does not say %q", failure.Message, words)
		}
	}
	return *failure
}

// Last is the server's latest request.
func (r *Rig) Last() modeltest.Request {
	r.t.Helper()
	requests := r.Server.Requests()
	if len(requests) == 0 {
		r.t.Fatal("the server got no request")
	}
	return requests[len(requests)-1]
}

// CheckBill compares what was charged with the server's own bill.
func (r *Rig) CheckBill() {
	r.t.Helper()
	if bill, spent := r.Server.Bill(), r.Account.Spent(); spent.USD != bill.USD || spent.Usage != bill.Usage || spent.Estimated || spent.Unpriced {
		r.t.Errorf("charged %+v, but the bill is %+v", spent, bill)
	}
}

// CheckFiles compares which files exist under dir with want.
func CheckFiles(t *testing.T, dir string, want map[string]bool) {
	t.Helper()
	for name, exists := range want {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != exists {
			t.Errorf("%s exists: %v, want %v", filepath.Join(dir, name), err == nil, exists)
		}
	}
}

// Replay runs check on each sample stream of a name, with a rig whose program is a script that runs
// the shell commands in first, and then prints the stream, which is $CAPTURE. It has no key, so it is watched.
func Replay(t *testing.T, build func(provider.Config) provider.Provider, name, first string, check func(*testing.T, *Rig)) {
	script := `[ "$1" != --version ] || { echo 99.0.0; exit; }` + "\n" + first + "\n" + `cat "$CAPTURE"`
	for _, capture := range testkit.Samples(t, "agent-clis", name+".jsonl") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			t.Log(capture)
			env := []string{"PATH=/usr/bin:/bin", "HOME=" + t.TempDir(), "CAPTURE=" + capture}
			check(t, NewRig(t, build, flow.Provider{Command: []string{"sh", "-c", script, "sh"}}, nil, env))
		})
	}
}
