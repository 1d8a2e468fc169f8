package modeltest

import (
	"os"
	"path/filepath"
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
	bin := t.TempDir()
	if err := os.Symlink(testkit.Agent(t, "claude"), filepath.Join(bin, "claude")); err != nil {
		t.Fatal(err)
	}
	for _, dir := range path {
		bin += ":" + dir
	}
	return append(s.env(t, bin+":"+systemPath),
		"CLAUDE_CODE_TMPDIR="+t.TempDir(),
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1")
}

const systemPath = "/usr/bin:/bin"

func (s *Server) env(t testing.TB, path string) []string {
	return []string{
		"PATH=" + path, "HOME=" + t.TempDir(),
		"ANTHROPIC_BASE_URL=" + s.URL, "ANTHROPIC_API_KEY=" + Key,
		"OPENAI_BASE_URL=" + s.URL + "/v1", "OPENAI_API_KEY=" + Key,
		// This server refuses to be a proxy, so a request for any other host ends here.
		"HTTPS_PROXY=" + s.URL, "NO_PROXY=127.0.0.1",
	}
}
