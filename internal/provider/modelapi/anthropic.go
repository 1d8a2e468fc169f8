package modelapi

import (
	"net/http"
	"strings"

	"rein/internal/provider"
	"rein/internal/provider/wire/anthropic"
)

// NewAnthropic returns the provider named anthropic.
func NewAnthropic(config provider.Config) provider.Provider { return &api{messagesDialect(), config} }

// NewAPI returns the provider named api: the Messages API at exactly the address
// given, with settings of its own.
func NewAPI(config provider.Config) provider.Provider {
	d := messagesDialect()
	d.name, d.keySetting, d.urlSetting, d.vendorURL, d.maxTokens = "api", "API_KEY", "API_URL", "", 4096
	d.tokenSetting, d.headersSetting = "", ""
	d.path = func(given string) string { return given }
	return &api{d, config}
}

func messagesDialect() dialect {
	return dialect{
		name: "anthropic", keySetting: "ANTHROPIC_API_KEY", urlSetting: "ANTHROPIC_BASE_URL",
		tokenSetting: "ANTHROPIC_AUTH_TOKEN", headersSetting: provider.AnthropicHeaders,
		vendorURL: "https://api.anthropic.com", maxTokens: defaultMaxTokens,
		efforts: []string{"low", "medium", "high", "xhigh", "max"}, tiers: provider.ClaudeTiers(),
		path: messagesPath, body: messagesBody, decode: anthropic.Decode,
		authorize: func(header http.Header, key string) {
			if key != "" {
				header.Set("X-Api-Key", key)
			}
			header.Set("Anthropic-Version", anthropic.Version)
		},
	}
}

func messagesPath(base string) string {
	if base = strings.TrimRight(base, "/"); strings.HasSuffix(base, "/messages") {
		return base
	}
	return strings.TrimSuffix(base, "/v1") + "/v1/messages"
}

func messagesBody(q question) any {
	system, turns := provider.SplitSystem(q.messages)
	body := anthropic.Request{Model: q.model, MaxTokens: q.maxTokens, Stream: true, System: system, Temperature: q.temperature}
	for _, m := range turns {
		body.Messages = append(body.Messages, anthropic.Message{Role: m.Role, Content: m.Text})
	}
	body.Output.Effort = q.effort
	if q.schema != nil {
		body.Output.Format = &anthropic.Format{Type: "json_schema", Schema: q.schema}
	}
	return body
}
