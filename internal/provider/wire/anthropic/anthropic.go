// Package anthropic is the wire format of Anthropic's Messages API.
package anthropic

import (
	"cmp"
	"encoding/json"
	"strings"

	"rein/internal/meter"
	"rein/internal/provider/wire"
)

// Version is the value of the anthropic-version header.
const Version = "2023-06-01"

// Request is the body of POST /v1/messages.
type Request struct {
	Model       string       `json:"model"`
	MaxTokens   int64        `json:"max_tokens"`
	Stream      bool         `json:"stream"`
	System      string       `json:"system,omitempty"`
	Messages    []Message    `json:"messages"`
	Temperature *float64     `json:"temperature,omitempty"`
	Output      OutputConfig `json:"output_config,omitzero"`
}

// Message is one turn of plain text.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// OutputConfig shapes the reply.
type OutputConfig struct {
	Effort string  `json:"effort,omitempty"`
	Format *Format `json:"format,omitempty"`
}

// Format constrains the reply to a JSON Schema.
type Format struct {
	Type   string         `json:"type"` // json_schema
	Schema map[string]any `json:"schema"`
}

// Reply is a whole message, or the start of a streamed one.
type Reply struct {
	ID         string  `json:"id"`
	Model      string  `json:"model"`
	Content    []Block `json:"content"`
	StopReason string  `json:"stop_reason"`
	Usage      *Usage  `json:"usage"`
}

// Block is one part of a reply.
type Block struct {
	Type  string          `json:"type"`
	Text  string          `json:"text"`
	ID    string          `json:"id"`   // of a tool call
	Name  string          `json:"name"` // of the tool
	Input json.RawMessage `json:"input"`
}

// Usage is Anthropic's token count, in which Input excludes cached tokens.
type Usage struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Split      struct {
		Hour int64 `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
	Output int64 `json:"output_tokens"`
	Tools  struct {
		WebSearches int64 `json:"web_search_requests"`
	} `json:"server_tool_use"`
}

// Over converts u, and fills in its missing counts from an earlier usage of the same reply. Counts in a stream are
// running totals, so they replace the earlier ones.
func (u *Usage) Over(earlier meter.Usage) meter.Usage {
	if u == nil {
		return earlier
	}
	hour := cmp.Or(u.Split.Hour, earlier.CacheWrite1h)
	return meter.Usage{
		Input:        cmp.Or(u.Input, earlier.Input),
		CacheRead:    cmp.Or(u.CacheRead, earlier.CacheRead),
		CacheWrite:   max(cmp.Or(u.CacheWrite, earlier.CacheWrite+earlier.CacheWrite1h)-hour, 0),
		CacheWrite1h: hour,
		Output:       cmp.Or(u.Output, earlier.Output),
		WebSearches:  cmp.Or(u.Tools.WebSearches, earlier.WebSearches),
	}
}

// Event is one event of a stream. A reply that is not streamed also decodes as an Event.
type Event struct {
	Reply

	Type    string `json:"type"`
	Message Reply  `json:"message"`
	Block   Block  `json:"content_block"`
	Delta   struct {
		Text        string `json:"text"`
		Thinking    string `json:"thinking"`
		PartialJSON string `json:"partial_json"`
		StopReason  string `json:"stop_reason"`
	} `json:"delta"`
	Error *wire.Failure `json:"error"`
}

// Decode is the wire.Decoder of this format.
func Decode(tally *wire.Tally, data []byte) (string, error) {
	var event Event
	if err := json.Unmarshal(data, &event); err != nil {
		return "", err
	}
	return event.AddTo(tally), nil
}

// AddTo adds the event to a tally, and returns the answer's text in it.
func (e *Event) AddTo(tally *wire.Tally) (text string) {
	switch {
	case e.Error != nil:
		tally.Failure = e.Error
	case e.Type == "message_start":
		tally.Begun, tally.Model, tally.Usage = true, e.Message.Model, e.Message.Usage.Over(meter.Usage{})
	case e.Type == "content_block_start" || e.Type == "content_block_delta":
		text = e.Block.Text + e.Delta.Text
		tally.Begun, tally.Content = true, true
		tally.Bytes += int64(len(e.Delta.Thinking) + len(e.Delta.PartialJSON))
	case e.Type == "message_delta":
		e.end(tally, e.Delta.StopReason)
	case e.Content != nil:
		text = e.text()
		tally.Begun, tally.Content, tally.Model = true, true, e.Model
		e.end(tally, cmp.Or(e.StopReason, "end_turn"))
	}
	tally.Bytes += int64(len(text))
	return text
}

func (e *Event) end(tally *wire.Tally, reason string) {
	tally.Usage = e.Usage.Over(tally.Usage)
	tally.Counted = reason != "" && e.Usage != nil && tally.Usage.Prompt() > 0
	switch reason {
	case "":
	case "max_tokens":
		tally.Stop = wire.Cut
	case "model_context_window_exceeded":
		tally.Stop = wire.Full
	case "tool_use", "pause_turn":
		tally.Stop = wire.CallsTool
	case "refusal":
		tally.Stop = wire.Refused
	case "schema_enforcement_failed":
		tally.Discard(reason)
	default:
		tally.Stop = wire.Finished
	}
}

func (r *Reply) text() string {
	var text strings.Builder
	for _, block := range r.Content {
		text.WriteString(block.Text)
	}
	return text.String()
}
