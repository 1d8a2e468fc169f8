// Package gemini is the wire format of Google's generateContent API.
package gemini

import (
	"cmp"
	"encoding/json"

	"rein/internal/meter"
	"rein/internal/provider/wire"
)

type chunk struct {
	ModelVersion string
	Candidates   []struct {
		Content struct {
			Parts []struct {
				Text         string
				Thought      bool
				FunctionCall json.RawMessage
			}
		}
		FinishReason string
	}
	PromptFeedback struct{ BlockReason string }
	Usage          *struct {
		Prompt     int64 `json:"promptTokenCount"` // includes cached tokens
		Cached     int64 `json:"cachedContentTokenCount"`
		ToolUse    int64 `json:"toolUsePromptTokenCount"`
		Candidates int64 `json:"candidatesTokenCount"` // excludes thoughts
		Thoughts   int64 `json:"thoughtsTokenCount"`
	} `json:"usageMetadata"`
	Error *wire.Failure
}

// Decode is the wire.Decoder of this format.
func Decode(tally *wire.Tally, data []byte) (text string, err error) {
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return "", err
	}
	tally.Model, tally.Failure = cmp.Or(c.ModelVersion, tally.Model), cmp.Or(c.Error, tally.Failure)
	reason := c.PromptFeedback.BlockReason
	for _, candidate := range c.Candidates {
		tally.Begun, reason = true, cmp.Or(candidate.FinishReason, reason)
		for _, part := range candidate.Content.Parts {
			tally.Content = true
			tally.Bytes += int64(len(part.Text) + len(part.FunctionCall))
			if !part.Thought {
				text += part.Text
			}
		}
	}
	tally.Stop = cmp.Or(stop(reason), tally.Stop)
	if u := c.Usage; u != nil && u.Prompt > 0 {
		tally.Usage = meter.Usage{Input: max(u.Prompt-u.Cached, 0) + u.ToolUse, CacheRead: u.Cached, Output: u.Candidates + u.Thoughts}
		tally.Counted = tally.Stop != ""
	}
	return text, nil
}

// stop cannot tell a tool call from an answer, since both end in STOP.
func stop(reason string) wire.Stop {
	switch reason {
	case "":
		return ""
	case "STOP":
		return wire.Finished
	case "MAX_TOKENS":
		return wire.Cut
	default:
		return wire.Refused
	}
}
