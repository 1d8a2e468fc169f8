package step

import (
	"cmp"
	"context"
	"slices"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/step/commitmsg"
	"rein/internal/step/values"
)

// noteMessage carries a commit's message from the launch that finished the work to the one that merges it.
const noteMessage = "message"

// commitMessage describes the work by the flow's commit key, or else the answer of the agent that did it, its item or
// its task.
func (j *job) commitMessage(ctx context.Context) string {
	const longest = 64 << 10
	inner, account := j.launch.Inner, protocol.Ref{}
	var texts []string
	switch {
	case inner != nil:
		own := j.innerValues()
		text, err := own.To(values.ForPerson).Render(own.Flow.Commit)
		if err != nil {
			j.remark("%s: commit: %v", own.Flow.Commit.Pos, err)
		}
		texts, account = append(texts, text), inner.Account
	case j.step == nil: // A delivery commits what a flow that stopped short has left.
	case j.step.Agent != nil && j.launch.Phase != protocol.PhaseMerge:
		account = j.result.Output.Text
	case j.notes[noteMessage] != "":
		return j.notes[noteMessage]
	}
	answer, _ := j.Blobs.Head(account, longest) // A text that cannot be read gives way to the next.
	task, _ := j.Blobs.Head(j.launch.Frame.Task, longest)
	texts = append(texts, answer)
	if item, err := j.values.To(values.ForPerson).Item(); err == nil {
		texts = append(texts, flow.Format(item))
	}
	texts = append(texts, task, "Run "+cmp.Or(j.launch.Path, j.Flow.Name))
	for i, text := range texts {
		texts[i] = j.Secrets.String(text)
	}
	return j.history(ctx).Compose(texts...)
}

// history reads the user's own log, since the run's branch would teach rein its own style.
func (j *job) history(ctx context.Context) commitmsg.Log {
	j.logOnce.Do(func() {
		folder := j.Trees
		if j.Roaming {
			folder, _ = j.folder(ctx) // With no folder there is no log.
		}
		if folder != nil && folder.InGit() {
			j.subjects = commitmsg.ReadLog(context.WithoutCancel(ctx), folder.Git())
		}
	})
	return j.subjects
}

// writesMessage reports whether the flow's commit key takes this agent's answer. If the key names no agent, the answer
// of any that writes may reach it by way of another step.
func (j *job) writesMessage() bool {
	f, refs := j.values.Flow, j.values.Flow.Commit.Refs()
	named := func(step *flow.Step) bool {
		return step.Agent != nil && slices.ContainsFunc(refs, func(ref flow.Ref) bool {
			return ref.Source == flow.FromStep && ref.Name == step.ID
		})
	}
	if j.step.Agent.Verdict || len(j.step.Output) > 0 {
		return false
	}
	readsStep := slices.ContainsFunc(refs, func(ref flow.Ref) bool { return ref.Source == flow.FromStep })
	return named(j.step) || readsStep && !slices.ContainsFunc(f.Steps, named) && j.step.Agent.Has(flow.ToolWrite, flow.ToolEdit)
}
