package step

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/step/detail"
	"rein/internal/step/fail"
	"rein/internal/step/gate"
	"rein/internal/step/output"
	"rein/internal/step/roster"
	"rein/internal/sys/awake"
	"rein/internal/text/plain"
)

// noteConversation lets an agent that was cut off carry on where it was.
const noteConversation = "conversation"

// conversation is a provider's own note of a conversation, which no other can read.
type conversation struct {
	Provider string          `json:"provider"`
	State    json.RawMessage `json:"state"`
}

func (c conversation) String() string {
	text, _ := json.Marshal(c) // The state is JSON already.
	return string(text)
}

func (j *job) askAgent(ctx context.Context) error {
	if j.notes[notePreflight] != "" && j.launch.Waived {
		// The work was done, and has only been waiting for a person to allow it.
		delete(j.notes, notePreflight)
		j.result.Output = j.launch.Prior
		return nil
	}
	done, err := j.recallAnswer(ctx)
	if err == nil && !done {
		done, err = j.checkSettled(ctx)
	}
	if err == nil && !done {
		err = j.attempt(ctx)
	}
	if err != nil || j.result.Ending != protocol.EndDone {
		return err
	}
	if err := j.keepAcceptedAnswer(ctx); err != nil {
		return err
	}
	delete(j.notes, noteVerdict)
	if err := j.readVerdict(); err != nil {
		return err
	}
	return j.preflightWork(ctx)
}

// attempt asks the agent once, in a private copy if it can change files.
func (j *job) attempt(ctx context.Context) error {
	if stop, err := j.preflightPlan(ctx); stop || err != nil {
		return err
	}
	choice, err := j.Roster.For(j.Flow, j.values.Flow, j.step)
	if err != nil {
		return err
	}
	permits, err := j.permissions(ctx)
	if err != nil {
		return err
	}
	if j.needsCopy(choice) && !j.beganInPlace() {
		if done, err := j.recoverCopy(ctx, permits); done || err != nil {
			return err
		}
		if err := j.borrowCopy(ctx, permits); err != nil {
			return err
		}
	}
	request, err := j.request(ctx, choice, permits)
	switch {
	case err != nil:
		return err
	case j.copy != nil:
		return j.askInCopy(ctx, choice, request)
	default:
		return j.askInFolder(ctx, choice, request)
	}
}

// askInCopy asks the agent, and brings back what it may change, however the attempt ends.
func (j *job) askInCopy(ctx context.Context, choice roster.Choice, request *provider.Request) error {
	if err := j.claimCopy(ctx); err != nil {
		return err
	}
	reply, askErr := j.ask(ctx, choice, request)
	j.recordPermissions(request.Permissions, reply, true)
	if askErr == nil {
		delete(j.notes, noteConversation)
		j.notes[noteDone] = "yes"
		_ = j.keepAnswer(ctx) // Without the note the work still comes back, and only a kill would cost the answer.
	}
	left, err := j.bringBackWork(ctx, false)
	if err != nil {
		if ctx.Err() != nil { // The next launch has no Prior, and goes by noteAnswer.
			delete(j.notes, noteDone)
		}
		return err
	}
	if askErr == nil {
		return j.acceptWork(ctx, left)
	}
	j.remarkOnRefused(left)
	conflict := j.conflictOf(context.WithoutCancel(ctx), left.conflicts, left.conflictDir)
	return cmp.Or(conflict, j.explain(askErr, j.step.Agent.Has(flow.ToolWrite, flow.ToolEdit, flow.ToolShell)))
}

func (j *job) requireAnswer() error {
	if isBlank(j.result.Output.Text) {
		return fail.With(protocol.CauseNoAnswer, "the answer was empty").Retried(true)
	}
	return nil
}

