package codex

import (
	"path/filepath"
	"strings"

	"github.com/BurntSushi/toml"

	"rein/internal/provider"
	"rein/internal/provider/agent"
	"rein/internal/sys/paths"
)

const (
	storeSetting = "cli_auth_credentials_store"
	loginRemedy  = "set a valid OPENAI_API_KEY, or log in with `codex login`"
)

// readLogin reads the answer to `codex login status`, which is only words.
func readLogin(said string, exitCode int) agent.Account {
	switch {
	case strings.Contains(said, "Not logged in"):
		return agent.NoAccount
	case exitCode != 0:
		return agent.Account{}
	case strings.Contains(said, "using ChatGPT"):
		return agent.Account{LoggedIn: true, Billing: agent.Subscription}
	case strings.Contains(said, "API key"), strings.Contains(said, "Bedrock"):
		return agent.Account{LoggedIn: true, Billing: agent.API}
	default:
		return agent.Account{LoggedIn: true}
	}
}

// setLoginStore passes on the one setting of the user's that says where the login is.
func (s *stream) setLoginStore() error {
	var config struct {
		Store string `toml:"cli_auth_credentials_store"`
	}
	path := filepath.Join(s.home, "config.toml")
	_, _ = toml.DecodeFile(path, &config) // Most users have none, and codex then uses its file.
	if s.Gateway != nil || config.Store != "keyring" && config.Store != "auto" {
		return nil
	}
	set(s.Invocation, storeSetting, config.Store)
	if config.Store == "auto" && paths.Exists(filepath.Join(s.home, "auth.json")) {
		return nil
	}
	s.keyring = "set " + storeSetting + ` = "file" in ` + path + " and run `codex login` again, or set OPENAI_API_KEY"
	if len(s.Request.Project.Deny) > 0 { // See setRules. The keyring's entry is named after the home folder.
		return provider.Errorf(provider.Fatal, "codex cannot both follow deny rules and find its login in the system's keyring; %s", s.keyring)
	}
	return nil
}

// loginAdvice is for a login that was missing or refused.
func (s *stream) loginAdvice() string {
	if s.keyring != "" {
		return "its login is in the system's keyring, which the sandbox may keep from it; " + s.keyring
	}
	return loginRemedy
}
