package environ

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// AgentVariable is set for agents, and for gates, which run what agents wrote.
// rein takes no person's decision from a process that has it.
const AgentVariable = "REIN_AGENT"

// needed are the variables that building and testing take, as globs in upper case.
var needed = slices.Concat(
	// The session, its locale and its paths.
	strings.Fields(`PATH HOME USER LOGNAME SHELL PWD OLDPWD SHLVL _ HOSTNAME TMPDIR TMP TEMP TERM COLORTERM NO_COLOR FORCE_COLOR CI
		LANG LANGUAGE LC_* TZ TZDIR LOCALE_ARCHIVE XDG_*_HOME XDG_*_DIRS MANPATH EDITOR PAGER SOURCE_DATE_EPOCH
		SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT USERPROFILE APPDATA LOCALAPPDATA PROGRAMFILES* PROGRAMDATA __CF_USER_TEXT_ENCODING`),
	// Proxies and certificates.
	strings.Fields(`*_PROXY SSL_CERT_* *_CA_BUNDLE GIT_SSL_CAINFO`),
	// Git's identity and settings.
	strings.Fields(`GIT_AUTHOR_* GIT_COMMITTER_* GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM GIT_EXEC_PATH EMAIL`),
	// Toolchains.
	strings.Fields(`CC CXX AR LD CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH *_INCLUDE_PATH LIBRARY_PATH LD_LIBRARY_PATH DYLD_*_PATH PKG_CONFIG*
		CMAKE_* CTEST_* CCACHE_* MAKEFLAGS SDKROOT DEVELOPER_DIR MACOSX_DEPLOYMENT_TARGET HOMEBREW_* NIX_* ASDF_* MISE_*
		GO111MODULE GOARCH GOBIN GOCACHE GODEBUG GOENV GOEXPERIMENT GOFLAGS GOGC GOINSECURE GOMAXPROCS GOMEMLIMIT GOMODCACHE GONOPROXY
		GONOSUMDB GOOS GOPATH GOPRIVATE GOPROXY GOROOT GOSUMDB GOTMPDIR GOTOOLCHAIN GOWORK GOCOVERDIR CGO_* GOLANGCI_LINT_CACHE
		NODE_* NPM_CONFIG_* NVM_* FNM_* VOLTA_* COREPACK_* PNPM_* YARN_* BUN_* DENO_* PLAYWRIGHT_BROWSERS_PATH
		PYTHON* PYTEST_* PYENV_* VIRTUAL_ENV* CONDA_* MAMBA_* PIP_* UV_* POETRY_* CARGO_* RUST*
		JAVA_* JDK_* CLASSPATH M2_HOME MAVEN_* GRADLE_* SDKMAN_* ANDROID_HOME ANDROID_SDK_ROOT DOTNET_* GEM_HOME GEM_PATH RBENV_* PERL5LIB`),
	// The options of rein and of the agent programs.
	strings.Fields(`REIN_* CLAUDE_* ANTHROPIC_* CODEX_* OPENAI_* GEMINI_* OPENCODE_* GOOGLE_GEMINI_BASE_URL GOOGLE_CLOUD_PROJECT
		DISABLE_* DO_NOT_TRACK MAX_THINKING_TOKENS MCP_*TIMEOUT BASH_*_TIMEOUT_MS`),
)

// Split divides an environment into what an agent and its code get, and the rest. They get what a build needs,
// unless it looks like a credential or holdsSecret says that it has one, and whatever the patterns in passed name.
func Split(env, passed []string, holdsSecret func(name, value string) bool) (given, withheld []string) {
	given = []string{}
	for _, setting := range env {
		name, value, _ := strings.Cut(setting, "=")
		upper := strings.ToUpper(name)
		// No request gets out without a proxy's own password.
		isProxy := strings.HasSuffix(upper, "_PROXY")
		if Matches(passed, name) ||
			Matches(needed, upper) && (isProxy || !isCredential(upper, value) && !holdsSecret(name, value)) {
			given = append(given, setting)
		} else {
			withheld = append(withheld, setting)
		}
	}
	return given, withheld
}

var credentialName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`SECRET|PASSW|PASSPHRASE|CREDENTIAL|HEADERS|CONNECTION_?STRING|` +
		`(TOKENS?|KEYS?|AUTH|PASS|COOKIES?|_(PWD?|PSW|PAT|CREDS|JWT))\d*(_|$)`)
})

// credentialValue matches a setting within a value, as in a list of options, a connection string or JSON.
// A colon alone does not count, since it also divides a list of folders.
var credentialValue = sync.OnceValue(func() *regexp.Regexp {
	const word = `(pass(word|wd|phrase)?|pwd?|token|secret|credential|key|auth(orization)?)s?\d*`
	return regexp.MustCompile(`(?i)://[^/\s@]+@|` + word + `(\s*=|\\?["']\s*:|:\s)|` +
		`(^|\s)--?[\w.-]*` + word + `\s+[^\s-]`)
})

func isCredential(name, value string) bool {
	isCount := strings.HasSuffix(name, "TOKENS") && strings.Trim(value, "0123456789") == ""
	return !isCount && credentialName().MatchString(name) || credentialValue().MatchString(value)
}

// Matches reports whether a variable's name fits one of the globs.
func Matches(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		fits, _ := path.Match(glob, name) // A glob that is not valid names nothing.
		return fits
	})
}

// Only returns the variables whose names fit one of the globs.
func Only(env []string, globs ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return !Matches(globs, name)
	})
}

// Names lists an environment's names, in order.
func Names(env []string) (names []string) {
	for _, setting := range env {
		name, _, _ := strings.Cut(setting, "=")
		names = append(names, name)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
