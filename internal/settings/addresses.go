package settings

import (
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
	case name == "ANTHROPIC_BASE_URL":
		return []string{"claude", "anthropic", "opencode"}
	case name == "OPENAI_BASE_URL":
		return []string{"codex", "openai", "opencode", MediaDrivers}
	case name == "GOOGLE_GEMINI_BASE_URL":
		return []string{"gemini", "opencode", MediaDrivers}
	case name == "API_URL":
		return []string{"api"}
	case name == "GOOGLE_GENAI_USE_VERTEXAI":
		return []string{"gemini"}
	case strings.HasPrefix(name, "CLAUDE_CODE_USE_"):
		return []string{"claude"}
	case slices.Contains([]string{"KLING_BASE_URL", "LUMAAI_BASE_URL", "RUNWAYML_BASE_URL"}, name),
		strings.HasPrefix(name, "REIN_") && strings.HasSuffix(name, "_URL"):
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

// request shows only the host of an address, since the rest is often a secret.
func (v variable) request() trust.Request {
	shown := v.value
	if address := provider.WebAddress(v.value); address != nil {
		shown = address.Scheme + "://" + address.Host
	} else if at := strings.LastIndex(shown, "@"); at >= 0 {
		shown = shown[at+1:]
	}
	return trust.Request{Pos: diag.Pos{File: v.file}, What: v.name, Effect: trust.Sends, Value: shown, Content: v.value}
}