// askInFolder asks an agent that works in the folder itself, between two snapshots, and holds it to its permissions.
func (j *job) askInFolder(ctx context.Context, choice roster.Choice, request *provider.Request) error {
	agent, acts := j.step.Agent, choice.Provider.Capabilities().Tools
	scripted, isScripted := choice.Provider.(provider.Scripted)
	mayWrite := acts && (!isScripted || scripted.Writes(request.Rehearsal))
	// A real agent's snapshots would be where --from takes a later command back to, so a rehearsal takes them too.
	if mayWrite || agent.Verdict || acts && j.Flow.AnyStep((*flow.Step).WritesUnseen) {
		if err := j.beginWriteCheck(ctx); err != nil {
			return err
		}
	}
	reply, askErr := j.ask(ctx, choice, request)
	couldWrite := mayWrite && (isScripted || agent.Has(flow.ToolWrite, flow.ToolEdit, flow.ToolShell) || !reply.ToolsWithheld)
	if couldWrite {
		defer j.commandRan()
	} else if j.result.Before != "" {
		defer j.disownChanges()
	}
	// Even a step that is being stopped must account for what it changed.
	if err := j.endWriteCheck(context.WithoutCancel(ctx), request.Permissions, couldWrite); err != nil {
		return err
	}
	j.recordPermissions(request.Permissions, reply, acts)
	if askErr != nil {
		return j.explain(askErr, acts && agent.Has(flow.ToolWrite, flow.ToolEdit, flow.ToolShell))
	}
	delete(j.notes, noteConversation)
	if err := j.checkStrays(ctx); err != nil {
		return err
	}
	if agent.Verdict && !couldWrite && !j.launch.Hurried && j.result.After != j.result.Before {
		return j.outdated(ctx, j.result.Before, j.result.After)
	}
	return j.requireAnswer()
}

// disownChanges records that what changed while the agent looked at the folder was not its doing.
func (j *job) disownChanges() { j.result.Began, j.result.Before = j.result.Before, j.result.After }

// ask makes one attempt, within an allowance.
func (j *job) ask(ctx context.Context, choice roster.Choice, request *provider.Request) (reply provider.Reply, err error) {
	err = j.paying(ctx, func(m *meter.Meter) (model string, err error) {
		ctx, timeout, cancel := awake.WithTimeout(ctx, j.step.Timeout, fail.ErrTimeout)
		defer cancel()
		request.Patience = j.patience(ctx, timeout)
		live := j.live()
		defer live.Close()
		copied, original := j.tops()
		progress := syncWriter(live)
		m.Reprice(choice.Prices(j.Prices))
		request.Meter, request.Progress = m, func(text string) { progress(j.inUsersTerms(text)) }
		request.Checkpoint = func(state json.RawMessage) { j.checkpoint(ctx, choice, state) }

		j.detail.Answer, err = output.Capture(j.Blobs, io.Discard, func(answer io.Writer) (err error) {
			repointed := plain.NewReplacer(answer, copied, original)
			request.Answer = repointed
			reply, err = choice.Provider.Ask(ctx, request)
			return cmp.Or(err, repointed.Close())
		})
		return cmp.Or(reply.Model, choice.Model), err
	})
	failure, _ := errors.AsType[*provider.Error](err)
	j.commandFailed = failure != nil && failure.OwnCommand
	j.detail.Reply, j.detail.Billing, j.result.Output.Text = &reply, reply.Billing, j.detail.Answer
	if err == nil && reply.Conversation != nil && j.canContinue(choice) {
		j.result.Output.Conversation, err = j.store(conversation{choice.Name, reply.Conversation}.String())
	}
	return reply, err
}

// paying counts an attempt at paid work as one call, if it gets as far as spending.
func (j *job) paying(ctx context.Context, work func(*meter.Meter) (model string, err error)) error {
	one := meter.Amount{Calls: 1}
	if _, err := j.link.Reserve(ctx, one, one); err != nil {
		return err
	}
	m := meter.New(j.Prices, j.link, time.Now)
	model, err := work(m)
	var call meter.Charge
	if m.Used() {
		call = meter.Charge{Model: model, Calls: 1}
	}
	j.link.Settle(one, call)
	j.result.Called = m.Used() && !errors.Is(err, meter.ErrOverBudget)
	return err
}

func (j *job) canContinue(choice roster.Choice) bool {
	return !j.Roaming || !choice.KeepsConversationsOnDisk()
}

