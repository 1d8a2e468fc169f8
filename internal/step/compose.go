package step

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/provider"
	"rein/internal/step/prompt"
	"rein/internal/step/roster"
	"rein/internal/step/values"
)

// rankedFiles is how many of the riskiest files a planner is told of.
const rankedFiles = 20

// compose fills in what the agent is asked, and the conversation that it is asked in.
func (j *job) compose(ctx context.Context, choice roster.Choice, request *provider.Request) (err error) {
	can := choice.Provider.Capabilities()
	interrupted := stateOf(j.notes[noteConversation], choice.Name)
	repairing, err := j.storedState(j.launch.Prior.Conversation, choice.Name)
	if err != nil {
		return err
	}
	if interrupted == nil && repairing != nil && j.launch.Repair != "" && can.Continues {
		request.Continue, request.Prompt = repairing, prompt.Repair(j.launch.Repair)
		return j.recordPrompt(request)
	}

	parts, err := j.parts(ctx, request.Permissions)
	if err != nil {
		return err
	}
	parts.Interrupted = interrupted != nil || j.notes[protocol.NoteBefore]+j.notes[protocol.NoteCopy] != ""
	if request.Continue = interrupted; interrupted == nil {
		if request.Continue, err = j.continued(choice.Name); err != nil {
			return err
		}
	}
	if request.Seed, err = j.seed(); err != nil {
		return err
	}
	if !can.Seed || request.Continue != nil && interrupted == nil {
		parts.History, request.Seed = request.Seed, nil
	}
	request.Prompt = prompt.Assemble(parts)
	return j.recordPrompt(request)
}

func (j *job) recordPrompt(request *provider.Request) (err error) {
	if copied, original := j.tops(); copied != "" && strings.Contains(request.Prompt, original) {
		request.Prompt += prompt.Copy(original, copied)
	}
	j.redactPrompt(request)
	var whole strings.Builder
	for _, m := range request.Seed {
		fmt.Fprintf(&whole, "[%s]\n%s\n\n", m.Role, m.Text)
	}
	if whole.Len() > 0 {
		whole.WriteString("[user]\n")
	}
	text := j.Secrets.String(whole.String() + request.Prompt)
	j.Watcher.Prompted(j.launch, text)
	j.detail.Prompt, err = j.Blobs.Put(text)
	return err
}

// stateOf returns the state in a stored conversation, if the named provider had it.
func stateOf(stored, name string) json.RawMessage {
	var c conversation
	if json.Unmarshal([]byte(stored), &c) != nil || c.Provider != name {
		return nil
	}
	return c.State
}

func (j *job) storedState(ref protocol.Ref, name string) (json.RawMessage, error) {
	stored, err := j.Blobs.Read(ref)
	return stateOf(stored, name), err
}

func (j *job) continued(name string) (json.RawMessage, error) {
	id := j.step.Agent.Continues.Text
	if id == "" {
		return nil, nil
	}
	source := j.launch.Reads[id]
	state, err := j.storedState(source.Output.Conversation, name)
	if err == nil && state == nil {
		j.remark("step %s (%s) left no conversation with %s to continue, so this is a new one", id, source.Status, name)
	}
	return state, err
}

func (j *job) seed() (messages []provider.Message, err error) {
	for _, seed := range j.step.Agent.Seed {
		text, err := j.values.To(values.ForModel).Render(seed.Text)
		if err != nil {
			return nil, err
		}
		messages = append(messages, provider.Message{Role: seed.Role, Text: text})
	}
	return messages, nil
}

func (j *job) material() prompt.Material {
	seen := j.values.To(values.ForModel)
	return prompt.Material{
		Flow: j.values.Flow, Step: j.step, Launch: j.launch, Input: j.sources(), Blobs: j.Blobs,
		Render: seen.Render, Item: seen.Item,
	}
}

func (j *job) parts(ctx context.Context, grant provider.Permissions) (prompt.Parts, error) {
	parts, err := j.material().Parts(grant)
	if j.values.Flow.Context != nil && j.step.Agent.Role == "planner" {
		parts.Ranking = j.rankingForPlanner(ctx)
	}
	if j.writesMessage() {
		parts.Commit = j.history(ctx).Request()
	}
	if j.tests.earlier != nil {
		parts.Tests = j.tests.earlier.Brief()
	}
	return parts, err
}

// sources is the steps that the agent's reports name, if any of them has something
// to say, and else those that it needs.
func (j *job) sources() (sources []protocol.Source) {
	for _, id := range j.step.Agent.Reports {
		if source := j.launch.Reads[id]; source.Status != protocol.Skipped && !isBlank(source.Output.Text) {
			sources = append(sources, source)
		}
	}
	if len(sources) == 0 {
		return j.launch.Input
	}
	return sources
}

func (j *job) rankingForPlanner(ctx context.Context) string {
	ranking, err := j.ranking(ctx)
	if err != nil {
		j.remark("it was given no ranking of risky files: %v", err)
	}
	return ranking.Summary(rankedFiles)
}
