package acp

import (
	"io"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"rein/internal/provider"
	"rein/internal/provider/agent"
)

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
		l := &agent.Invocation{Request: request, Reply: &provider.Reply{}, Process: &agent.Process{}, Reached: &agent.Conversation{}, Answered: func() {}}
		kept.answerAt = kept.size
		c := &client{Invocation: l, store: kept, session: "s", stage: prompted}
		c.turn = turn{bill: newBill(l, "m", 0, 0), calls: map[sdk.ToolCallId]*toolCall{}, noted: true}
		l.Lines = agent.NewLines(func(line []byte) { c.takeUpdate(line) })
		defer l.Lines.Close()
		for update := range strings.SplitSeq(updates, "\n") {
			_, _ = io.WriteString(l.Lines, `{"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": "s", "update": `+update+"}}\n")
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
