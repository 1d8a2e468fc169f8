package provider

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"rein/internal/text/plain"
)

// The variables that hold the headers which a company's gateway wants, as each vendor's own programs read them.
const (
	AnthropicHeaders = "ANTHROPIC_CUSTOM_HEADERS"
	OpenAIHeaders    = "OPENAI_CUSTOM_HEADERS"
	GeminiHeaders    = "GEMINI_CLI_CUSTOM_HEADERS"
)

// nextHeader matches where gemini starts another header.
var nextHeader = plain.Pattern(`,(\s*[\w-]+:)`)

// ParseHeaders reads the value of a variable, which has a "Name: value" on each line. It passes over a line with no
// colon, as the vendors' programs do, and reports whether all the rest could be sent.
func ParseHeaders(variable, text string) (headers http.Header, ok bool) {
	if variable == GeminiHeaders {
		text = nextHeader().ReplaceAllString(text, "\n$1")
	}
	headers, ok = http.Header{}, true
	for line := range strings.Lines(text) {
		if name, value, found := strings.Cut(line, ":"); found {
			name, value = strings.TrimSpace(name), strings.TrimSpace(value)
			ok = ok && httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value)
			headers.Set(name, value)
		}
	}
	return headers, ok
}

// Headers reads the headers in the first of the variables that is set.
func (c Config) Headers(variables ...string) (http.Header, error) {
	for _, variable := range variables {
		if text, origin := c.Setting(variable); text != "" {
			headers, ok := ParseHeaders(variable, text)
			if !ok { // The line is not shown, since it may hold a secret.
				return nil, Errorf(Fatal, "%s has a header that cannot be sent; write each as `Name: value`", origin)
			}
			return headers, nil
		}
	}
	return http.Header{}, nil
}

var credentialHeader = plain.Pattern(`(?i)auth|key|token|secret|password|cookie|signature`)

// HeaderSecrets lists the credentials among headers, going by their names, and without a scheme such as Bearer.
func HeaderSecrets(headers http.Header) (secrets []string) {
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if value := headers.Get(name); credentialHeader().MatchString(name) {
			secrets = append(secrets, value[strings.LastIndex(value, " ")+1:])
		}
	}
	return secrets
}

// CheckKey refuses a key or a token that no header can carry. The origin is as Config.Setting gives it.
func CheckKey(key, origin string) error {
	if strings.ContainsFunc(key, unicode.IsControl) {
		return Errorf(Fatal, "%s has a line break or control character in it; paste it again", origin)
	}
	return nil
}
