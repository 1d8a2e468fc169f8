package agent

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/gateway"
	"rein/internal/provider/wire"
	"rein/internal/sys/paths"
	"rein/internal/sys/sandbox"
)

// leastWatchedOutput is the lowest output limit that a watched program is given. It cannot be raised without a restart.
const leastWatchedOutput = 2 * meter.OutputFloor

// Layer is a program's own way of holding an agent to its grant. It is empty if there is none.
type Layer string

// Permissions refuse the tools that were not granted. A Sandbox only limits where they act.
const (
	Permissions Layer = "permissions"
	Sandbox     Layer = "sandbox"
)

// Plan is what Run needs to know of a program.
type Plan struct {
	Model  string // that it is expected to call
	Tokens int64  // about how many it adds to the prompt of a new conversation
	Stdin  string
	Fence  Fence
	Layer  Layer

	// OutputLimit names the variable that limits the length of its replies, if it has one.
	OutputLimit string

	Searches  bool   // its browser has web search, unless the gateway is in the way
	Interrupt bool   // it is stopped with SIGINT
	Session   string // if rein chooses it; otherwise the Stream calls Begin

	// A program that prints no usage until its end is watched through its session file. From
	// Begin until Stream.End, SessionFile is asked until it names one, and OnRecord takes its lines.
	SessionFile func() string
	OnRecord    func(line []byte)
}

// Stream makes sense of one run of a program. Its methods are called in this order. It may be a Dialogue too.
type Stream interface {
	// Read takes each line of the program's output.
	Read(line []byte)
	// End returns the program's own count of this run, by model, if it gave one.
	// Whatever that holds beyond the calls which the Watch was told of is charged too.
	End(exit Exit) (totals map[string]meter.Usage)
	// Verdict is nil if the program has answered.
	Verdict(exit Exit) error
	Answer() (io.Reader, error)
}

// Exit is how a program ended.
type Exit struct {
	Code    int
	Stopped error // why rein stopped it; an answer that it had given by then may still count
}

// Run runs the program to its end within its fence and its allowance, and delivers its answer.
func (l *Invocation) Run(ctx context.Context, plan Plan, stream Stream) error {
	l.plan = plan
	if err := l.prepare(ctx); err != nil {
		return err
	}
	l.Lines = NewLines(stream.Read)
	defer l.Lines.Close()
	if plan.Session != "" {
		l.Begin(plan.Session)
	}
	exit := l.execute(stream)
	var refused error // after the gateway has stopped a program, no answer counts
	if l.Gateway != nil {
		refused = l.Gateway.Close()
	}
	if l.unfollow != nil {
		l.unfollow()
	}
	totals := stream.End(exit)
	l.Watch.Close(totals)
	refused = cmp.Or(refused, l.closeBypass(totals))
	if err := cmp.Or(refused, stream.Verdict(exit)); err != nil {
		return l.accounted(err)
	}
	answer, err := stream.Answer()
	if err != nil {
		return provider.Errorf(provider.Fatal, "reading %s's answer: %v", l.Name, err)
	}
	return l.Request.Deliver(answer)
}

func (l *Invocation) execute(stream Stream) (exit Exit) {
	if dialogue, talks := stream.(Dialogue); talks {
		exit.Code, exit.Stopped = l.Process.converse(dialogue, l.Lines)
		return exit
	}
	exit.Code, exit.Stopped = l.Process.Run(strings.NewReader(l.plan.Stdin), l.Lines)
	l.Lines.Flush()
	return exit
}

// StoppedWaiting is why the program was stopped. If that was for silence while it had no tool running, and no
// gateway to tell more, it was waiting for its vendor.
func (l *Invocation) StoppedWaiting(exit Exit, inTool bool) error {
	if failure, ok := errors.AsType[*provider.Error](exit.Stopped); ok && failure.Fault == provider.Silent && l.Watch != nil {
		failure.Outage = !inTool
	}
	return exit.Stopped
}

// accounted adds to a failure what rein saw of the program's requests.
func (l *Invocation) accounted(err error) error {
	failure, known := errors.AsType[*provider.Error](err)
	switch {
	case !known:
	case l.Watch != nil:
		failure.Progressed, failure.Lost = l.Watch.answers > 0, l.Watch.lost
	case failure.Fault == provider.Transient && l.Gateway.HungUp():
		return errors.Join(err, gateway.ErrAskAgain)
	}
	return err
}

