package gateway

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"rein/internal/provider/wire"
	"rein/internal/provider/wire/anthropic"
	"rein/internal/provider/wire/gemini"
	"rein/internal/provider/wire/openai"
	"rein/internal/text/plain"
)

// format is how one API's requests are bounded and its replies read.
type format struct {
	// unbounded names a feature of the request whose cost cannot be known in advance, or returns "".
	unbounded func(body object) string
	// asked returns the request's output limit, or zero if it has none, and the lowest limit that the vendor accepts.
	asked func(body object) (limit, least int64)
	// hold rewrites the request so that it keeps to the output limit and is billed at the list price.
	hold func(body object, limit int64, host string)
	// thinks reports whether the model may spend its output limit on thinking.
	thinks func(body object) bool
	// counting makes the free request for a prompt's tokens. It is nil if the API has none.
	counting    func(path, model string, body object) (string, object)
	decode      wire.Decoder
	ping        string // what the API's clients pass over in a stream
	longest     int64  // the limit of a request that gives none
	finalStatus int    // an HTTP status that this API's clients do not retry
}

var (
	messagesFormat = format{
		unbounded: messagesUnbounded, asked: messagesAsked, hold: holdMessages, counting: countMessages, decode: anthropic.Decode,
		thinks: func(body object) bool { return body.has("thinking") && body["thinking"].Get("type").Str != "disabled" },
		ping:   "event: ping\ndata: {\"type\": \"ping\"}\n\n", longest: 32_000, finalStatus: http.StatusPaymentRequired,
	}
	responsesFormat = format{
		unbounded: responsesUnbounded, asked: responsesAsked, hold: holdResponses, counting: countResponses, decode: openai.DecodeResponses,
		thinks: func(body object) bool { return body.has("reasoning") },
		ping:   "\n", longest: 128_000, finalStatus: http.StatusBadRequest,
	}
	chatFormat = format{
		unbounded: chatUnbounded, asked: chatAsked, hold: holdChat, decode: openai.DecodeChat,
		thinks: func(body object) bool { return body.has("reasoning_effort") },
		ping:   "\n", longest: 16_384, finalStatus: http.StatusBadRequest,
	}
	geminiFormat = format{
		unbounded: geminiUnbounded, asked: geminiAsked, hold: holdGemini, counting: countGemini, decode: gemini.Decode,
		thinks: func(body object) bool { return body["generationConfig"].Get("thinkingConfig").Exists() },
		ping:   "\n", longest: 65_536, finalStatus: http.StatusBadRequest,
	}
)

// route is an endpoint that the gateway forwards.
type route struct {
	format

	model   string // set if the URL's path names the model
	free    bool   // it counts tokens, which no vendor bills
	streams bool   // the path asks for a stream, and not the body
}

var geminiPath = plain.Pattern(`^/v1(?:beta|alpha)?/models/([\w.-]+):(generateContent|streamGenerateContent|countTokens)$`)

func routeOf(r *http.Request) (to route, known bool) {
	if r.Method != http.MethodPost {
		return to, false
	}
	switch path := r.URL.Path; path {
	case "/v1/messages", "/v1/messages/count_tokens":
		return route{format: messagesFormat, free: path != "/v1/messages"}, true
	case "/responses", "/responses/input_tokens":
		return route{format: responsesFormat, free: path != "/responses"}, true
	case "/chat/completions":
		return route{format: chatFormat}, true
	}
	if m := geminiPath().FindStringSubmatch(r.URL.Path); m != nil {
		return route{format: geminiFormat, model: m[1], free: m[2] == "countTokens", streams: m[2] == "streamGenerateContent"}, true
	}
	return to, false
}

// vendorsTool names the first tool that the vendor would run instead of the agent program, or returns "". Such a tool
// has a fee, and everything that it reads is billed, so its cost has no bound.
func vendorsTool(tools gjson.Result, own ...string) string {
	for _, tool := range tools.Array() {
		kind := tool.Get("type").Str
		if !slices.Contains(own, kind) && tool.Get("execution").Str != "client" {
			return "the tool " + kind
		}
		if inner := vendorsTool(tool.Get("tools"), own...); inner != "" {
			return inner
		}
	}
	return ""
}

// unless returns the setting's name and value for an error message, or "" if it is unset or has one of the usual
// values.
func unless(name string, value gjson.Result, usual ...string) string {
	if value.Type == gjson.Null || slices.Contains(usual, value.String()) {
		return ""
	}
	return name + " " + value.Raw
}

