package gateway

import (
	"maps"
	"strings"
)

// Each API counts a request's tokens at an endpoint of its own, which refuses the members that only shape a reply.

func countMessages(path, _ string, body object) (string, object) {
	return path + "/count_tokens", body.only("model", "messages", "system", "tools", "tool_choice", "thinking", "output_config")
}

func countResponses(path, _ string, body object) (string, object) {
	return path + "/input_tokens", body.only("model", "input", "instructions", "tools", "tool_choice", "reasoning", "text")
}

func countGemini(path, model string, body object) (string, object) {
	inner, outer := maps.Clone(body), object{}
	inner.set("model", "models/"+model)
	outer.set("generateContentRequest", inner)
	return path[:strings.LastIndex(path, ":")] + ":countTokens", outer
}
