package acp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"rein/internal/provider"
)

// turn is what the program has done since it was given the prompt.
type turn struct {
	bill     *bill
	calls    map[sdk.ToolCallId]*toolCall // those that have not ended
	speaking bool                         // a message has begun, and no tool call has followed
	message  string                       // its id, if the program gives one
	noted    bool                         // the store names the session
}

// toolCall is all that the updates have said of one call.
type toolCall struct {
	kind      sdk.ToolKind
	title     string
	locations []string
	announced bool
}

// merge takes the fields that an update has. A program that asks leave for one aspect of a call, such as its folder,
// may say that its kind is other, which leaves the known kind standing.
func (t *toolCall) merge(update gjson.Result) {
	if kind := sdk.ToolKind(update.Get("kind").Str); kind != "" && kind != sdk.ToolKindOther {
		t.kind = kind
	}
	t.title = cmp.Or(update.Get("title").Str, t.title)
	var named []string
	for _, path := range append(update.Get("locations.#.path").Array(), update.Get(`content.#(type=="diff")#.path`).Array()...) {
		if path.Str != "" && !slices.Contains(named, path.Str) {
			named = append(named, path.Str)
		}
	}
	if len(named) > 0 {
		t.locations = named
	}
}

// passedOver are the kinds of update that rein has no use for.
var passedOver = strings.Fields(`user_message_chunk plan plan_update plan_removed available_commands_update current_mode_update
	config_option_update session_info_update notice compaction_update compaction_summary_chunk prompt_suggestions_update
	subagent_update session_message session_message_chunk`)

func (c *client) update(update gjson.Result) {
	switch kind := update.Get("sessionUpdate").Str; kind {
	case "agent_message_chunk":
		c.onText(update)
	case "agent_thought_chunk":
		c.bill.wrote(c.sizeOf(update.Get("content.text").Str))
	case "tool_call", "tool_call_update":
		c.onTool(update)
	case "usage_update":
		var usage sdk.SessionUsageUpdate
		if json.Unmarshal([]byte(update.Raw), &usage) == nil {
			c.bill.reported(usage)
		}
	default:
		c.Ignore(kind, passedOver...)
		return
	}
	if !c.noted { // Until the model has answered, the program's session may lack the prompt.
		c.noteSession()
	}
}

func (c *client) noteSession() {
	c.noted = true
	c.store.note(note{Command: c.Config.Command, Session: c.session, Cost: c.bill.sessionCost})
}

// sizeOf is the length of a string that may have gone to disk.
func (c *client) sizeOf(text string) int64 {
	return c.Lines.Text(text).(interface{ Size() int64 }).Size()
}

func (c *client) onText(update gjson.Result) {
	text, id := update.Get("content.text").Str, update.Get("messageId").Str
	// gemini marks the start of a reply that replaces one which broke off.
	if id != "" && id != c.message || update.Get("_meta.reset").Bool() {
		c.endMessage()
	}
	if !c.speaking {
		c.store.record("assistant", "")
	}
	c.speaking, c.message = true, cmp.Or(id, c.message)
	c.store.say(c.Lines.Text(text))
	c.bill.wrote(c.sizeOf(text))
	c.Request.Tell(c.Lines.Start(text))
	if c.store.answer().Size() > provider.LargestOutput {
		c.Process.Stop(provider.ErrTooLarge)
	}
}

func (c *client) endMessage() {
	if c.speaking {
		c.Request.Tell("\n")
	}
	c.speaking = false
}

func (c *client) onTool(update gjson.Result) {
	id := sdk.ToolCallId(update.Get("toolCallId").Str)
	if c.calls[id] == nil && update.Get("sessionUpdate").Str == "tool_call_update" {
		return // It has ended already.
	}
	call := c.track(id, update)
	status := sdk.ToolCallStatus(update.Get("status").Str)
	if status != "" && status != sdk.ToolCallStatusPending { // Until then its title may be only the tool's name.
		c.announce(call)
	}
	if status == sdk.ToolCallStatusCompleted || status == sdk.ToolCallStatusFailed {
		c.endTool(id, update)
	}
}

func (c *client) endTool(id sdk.ToolCallId, update gjson.Result) {
	delete(c.calls, id)
	c.bill.toolEnded(int64(len(update.Get("content").Raw)), int64(len(update.Get("rawInput").Raw)), len(c.calls) == 0)
}

// track returns a call with an update merged in. A new one ends the agent's message, which was only narration.
func (c *client) track(id sdk.ToolCallId, update gjson.Result) *toolCall {
	call := c.calls[id]
	if call == nil {
		call = &toolCall{}
		c.calls[id] = call
		c.endMessage()
		c.store.answerAt = c.store.size
		c.bill.toolBegan()
	}
	call.merge(update)
	return call
}

func (c *client) announce(call *toolCall) {
	if !call.announced {
		call.announced = true
		c.endMessage()
		c.store.record("tool", c.describe(call))
		c.Request.Tell("> " + c.describe(call) + "\n")
	}
}

// describe names a call in one short line.
func (c *client) describe(call *toolCall) string {
	subject := c.Lines.Start(call.title)
	if call.kind != sdk.ToolKindExecute && len(call.locations) > 0 {
		subject = strings.Join(call.locations, " ")
	}
	subject = c.Process.Excerpt(strings.ReplaceAll(subject, c.Request.Dir+"/", ""))
	return strings.Join(strings.Fields(string(call.kind)+" "+subject), " ")
}