func (j *job) checkpoint(ctx context.Context, choice roster.Choice, state json.RawMessage) {
	if !j.canContinue(choice) {
		return
	}
	// If the note is lost, the step is being stopped, and would only start afresh.
	_ = j.note(ctx, noteConversation, j.Secrets.String(conversation{choice.Name, state}.String()))
}

func (j *job) recordPermissions(grant provider.Permissions, reply provider.Reply, acts bool) {
	noted := &detail.Permissions{
		Tools: grant.Tools, ReadOnly: grant.ReadOnly, Writes: grant.Writes, Protect: grant.Protect, Allow: grant.Allow,
		Enforced: len(reply.EnforcedBy) > 0, EnforcedBy: append([]string{}, reply.EnforcedBy...), CheckedBy: []string{},
	}
	if noted.PrivateCopy = j.copy != nil; len(reply.Argv) > 0 {
		noted.Withheld = j.withheld
	}
	j.detail.Permissions = noted
	if (j.copy != nil || j.result.After != "") && (grant.ReadOnly || len(grant.Writes)+len(grant.Protect) > 0) {
		noted.CheckedBy = append(noted.CheckedBy, "tree comparison")
	}
	if j.step.Agent.Tools == nil {
		return
	}
	noted.CheckedBy = append(noted.CheckedBy, "answer scan")
	if acts && !reply.ToolsWithheld {
		noted.Caveat = "the grant was stated in the prompt and checked against the answer; this is no fence"
	}
	if answer, err := j.Blobs.Open(j.detail.Answer); err == nil {
		defer answer.Close()
		for _, finding := range gate.Overreach(answer, grant.Tools) {
			j.remark("beyond its grant: %s", finding)
		}
	}
}

func (j *job) request(ctx context.Context, choice roster.Choice, permits provider.Permissions) (*provider.Request, error) {
	agent := j.step.Agent
	folder, err := j.folder(ctx)
	if err != nil {
		return nil, err
	}
	request := &provider.Request{
		Model: choice.Model, Effort: agent.Effort.Text, Temperature: agent.Temperature,
		Trusted: j.Trusted, Dir: j.workDir(folder), Permissions: permits, Mark: j.mark(), Rehearsal: j.rehearsal(),
	}
	if j.step.Timeout == 0 {
		request.Idle = cmp.Or(j.Silence, flow.DefaultIdle)
	}
	if !agent.Verdict { // a provider's structured output would leave no room for the verdict line
		request.Fields = j.step.Output
	}
	if request.Env, err = j.confinedEnvironment(ctx, folder, request.Dir); err != nil {
		return nil, err
	}
	_, request.Withheld = j.Guard.Variables()
	if _, scripted := choice.Provider.(provider.Scripted); choice.Provider.Capabilities().Tools && !scripted {
		request.Permissions = j.enforced(ctx, folder, permits)
	}
	if request.MCP, err = j.servers(); err != nil {
		return nil, err
	}
	j.addProject(choice.Name, request)
	j.detail.Provider = choice.Name
	j.detail.Model = &detail.ModelChoice{ID: choice.Model, Asked: choice.Asked, From: choice.From}
	return request, j.compose(ctx, choice, request)
}

func (j *job) servers() (map[string]provider.Server, error) {
	servers := map[string]provider.Server{}
	for _, name := range j.step.Agent.MCP {
		server, known := j.Servers[name.Text]
		if !known {
			return nil, fmt.Errorf("%s: the settings have no MCP server %q", name.Pos, name.Text)
		}
		servers[name.Text] = server
	}
	return servers, nil
}

// position is how a script knows the launch.
func (j *job) position() provider.Rehearsal {
	r := provider.Rehearsal{Path: j.launch.Path, Turn: j.launch.Turn, Step: j.step}
	if j.step.Agent != nil {
		r.Role = j.step.Agent.Role
	}
	if item := j.launch.Item; item != nil {
		r.Item, r.Items = item.Index, item.Count
	}
	return r
}

func (j *job) rehearsal() provider.Rehearsal {
	f := j.values.Flow
	r := j.position()
	r.FeedsList = slices.ContainsFunc(j.graphOf(f).Successors(j.launch.Step), func(i int) bool { return f.Steps[i].Fanout })
	return r
}
