// Package openai is the wire format of OpenAI's Chat Completions and Responses
// APIs, which many other servers speak too.
package openai

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"rein/internal/meter"
	"rein/internal/provider/wire"
)

// ChatRequest is the body of POST /v1/chat/completions.
type ChatRequest struct {
	Model               string          `json:"model"`
	Messages            []Message       `json:"messages"`
	MaxTokens           int64           `json:"max_tokens,omitempty"` // older name of max_completion_tokens
	MaxCompletionTokens int64           `json:"max_completion_tokens,omitempty"`
	Stream              bool            `json:"stream"`
	StreamOptions       StreamOptions   `json:"stream_options,omitzero"`
	Temperature         *float64        `json:"temperature,omitempty"`
	ReasoningEffort     string          `json:"reasoning_effort,omitempty"`
	ResponseFormat      *ResponseFormat `json:"response_format,omitempty"`
}

// Message is one turn of plain text.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// StreamOptions says what a stream includes.
type StreamOptions struct {
	IncludeUsage bool `json:"include_usage"`
}

// ResponseFormat constrains the reply to a JSON Schema.
type ResponseFormat struct {
	Type   string      `json:"type"` // json_schema
	Schema NamedSchema `json:"json_schema"`
}

// NamedSchema is the schema of a ResponseFormat.
type NamedSchema struct {
	Name   string         `json:"name"`
	Strict bool           `json:"strict"`
	Schema map[string]any `json:"schema"`
}

type cacheDetails struct {
	Read  int64 `json:"cached_tokens"`
	Write int64 `json:"cache_write_tokens"`
}

// apart converts counts whose input includes cached tokens into a meter.Usage, whose fields do not overlap.
func (c cacheDetails) apart(input, output int64) meter.Usage {
	return meter.Usage{Input: max(input-c.Read-c.Write, 0), CacheRead: c.Read, CacheWrite: c.Write, Output: output}
}

// content is a message's text, which some servers give as a list of parts.
type content struct {
	text     string
	thinking int // bytes in the other parts
}

func (c *content) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &c.text) == nil {
		return nil
	}
	var parts []struct {
		Type, Text string
		Thinking   json.RawMessage
	}
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		if c.thinking += len(part.Thinking); part.Type == "text" {
			c.text += part.Text
		}
	}
	return err
}

type chatText struct {
	Content   content `json:"content"`
	Refusal   string  `json:"refusal"`
	Reasoning string  `json:"reasoning_content"`
	ToolCalls []struct {
		Function struct{ Arguments string }
	} `json:"tool_calls"`
}

type chatChunk struct {
	Model   string `json:"model"`
	Choices []struct {
		Delta        chatText  `json:"delta"`
		Message      *chatText `json:"message"` // in a whole reply
		FinishReason string    `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		Prompt     int64        `json:"prompt_tokens"`
		Cache      cacheDetails `json:"prompt_tokens_details"`
		Completion int64        `json:"completion_tokens"`
		Total      int64        `json:"total_tokens"`
	} `json:"usage"`
	Error *wire.Failure `json:"error"`
}

// DecodeChat is the wire.Decoder of Chat Completions.
func DecodeChat(tally *wire.Tally, data []byte) (text string, err error) {
	if string(data) == "[DONE]" {
		if tally.Begun && tally.Failure == nil && (!tally.StopIsDue || tally.Counted) {
			tally.Stop = cmp.Or(tally.Stop, wire.Finished)
		}
		return "", nil
	}
	var chunk chatChunk
	if err := json.Unmarshal(data, &chunk); err != nil {
		return "", err
	}
	tally.Model = cmp.Or(chunk.Model, tally.Model)
	tally.Failure = cmp.Or(chunk.Error, tally.Failure)
	if len(chunk.Choices) > 0 {
		choice := chunk.Choices[0]
		tally.StopIsDue = tally.StopIsDue || gjson.GetBytes(data, "choices.0.finish_reason").Exists()
		if choice.Message != nil {
			choice.Delta, choice.FinishReason = *choice.Message, cmp.Or(choice.FinishReason, "stop")
		}
		text = choice.Delta.addTo(tally)
		if !slices.Contains(brokenStops, choice.FinishReason) {
			tally.Stop = cmp.Or(tally.Stop, chatStop(choice.FinishReason))
		} else if tally.Failure == nil {
			tally.Discard(choice.FinishReason)
		}
	}
	if u := chunk.Usage; u != nil && u.Prompt+u.Completion > 0 {
		// Some compatible servers show reasoning only in the total.
		tally.Usage = u.Cache.apart(u.Prompt, max(u.Completion, u.Total-u.Prompt))
		tally.Counted = tally.Stop != "" || tally.Failure != nil || len(chunk.Choices) == 0
		tally.Cost = routersCost(data)
	}
	return text, nil
}

func (c chatText) addTo(tally *wire.Tally) string {
	tally.Begun = true
	tally.Bytes += int64(len(c.Content.text) + c.Content.thinking + len(c.Refusal) + len(c.Reasoning))
	for _, call := range c.ToolCalls {
		tally.Bytes += int64(len(call.Function.Arguments))
	}
	if c.Refusal != "" {
		tally.Stop = wire.Refused
	}
	tally.Content = tally.Content || tally.Bytes > 0 || len(c.ToolCalls) > 0
	return c.Content.text + c.Refusal
}

// brokenStops are what compatible servers end a reply with when they could not finish it.
var brokenStops = []string{"error", "abort", "insufficient_system_resource"}

func chatStop(reason string) wire.Stop {
	switch reason {
	case "":
		return ""
	case "length":
		return wire.Cut
	case "tool_calls", "function_call":
		return wire.CallsTool
	case "content_filter":
		return wire.Refused
	default:
		return wire.Finished
	}
}