func messagesUnbounded(body object) string {
	for _, edit := range body["context_management"].Get("edits.#.type").Array() {
		if !strings.HasPrefix(edit.Str, "clear_") {
			return "the context edit " + edit.Str
		}
	}
	return cmp.Or(
		body.first("container", "mcp_servers", "fallbacks", "thread", "compaction"),
		unless("speed", body["speed"], "standard"), unless("inference_geo", body["inference_geo"], "global"),
		vendorsTool(body["tools"], "", "custom"),
	)
}

// leastThinking is the lowest thinking budget that Anthropic takes. The output limit must be above it.
const leastThinking = 1024

func messagesAsked(body object) (limit, least int64) {
	if body["thinking"].Get("budget_tokens").Exists() {
		least = 2 * leastThinking
	}
	return body["max_tokens"].Int(), least
}

func holdMessages(body object, limit int64, _ string) {
	if thinking := objectOf(body["thinking"]); limit < body["max_tokens"].Int() && thinking["budget_tokens"].Int() > limit/2 {
		thinking.set("budget_tokens", max(limit/2, leastThinking))
		body.set("thinking", thinking)
	}
	body.set("max_tokens", limit)
}

func responsesUnbounded(body object) string {
	own := []string{"function", "custom", "namespace", "local_shell", "apply_patch"}
	for _, tools := range body["input"].Get("#.tools").Array() {
		if tool := vendorsTool(tools, own...); tool != "" {
			return tool
		}
	}
	return cmp.Or(
		body.first("previous_response_id", "conversation", "prompt", "background", "context_management", "image"),
		unless("reasoning.mode", body["reasoning"].Get("mode"), "standard"), vendorsTool(body["tools"], own...),
	)
}

func responsesAsked(body object) (limit, least int64) { return body["max_output_tokens"].Int(), 0 }

func holdResponses(body object, limit int64, host string) {
	body.set("max_output_tokens", limit)
	holdTier(body, host)
}

const openaiHost = "api.openai.com"

// holdTier requests the service tier that the list prices apply to. If a request names no tier, OpenAI uses the one in
// the account's settings.
func holdTier(body object, host string) {
	if body["service_tier"].Str != "flex" && (body.has("service_tier") || host == openaiHost) {
		body.set("service_tier", "default")
	}
}

func chatUnbounded(body object) string {
	return cmp.Or(
		body.first("audio", "prediction", "web_search_options"), unless("n", body["n"], "1"),
		vendorsTool(body["tools"], "function", "custom"),
	)
}

func chatAsked(body object) (limit, least int64) {
	return cmp.Or(body["max_completion_tokens"].Int(), body["max_tokens"].Int()), 0
}

func holdChat(body object, limit int64, host string) {
	// Compatible servers are more likely to support the older max_tokens, but OpenAI's newer models reject it.
	if body.has("max_tokens") || host != openaiHost && !body.has("max_completion_tokens") {
		body.set("max_tokens", limit)
	}
	if body.has("max_completion_tokens") || !body.has("max_tokens") {
		body.set("max_completion_tokens", limit)
	}
	if body.has("stream") {
		options := objectOf(body["stream_options"])
		options.set("include_usage", true)
		body.set("stream_options", options)
	}
	holdTier(body, host)
}

func geminiUnbounded(body object) string {
	config := objectOf(body["generationConfig"])
	for _, o := range []object{body, config} {
		for key := range o {
			if strings.Contains(key, "_") { // the API also accepts snake_case, which could override the limit
				return key
			}
		}
	}
	for _, tool := range body["tools"].Array() {
		for kind := range objectOf(tool) {
			if kind != "functionDeclarations" {
				return "the tool " + kind
			}
		}
	}
	for _, modality := range config["responseModalities"].Array() {
		if !strings.EqualFold(modality.Str, "text") {
			return "output of the kind " + modality.Str
		}
	}
	return cmp.Or(
		body.first("cachedContent"), unless("candidateCount", config["candidateCount"], "1"),
		unless("serviceTier", body["serviceTier"], "standard", "flex"),
	)
}

func geminiAsked(body object) (limit, least int64) {
	return objectOf(body["generationConfig"])["maxOutputTokens"].Int(), 0
}

func holdGemini(body object, limit int64, _ string) {
	config := objectOf(body["generationConfig"])
	config.set("maxOutputTokens", limit)
	if thinking := objectOf(config["thinkingConfig"]); thinking["thinkingBudget"].Int() >= limit {
		thinking.set("thinkingBudget", limit/2)
		config.set("thinkingConfig", thinking)
	}
	body.set("generationConfig", config)
}
