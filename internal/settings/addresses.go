package settings

import (
	"maps"
	"slices"
	"strings"

	"rein/internal/provider"
	"rein/internal/settings/trust"
	"rein/internal/text/diag"
	"rein/internal/text/plain"
)

// MediaDrivers stands for them all, among the names of providers.
const MediaDrivers = "media"

// neverFromDotenv matches the variables that say where programs, logins and rein's state are, and who is asking.
var neverFromDotenv = plain.Pattern(
	`^(PATH|HOME|USERPROFILE|SYSTEMROOT|XDG_\w+|CLAUDE_CONFIG_DIR|CODEX_HOME|GEMINI_CLI_HOME|REIN_(HOME|TRUST|AGENT))$`)

// readersOf lists the providers whose calls a variable sends elsewhere.
func readersOf(name string) []string {
	switch {
	case slices.Contains(provider.ProxyVariables, name), slices.Contains(provider.CertificateVariables, name):
		return []string{"claude", "codex", "gemini", "opencode", "acp", "anthropic", "openai", "api", MediaDrivers}
	case name == "ANTHROPIC_BASE_URL", name == provider.AnthropicHeaders: // A gateway may route by a header.
		return []string{"claude", "anthropic", "opencode", "acp"}
	case name == "OPENAI_BASE_URL", name == provider.OpenAIHeaders:
		return []string{"codex", "openai", "opencode", "acp", MediaDrivers}
	case name == "GOOGLE_GEMINI_BASE_URL", name == provider.GeminiHeaders:
		return []string{"gemini", "opencode", "acp", MediaDrivers}
	case name == "API_URL":
		return []string{"api"}
	case name == "GOOGLE_GENAI_USE_VERTEXAI":
		return []string{"gemini"}
	case strings.HasPrefix(name, "CLAUDE_CODE_USE_"):
		return []string{"claude"}
	case slices.Contains([]string{"KLING_BASE_URL", "LUMAAI_BASE_URL", "LUMA_BASE_URL", "RUNWAYML_BASE_URL"}, name),
		strings.HasPrefix(name, "REIN_") && strings.HasSuffix(name, "_URL"), holdsHeaders(name):
		return []string{MediaDrivers}
	default:
		return nil
	}
}

// admits leaves out an address of a .env that is not trusted. That is no error yet: an application's
// API_URL is nothing to a run that would not read it.
func (s *Settings) admits(v variable) bool {
	if readersOf(v.name) == nil || strings.TrimSpace(v.value) == "" {
		return true
	}
	if slices.ContainsFunc(s.addresses, func(stronger trust.Request) bool { return stronger.What == v.name }) {
		return false
	}
	request := s.Consent.Ask(v.request())
	if !request.Trusted {
		s.addresses = append(s.addresses, request)
	}
	return request.Trusted
}

// UntrustedAddresses lists the variables that were left out, and that these providers would read.
func (s *Settings) UntrustedAddresses(providers ...string) []trust.Request {
	return slices.DeleteFunc(slices.Clone(s.addresses), func(r trust.Request) bool {
		return !slices.ContainsFunc(readersOf(r.What), func(reader string) bool { return slices.Contains(providers, reader) })
	})
}

func (v variable) request() trust.Request {
	request := trust.Request{
		Pos: diag.Pos{File: v.file}, What: v.name, Effect: trust.Sends, Value: shownAddress(v.value), Content: v.value,
	}
	switch {
	case holdsHeaders(v.name): // Their values may be secrets.
		headers, _ := provider.ParseHeaders(v.name, v.value)
		request.Value = strings.Join(slices.Sorted(maps.Keys(headers)), ", ")
	case slices.Contains(provider.CertificateVariables, v.name):
		request.Value, request.Content = v.value, provider.ReadCertificates(v.value)
	}
	return request
}

// shownAddress is only the host of an address, since the rest is often a secret.
func shownAddress(text string) string {
	if address := provider.WebAddress(text); address != nil {
		return address.Scheme + "://" + address.Host
	}
	return text[strings.LastIndex(text, "@")+1:]
}
