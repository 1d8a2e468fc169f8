package claude

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"rein/internal/provider"
	"rein/internal/provider/agent"
	"rein/internal/text/jsonnode"
	"rein/internal/text/textfile"
)

const loginToken = "CLAUDE_CODE_OAUTH_TOKEN"

// user is how a person has set claude up, and what is known of their plan.
type user struct {
	// file is read once, so that no step can change where a later one's calls go.
	file func() userFile
	plan plan
}

// userFile is what rein takes from the user's own settings.json, which claude is not allowed to read.
type userFile struct {
	path   string
	env    map[string]string
	helper bool // a command gives the key
}

func newUser(config provider.Config) *user {
	return &user{file: sync.OnceValue(func() userFile {
		var env agent.Env
		for _, name := range []string{"HOME", "USERPROFILE", "CLAUDE_CONFIG_DIR"} {
			env = env.Inherit(config, name)
		}
		return readUserFile(filepath.Join(env.Folder("CLAUDE_CONFIG_DIR", ".claude"), "settings.json"))
	})}
}

// readUserFile takes a file that cannot be read for an empty one. A run reports it when it reads the deny rules.
func readUserFile(path string) userFile {
	f := userFile{path: path, env: map[string]string{}}
	if !filepath.IsAbs(path) { // There is no home folder.
		return f
	}
	file, err := textfile.Read(path)
	if err != nil {
		return f
	}
	root, _ := jsonnode.ParseJSON5(path, file.Text)
	if env := root.Get("env"); env != nil {
		for _, member := range env.Members {
			f.env[member.Key.Text] = strings.TrimSpace(member.Value.Text)
		}
	}
	f.helper = !root.Get("apiKeyHelper").Absent()
	return f
}

func (f userFile) reseller() string {
	if i := slices.IndexFunc(agent.Anthropic.Resellers, func(name string) bool { return agent.On(f.env[name]) }); i >= 0 {
		return agent.Anthropic.Resellers[i]
	}
	return ""
}

// pays reports whether the key in the file is the one to use. The file's address counts only together with the file's
// key, so that no other credential is sent there.
func (u *user) pays(config provider.Config) bool {
	own, _ := config.Setting(append([]string{loginToken}, agent.Anthropic.Keys...)...)
	resold := slices.ContainsFunc(agent.Anthropic.Resellers, func(name string) bool {
		value, _ := config.Setting(name)
		return agent.On(value)
	})
	if own != "" || resold || agent.WantsLogin(config) {
		return false
	}
	f := u.file()
	return f.reseller() == "" && slices.ContainsFunc(agent.Anthropic.Keys, func(name string) bool { return f.env[name] != "" })
}

func (u *user) access(config provider.Config, _ string) (agent.Access, error) {
	if u.pays(config) {
		f, outer := u.file(), config.Lookup
		config.Lookup = func(name string) (value, origin string) {
			if value = f.env[name]; value != "" {
				return value, f.path
			}
			return outer(name)
		}
	}
	return agent.Anthropic.Access(config)
}

// remedy names the file if it holds a way to pay that works for claude alone.
func (u *user) remedy() string {
	switch f := u.file(); {
	case f.reseller() != "":
		return f.reseller() + " in " + f.path + " has no effect in rein, so set it and the cloud's other variables in the environment"
	case f.helper:
		return "rein does not run the apiKeyHelper in " + f.path + ", so set ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN to what it prints"
	case f.env[loginToken] != "":
		return loginToken + " in " + f.path + " has no effect in rein, so set it in the environment"
	default:
		return "set a valid ANTHROPIC_API_KEY, or log in with `claude auth login`"
	}
}

// readLogin reads the answer to `claude auth status`.
func readLogin(said string, _ int) agent.Account {
	var status struct {
		LoggedIn                     bool
		AuthMethod, SubscriptionType string
	}
	err := json.NewDecoder(strings.NewReader(said[max(strings.Index(said, "{"), 0):])).Decode(&status)
	switch {
	case err != nil:
		return agent.Account{}
	case !status.LoggedIn:
		return agent.NoAccount
	case status.AuthMethod != "claude.ai":
		return agent.Account{LoggedIn: true, Billing: agent.API}
	case status.SubscriptionType == "enterprise": // Some of these plans are billed by use.
		return agent.Account{LoggedIn: true}
	default:
		return agent.Account{LoggedIn: true, Billing: agent.Subscription}
	}
}