// prepare fences the program and, if it is watched, waits until its first call is funded.
func (l *Invocation) prepare(ctx context.Context) error {
	l.size = max(l.plan.Tokens, cmp.Or(l.From, &Conversation{}).Prompt) + meter.EstimateTokens(int64(len(l.Prompt)))
	if l.Gateway == nil {
		if err := l.watch(ctx); err != nil {
			return err
		}
	}
	err := l.fence(ctx)
	if err != nil {
		l.Watch.Close(nil)
	}
	return err
}

// fence makes the program's Process, inside its sandbox.
func (l *Invocation) fence(ctx context.Context) error {
	plan := l.plan
	for _, folder := range plan.Fence.State {
		if err := os.MkdirAll(folder, 0o700); err != nil && !paths.Exists(folder) { // It may be a file.
			return l.Unprepared(err)
		}
	}
	if l.Gateway != nil {
		l.Env = l.Env.direct("127.0.0.1")
	}
	l.Process = NewProcess(ctx, l.Request, l.Argv, l.Env)
	l.Process.Command.Interrupt = plan.Interrupt
	l.running.Store(l.Process)
	l.Reply.Argv, l.Reply.EnforcedBy, l.Reply.ToolsWithheld = l.Argv, nil, plan.Layer == Permissions
	if plan.Layer != "" {
		l.Reply.EnforcedBy = []string{l.Name + " " + string(plan.Layer)}
	}
	plan.Fence.Reads = slices.Concat(plan.Fence.Reads, l.Access.credentials(l.Env))
	if l.Process.Confine(l.Request, l.Private, plan.Fence) {
		l.Reply.EnforcedBy = append(l.Reply.EnforcedBy, sandbox.System())
	}
	tools := l.Request.Permissions.Tools
	if l.Gateway != nil && plan.Searches && slices.Contains(tools, flow.ToolBrowser) && len(tools) < len(flow.AllTools) {
		l.Request.Tell("web search is off, because its cost cannot be held to the cap; `billing: subscription` has it\n")
	}
	return nil
}

// watch waits until the program's first calls are funded, and limits its replies to what they are funded for.
func (l *Invocation) watch(ctx context.Context) (err error) {
	calls := Expected{Model: l.plan.Model, Prompt: l.size, Cached: cmp.Or(l.From, &Conversation{}).Prompt}
	if l.plan.OutputLimit != "" {
		calls.Most = cmp.Or(l.Config.MaxTokens, max(l.Request.Cautious(meter.UsualOutput), l.floor))
		calls.Least = min(max(leastWatchedOutput, l.floor), calls.Most)
	}
	if l.Watch, err = newWatch(ctx, l.Request.Meter, calls, l.stop); err == nil && calls.Most > 0 {
		l.Env = l.Env.With(l.plan.OutputLimit, strconv.FormatInt(l.Watch.Output, 10))
	}
	return err
}

// Begin notes durably that the launch has this session. Only the first call counts.
func (l *Invocation) Begin(session string) {
	if l.Reached != nil {
		return
	}
	l.Reached = &Conversation{Session: session, Model: l.Model, Prompt: l.size, Folder: l.Request.Dir, Unfinished: true, Parent: l.From}
	if l.Request.Checkpoint != nil {
		l.Request.Checkpoint(l.Reached.encode())
	}
	if l.Watch != nil && l.plan.SessionFile != nil {
		l.unfollow = follow(l.plan.SessionFile, l.plan.OnRecord)
	}
}

// Charge takes a call that the program has reported, and whether another is to follow.
func (l *Invocation) Charge(call wire.Tally, more bool) {
	l.catchBypass(call)
	if size := call.Usage.Prompt() + call.Usage.Output; size > 0 && l.Reached != nil {
		l.Reached.Prompt = size
	}
	if call.Counted {
		l.Answered()
	}
	if l.Watch != nil {
		l.Request.Saw(call)
	}
	l.Watch.Charge(call, more)
}
