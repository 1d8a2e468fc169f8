package provider

import (
	"strings"

	"rein/internal/text/plain"
)

// ClaudeTiers is the default model of each tier for Anthropic's models.
func ClaudeTiers() map[string]string {
	return map[string]string{"low": "claude-haiku-5-5", "mid": "claude-sonnet-5-5", "high": "claude-opus-5-5"}
}

// OpenAITiers is the default model of each tier for OpenAI's models.
func OpenAITiers() map[string]string {
	return map[string]string{"low": "gpt-6-luna", "mid": "gpt-6.1-sol", "high": "gpt-6-astra"}
}

// GeminiTiers is the default model of each tier for Google's models.
func GeminiTiers() map[string]string {
	return map[string]string{"low": "gemini-3.5-flash-lite", "mid": "gemini-3.8-flash", "high": "gemini-4-carbon"}
}

// fixedSampling matches Anthropic's models from Opus 4.7 on.
var fixedSampling = plain.Pattern(`claude-(opus-4[-.][7-9]\b|[a-z]+-([5-9]|\d\d)\b)`)

// RefusesTemperature reports whether a model is known to refuse a request that sets a temperature.
func RefusesTemperature(model string) bool {
	return fixedSampling().MatchString(strings.ToLower(model))
}
