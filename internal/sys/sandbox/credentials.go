package sandbox

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/sys/environ"
	"rein/internal/sys/paths"
)

// inHome are the files and folders, in a home folder, that hold credentials. A shell's start-up
// files and history are among them, since people export tokens there.
var inHome = strings.Fields(`
	.ssh .gnupg .aws .azure .kube .docker/config.json .oci .netrc .git-credentials .pypirc .pgpass .my.cnf .s3cfg .boto
	.vault-token .terraformrc .terraform.d/credentials.tfrc.json .pulumi/credentials.json .databrickscfg .snowflake .dbt
	.password-store .1password .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings-security.xml
	.composer/auth.json .huggingface .kaggle .fly/config.yml .sentryclirc .wrangler .mozilla .pki .env .envrc .secrets
	.claude .claude.json .codex .gemini .openclaw/openclaw.json .openclaw/credentials .openclaw/.env
	.bashrc .bash_profile .bash_login .profile .zshrc .zshenv .zprofile .zlogin
	.bash_history .zsh_history .python_history .node_repl_history .psql_history .mysql_history
	Library/Cookies Library/Safari Library/Mail
`)

// inConfig, inData and inCache are the same under the XDG folders. On macOS, Application Support has inConfig too.
var (
	inConfig = strings.Fields(`
		rein gh hub glab-cli tea gcloud doctl heroku netlify op rclone sops stripe github-copilot fish
		git/credentials containers/auth.json helm/registry pypoetry/auth.toml google-chrome chromium Google/Chrome Firefox
	`)
	inData  = strings.Fields(`keyrings kwalletd opencode uv/credentials com.vercel.cli fish`)
	inCache = strings.Fields(`huggingface/token huggingface/stored_tokens`)
)

// toolSettings are read by every build, for a mirror or a proxy, so they are hidden only if they hold a credential.
var toolSettings = strings.Fields(`
	.npmrc .yarnrc .yarnrc.yml .bunfig.toml bunfig.toml .pip/pip.conf .config/pip/pip.conf .config/uv/uv.toml .condarc
	.m2/settings.xml .gradle/gradle.properties .cargo/config.toml .bundle/config .curlrc .wgetrc
`)

// namingVariables name a file or a folder of credentials.
var namingVariables = strings.Fields(`
	KUBECONFIG GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE
	AWS_WEB_IDENTITY_TOKEN_FILE AZURE_CONFIG_DIR DOCKER_CONFIG GH_CONFIG_DIR GNUPGHOME NETRC PGPASSFILE
	CLAUDE_CONFIG_DIR CODEX_HOME
`)

// Guarding returns the policy that keeps from a command the credentials of the user whose
// environment is env, and rein's state. Nothing in the allowed paths is kept from it.
func Guarding(env []string, state string, allowed []string) Policy {
	allowed = slices.DeleteFunc(resolved(allowed), func(path string) bool { return paths.Holds(state, path) })
	notAllowed := func(all []string) []string {
		return slices.DeleteFunc(resolved(all), func(path string) bool { return slices.Contains(allowed, path) })
	}
	p := places{env: env}
	git := p.git()
	hidden, sockets := slices.Concat(p.credentials(), git.settings, git.stores), slices.Concat(p.sockets(), git.sockets)
	return Policy{Writable: allowed, Hidden: append(notAllowed(hidden), state), Sockets: notAllowed(sockets)}
}

func (p places) credentials() (found []string) {
	home := p.first("", "HOME")
	add := func(folder string, names []string) {
		for _, name := range names {
			found = append(found, in(folder, name))
		}
	}
	add(home, inHome)
	add(p.first(in(home, ".config"), "XDG_CONFIG_HOME"), inConfig)
	add(in(home, "Library/Application Support"), inConfig)
	add(p.first(in(home, ".local/share"), "XDG_DATA_HOME"), inData)
	add(p.first(in(home, ".cache"), "XDG_CACHE_HOME"), inCache)
	add(p.first("", "CARGO_HOME"), []string{"credentials", "credentials.toml"})
	add("/", []string{"run/secrets", "etc/shadow"})
	for _, name := range toolSettings {
		if holdsCredential(in(home, name)) {
			found = append(found, in(home, name))
		}
	}
	for _, name := range namingVariables {
		found = append(found, filepath.SplitList(environ.Get(p.env, name))...)
	}
	return slices.DeleteFunc(found, func(path string) bool { return !filepath.IsAbs(path) })
}

// IsToolLogin reports whether a file, wherever it lies, is a tool's settings with a credential in them.
func IsToolLogin(file string) bool {
	name := filepath.ToSlash(file)
	return slices.ContainsFunc(toolSettings, func(settings string) bool {
		base := path.Base(settings)
		if strings.HasPrefix(base, "config") { // That name says nothing without its folder.
			base = settings
		}
		rest, found := strings.CutSuffix(name, base)
		return found && strings.HasSuffix(rest, "/")
	}) && holdsCredential(file)
}

var (
	credentialSetting = pattern(`(?im)^[^#;\n]*((auth|token|password|secret)\w*"?\s*[=:>]\s*"?[^\s$"<]{6}|://[^/\s:]+:[^/\s$]+@)`)
	holdsCredential   = (&remembered[bool]{find: func(text []byte) bool { return credentialSetting().Match(text) }}).in
)

// sockets lists the services that would act for a command with the user's rights: key agents,
// container engines, and the session's bus, behind which the keyring is.
func (p places) sockets() []string {
	home := p.first("", "HOME")
	found := []string{
		p.first("", "SSH_AUTH_SOCK"), p.first("", "XDG_RUNTIME_DIR"),
		strings.TrimPrefix(p.first("", "DOCKER_HOST"), "unix://"), strings.TrimPrefix(p.first("", "CONTAINER_HOST"), "unix://"),
		"/run/docker.sock", "/var/run/docker.sock", "/run/podman", "/run/containerd", "/run/user",
	}
	for name := range strings.FieldsSeq(".ssh .gnupg .1password .docker .colima .orbstack .rd .lima") {
		found = append(found, in(home, name))
	}
	for _, pattern := range []string{"/tmp/ssh-*", "/tmp/tmux-*", "/private/tmp/com.apple.launchd.*"} {
		matches, _ := filepath.Glob(pattern) // The patterns are valid.
		found = append(found, matches...)
	}
	return slices.DeleteFunc(found, func(path string) bool { return !filepath.IsAbs(path) })
}

// Gaps says what of a policy this system cannot enforce, for a person. It is empty if all of it holds.
func (p Policy) Gaps() string {
	switch {
	case !Available():
		return "this system has no sandbox, so nothing keeps an agent's commands from reading your credentials, " +
			"or from changing files outside its private copy"
	case !ClosesSockets() && slices.ContainsFunc(p.Sockets, paths.Exists):
		return "this kernel cannot close unix sockets, so an agent that looks for them can use your ssh agent or Docker"
	default:
		return ""
	}
}
