package modeltest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rein/internal/testkit"
)

// Key is the dummy key in the environments that a Server gives.
const Key = "dummy-key-for-tests"

// Env is an environment built from nothing, with a scratch home, in which the
// HTTP providers reach this server. Its PATH holds the system's own folders only.
func (s *Server) Env(t testing.TB) []string { return s.env(t, systemPath) }

// ClaudeEnv is Env with the pinned claude first on PATH and its telemetry off.
// The folders in path come next.
func (s *Server) ClaudeEnv(t testing.TB, path ...string) []string {
	t.Helper()
	return append(s.agentEnv(t, "claude", path),
		"CLAUDE_CODE_TMPDIR="+t.TempDir(),
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1")
}

// CodexEnv is ClaudeEnv for codex, whose telemetry rein itself turns off.
func (s *Server) CodexEnv(t testing.TB, path ...string) []string {
	t.Helper()
	return s.agentEnv(t, "codex", append(path, nodeFolder(t)))
}

// GeminiEnv is ClaudeEnv for gemini.
func (s *Server) GeminiEnv(t testing.TB, path ...string) []string {
	t.Helper()
	return append(s.agentEnv(t, "gemini", append(path, nodeFolder(t))), "GEMINI_TELEMETRY_ENABLED=false")
}

// OpencodeEnv is ClaudeEnv for opencode.
func (s *Server) OpencodeEnv(t testing.TB, path ...string) []string {
	t.Helper()
	return append(s.agentEnv(t, "opencode", path), "OPENCODE_DISABLE_MODELS_FETCH=1")
}

func (s *Server) agentEnv(t testing.TB, name string, path []string) []string {
	t.Helper()
	return s.env(t, strings.Join(slices.Concat([]string{folderWith(t, testkit.Agent(t, name))}, path, []string{systemPath}), ":"))
}

// nodeFolder holds node alone, since its own folder may hold other agent programs.
func nodeFolder(t testing.TB) string { return folderWith(t, testkit.Program(t, "node")) }

func folderWith(t testing.TB, program string) string {
	t.Helper()
	bin := t.TempDir()
	if err := os.Symlink(program, filepath.Join(bin, filepath.Base(program))); err != nil {
		t.Fatal(err)
	}
	return bin
}

const systemPath = "/usr/bin:/bin"

func (s *Server) env(t testing.TB, path string) []string {
	return []string{
		"PATH=" + path, "HOME=" + t.TempDir(),
		"ANTHROPIC_BASE_URL=" + s.URL, "ANTHROPIC_API_KEY=" + Key,
		"OPENAI_BASE_URL=" + s.URL + "/v1", "OPENAI_API_KEY=" + Key,
		"GOOGLE_GEMINI_BASE_URL=" + s.URL, "GEMINI_API_KEY=" + Key,
		// This server refuses to be a proxy, so a request for any other host ends here.
		"HTTPS_PROXY=" + s.URL, "NO_PROXY=127.0.0.1",
	}
}
