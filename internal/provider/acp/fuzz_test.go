package acp

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/provider/agent"
)

// prompting is a client in the middle of a turn, with no program behind it.
func prompting(t *testing.T, request *provider.Request, kept *store) *client {
	t.Helper()
	l := &agent.Invocation{Request: request, Reply: &provider.Reply{}, Process: &agent.Process{}, Reached: &agent.Conversation{}, Answered: func() {}}
	kept.answerAt = kept.size
	c := &client{Invocation: l, store: kept, session: "s", stage: prompted}
	c.turn = turn{bill: newBill(l, "m", 0, 0), calls: map[sdk.ToolCallId]*toolCall{}, noted: true}
	l.Lines = agent.NewLines(func(line []byte) { c.takeUpdate(line) })
	t.Cleanup(func() { l.Lines.Close() })
	return c
}

func FuzzUpdates(f *testing.F) {
	f.Add(`{"sessionUpdate": "agent_message_chunk", "messageId": "a", "content": {"text": "b"}}
{"sessionUpdate": "usage_update", "used": 9, "size": 99, "cost": {"amount": 0.5, "currency": "USD"}}
{"sessionUpdate": "tool_call", "toolCallId": "c", "kind": "edit", "locations": [{"path": "d"}], "content": [{"type": "diff", "path": "e"}]}
{"sessionUpdate": "tool_call_update", "toolCallId": "c", "status": "completed", "rawInput": {}}
{"sessionUpdate": "agent_message_chunk", "content": {"text": "f"}}`)
	kept, err := newStore(f.TempDir(), past{})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(kept.close)
	f.Add(`{"sessionUpdate": "usage_update", "used": 9223372036854775807, "size": 1}
{"sessionUpdate": "tool_call", "toolCallId": "a", "status": "failed", "content": ["b"]}
{"sessionUpdate": "usage_update", "used": 1, "size": 1, "cost": {"amount": -1, "currency": "USD"}}
{"sessionUpdate": "tool_call", "toolCallId": "b"}`)
	f.Fuzz(func(t *testing.T, updates string) {
		var told strings.Builder
		request := &provider.Request{Dir: "/work", Progress: func(text string) { told.WriteString(text) }}
		c := prompting(t, request, kept)
		for update := range strings.SplitSeq(updates, "\n") {
			_, _ = io.WriteString(c.Lines, `{"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": "s", "update": `+update+"}}\n")
		}
		if answer, err := io.ReadAll(kept.answer()); err != nil || !strings.Contains(told.String(), string(answer)) {
			t.Errorf("the answer is %q, but the agent said %q: %v", answer, &told, err)
		}
		for _, call := range c.bill.calls {
			if call.Input <= 0 || call.Output <= 0 || c.bill.cost() < 0 {
				t.Errorf("a call used %+v, and all cost %v", call, c.bill.cost())
			}
		}
	})
}

func FuzzAReaderIsAllowedNothingElseAndNothingLasting(f *testing.F) {
	f.Add(`{"toolCallId": "a", "kind": "read", "locations": [{"path": "b"}]}`)
	f.Add(`{"toolCallId": "a", "kind": "edit", "content": [{"type": "diff", "path": "../b"}]}`)
	f.Add(`{"toolCallId": "a", "kind": "execute", "title": "b", "rawInput": {"command": "b"}}`)
	kept, err := newStore(f.TempDir(), past{})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(kept.close)
	f.Fuzz(func(t *testing.T, call string) {
		if !json.Valid([]byte(call)) {
			return
		}
		grant := provider.Permissions{Tools: []flow.Tool{flow.ToolRead}, Scoped: true, ReadOnly: true}
		c := prompting(t, &provider.Request{Dir: "/work", Permissions: grant}, kept)
		answer, _ := c.serve(t.Context(), sdk.ClientMethodSessionRequestPermission, []byte(`{"sessionId": "s", "toolCall": `+call+`, "options": [
			{"optionId": "always", "kind": "allow_always"}, {"optionId": "yes", "kind": "allow_once"},
			{"optionId": "never", "kind": "reject_always"}, {"optionId": "no", "kind": "reject_once"}]}`))
		response, _ := answer.(sdk.RequestPermissionResponse)
		if chosen := response.Outcome.Selected; chosen != nil && chosen.OptionId != "no" {
			if kind := gjson.Get(call, "kind").Str; chosen.OptionId != "yes" || !slices.Contains([]string{"read", "search", "think"}, kind) {
				t.Errorf("a call of the kind %q was answered with %q", kind, chosen.OptionId)
			}
		}
	})
}
