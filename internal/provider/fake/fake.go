// Package fake answers without a model: from a script, or else with something
// that fits the step. Only a script writes files, so a gate that needs them fails without one.
package fake

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/sys/paths"
	"rein/internal/text/textfile"
)

type fake struct{ provider.Config }

// New returns the fake provider.
func New(config provider.Config) provider.Provider { return &fake{config} }

func (*fake) Capabilities() provider.Capabilities {
	return provider.Capabilities{
		Tools: true, Enforces: flow.AllTools, Paths: true, Schema: true, Seed: true, Continues: true, MCP: true,
		Temperature: true, Efforts: []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"},
		Tiers: provider.ClaudeTiers(),
	}
}

func (f *fake) Ready(context.Context) (provider.Status, error) {
	_, err := f.standingAnswer()
	return provider.Status{Hold: provider.HeldExactly}, err
}

// Writes implements provider.Scripted.
func (f *fake) Writes(r provider.Rehearsal) bool {
	entry, _, _ := Due(f.Replies, r)
	return !entry.Empty()
}

func (f *fake) Ask(ctx context.Context, request *provider.Request) (provider.Reply, error) {
	entry, _, _ := Due(f.Replies, request.Rehearsal)
	reply := provider.Reply{Model: cmp.Or(entry.Model, request.Model, provider.ClaudeTiers()["mid"]), Hold: provider.HeldExactly}
	if f.Asked != nil {
		if err := f.Asked(request.Rehearsal); err != nil {
			return reply, provider.Errorf(provider.Fatal, "%v", err)
		}
	}
	standing, err := f.standingAnswer()
	if err != nil {
		return reply, err
	}
	answer := entry.Say
	if answer == "" && !entry.Blank {
		answer = cmp.Or(standing, improvise(request))
	}
	usage := meter.Usage{Input: meter.EstimateTokens(int64(len(request.Prompt))), Output: meter.EstimateTokens(int64(len(answer)))}
	if entry.Usage != nil {
		usage = *entry.Usage
	}
	held, err := request.Meter.ReserveExactly(ctx, reply.Model, usage)
	if err != nil {
		return reply, err
	}
	defer held.Release()
	if err := wait(ctx, entry.Delay, request.Idle); err != nil {
		return reply, err
	}
	switch {
	case entry.Usage != nil:
		held.Settle(reply.Model, usage)
	case entry.Error == "":
		held.Estimate(reply.Model, usage)
	}
	if err := Edit(ctx, request.Dir, entry.Edits); err != nil {
		return reply, provider.Errorf(provider.Fatal, "%v", err)
	}
	if entry.Error != "" {
		return reply, failure(entry.Error)
	}
	reply.Conversation = json.RawMessage(`{}`)
	request.Tell(answer + "\n")
	return reply, request.Deliver(strings.NewReader(answer))
}

// standingAnswer is what the options give to every step that has no script.
func (f *fake) standingAnswer() (string, error) {
	if f.Reply != "" || f.File == "" {
		return cmp.Or(f.Reply, f.Default), nil
	}
	file, err := textfile.Read(paths.From(f.StartDir, f.File))
	if err != nil {
		return "", provider.Errorf(provider.Fatal, "the fake provider cannot read its file: %v; create it, or remove the `file` option", err)
	}
	return cmp.Or(file.Text, f.Default), nil
}

func wait(ctx context.Context, delay, idle time.Duration) error {
	var silence error
	if idle > 0 && delay > idle {
		delay, silence = idle, provider.SilentFor("the fake provider", idle)
	}
	if delay > 0 {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
	}
	return cmp.Or(context.Cause(ctx), silence)
}

func failure(scripted string) error {
	first, _, _ := strings.Cut(strings.TrimPrefix(scripted, "HTTP "), " ")
	status, _ := strconv.Atoi(strings.TrimSuffix(first, ":"))
	return provider.Classify(status, "scripted failure: "+scripted)
}
