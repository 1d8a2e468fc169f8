package openai

import (
	"cmp"
	"encoding/json"
	"strings"

	"rein/internal/provider/wire"
)

type response struct {
	Model  string `json:"model"`
	Status string `json:"status"`
	Output []struct {
		Type    string `json:"type"`
		Content []struct{ Type, Text string }
	} `json:"output"`
	Incomplete struct{ Reason string } `json:"incomplete_details"`
	Usage      *struct {
		Input  int64        `json:"input_tokens"`
		Cache  cacheDetails `json:"input_tokens_details"`
		Output int64        `json:"output_tokens"`
	} `json:"usage"`
	Error *wire.Failure `json:"error"`
}

type responseEvent struct {
	response // a whole reply

	Type     string   `json:"type"`
	Response response `json:"response"`
	Delta    any      `json:"delta"`
	Code     string   `json:"code"`
	Message  string   `json:"message"`
}

// DecodeResponses is the wire.Decoder of the Responses API.
func DecodeResponses(tally *wire.Tally, data []byte) (text string, err error) {
	if string(data) == "[DONE]" {
		return "", nil
	}
	var event responseEvent
	if err := json.Unmarshal(data, &event); err != nil {
		return "", err
	}
	tally.Model = cmp.Or(event.Response.Model, event.Model, tally.Model)
	delta, _ := event.Delta.(string)
	tally.Bytes += int64(len(delta))
	switch event.Type {
	case "error":
		tally.Failure = cmp.Or(event.Error, &wire.Failure{Kind: event.Code, Message: event.Message})
	case "response.created", "response.in_progress", "response.queued":
		// A request can still be refused, unbilled, after these.
	case "response.completed", "response.incomplete", "response.failed":
		event.Response.end(tally, strings.TrimPrefix(event.Type, "response."))
	case "response.output_text.delta":
		tally.Begun, tally.Content, text = true, true, delta
	case "":
		event.end(tally, event.Status)
		text = event.text()
		tally.Bytes += int64(len(text))
	default:
		tally.Begun = tally.Begun || strings.HasPrefix(event.Type, "response.")
		tally.Content = tally.Begun
	}
	return text, nil
}

func (r *response) end(tally *wire.Tally, status string) {
	if r.Usage != nil {
		tally.Usage, tally.Counted = r.Usage.Cache.apart(r.Usage.Input, r.Usage.Output), true
	}
	switch {
	case r.Error != nil || status == "failed":
		tally.Failure = cmp.Or(r.Error, &wire.Failure{Message: "the response failed"})
	case r.Incomplete.Reason == "content_filter":
		tally.Stop = wire.Refused
	case status == "incomplete":
		tally.Stop = wire.Cut
	case status == "completed":
		tally.Stop = wire.Finished
	}
	tally.Begun = tally.Begun || tally.Stop != ""
	for _, item := range r.Output {
		switch {
		case item.Type == "web_search_call":
			tally.Usage.WebSearches++
		case strings.HasSuffix(item.Type, "_call") && tally.Stop == wire.Finished:
			tally.Stop = wire.CallsTool
		}
	}
}

func (r *response) text() string {
	var text strings.Builder
	for _, item := range r.Output {
		for _, part := range item.Content {
			if part.Type == "output_text" {
				text.WriteString(part.Text)
			}
		}
	}
	return text.String()
}
