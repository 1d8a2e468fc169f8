package modelapi

import (
	"cmp"
	"net/http"
	"strings"

	"rein/internal/provider"
	"rein/internal/provider/wire/openai"
)

// NewOpenAI returns the provider named openai.
func NewOpenAI(config provider.Config) provider.Provider {
	return &api{config: config, dialect: dialect{
		name: "openai", keySetting: "OPENAI_API_KEY", urlSetting: "OPENAI_BASE_URL", headersSetting: provider.OpenAIHeaders,
		vendorURL: "https://api.openai.com", keyOptional: true, maxTokens: defaultMaxTokens,
		efforts: []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"},
		tiers:   provider.OpenAITiers(),
		path:    chatPath, body: chatBody, decode: openai.DecodeChat,
		authorize: func(header http.Header, key string) {
			if key != "" {
				header.Set("Authorization", "Bearer "+key)
			}
		},
	}}
}

func chatPath(base string) string {
	const endpoint = "/chat/completions"
	return strings.TrimSuffix(cmp.Or(strings.TrimRight(base, "/"), "/v1"), endpoint) + endpoint
}

func chatBody(q question) any {
	body := openai.ChatRequest{
		Model: q.model, Stream: true, StreamOptions: openai.StreamOptions{IncludeUsage: true},
		Temperature: q.temperature, ReasoningEffort: q.effort,
	}
	// OpenAI's reasoning models reject max_tokens, and other servers may ignore max_completion_tokens.
	if strings.HasSuffix(q.host, ".openai.com") || strings.HasSuffix(q.host, ".azure.com") ||
		strings.HasPrefix(q.model, "gpt-") && !strings.HasPrefix(q.model, "gpt-oss") {
		body.MaxCompletionTokens = q.maxTokens
	} else {
		body.MaxTokens = q.maxTokens
	}
	for _, m := range q.messages {
		body.Messages = append(body.Messages, openai.Message{Role: m.Role, Content: m.Text})
	}
	if q.schema != nil {
		body.ResponseFormat = &openai.ResponseFormat{
			Type: "json_schema", Schema: openai.NamedSchema{Name: "answer", Strict: true, Schema: q.schema},
		}
	}
	return body
}
