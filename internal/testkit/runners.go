package testkit

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// NodeModules returns the folder of the pinned vitest, jest, mocha, pnpm and yarn.
func NodeModules(t testing.TB) string {
	t.Helper()
	return pinned(t, "the pinned Node test runners", "tools", "runners", "node_modules")
}

// PythonTools returns the Python environment that has the pinned pytest, xdist, coverage, uv and poetry.
func PythonTools(t testing.TB) string {
	t.Helper()
	return pinned(t, "the pinned Python test runners", ".tools", "python")
}

// MavenProject returns a pom.xml that builds offline in the environment from Toolchains.
func MavenProject(t testing.TB) string {
	t.Helper()
	Program(t, "mvn")
	pinned(t, "Maven's local repository", ".tools", "maven")
	return Read(t, Root(), "tools", "runners", "maven", "pom.xml")
}

// Just returns the path of just.
func Just(t testing.TB) string {
	t.Helper()
	path, err := exec.LookPath("just")
	if err == nil {
		return path
	}
	return pinned(t, "just", ".tools", "just", "bin", "just")
}

// ForgeProgram returns the full path of the pinned gitea, gh or glab, never a copy on PATH.
func ForgeProgram(t testing.TB, name string) string {
	t.Helper()
	return pinned(t, "the pinned "+name, ".tools", name, "bin", name)
}

func pinned(t testing.TB, what string, elem ...string) string {
	t.Helper()
	path := filepath.Join(Root(), filepath.Join(elem...))
	if _, err := os.Stat(path); err != nil {
		Missing(t, what, "run `make tools`")
	}
	return path
}

// Toolchains returns an environment in which the pinned test runners and this system's compilers
// work offline. It has a home folder of its own, and nothing of the user's but Go's build cache and
// Rust's toolchains. It does not check that any one program is there.
func Toolchains(t testing.TB) []string {
	t.Helper()
	tools := filepath.Join(Root(), ".tools")
	path := []string{
		filepath.Join(tools, "python", "bin"),
		filepath.Join(Root(), "tools", "runners", "node_modules", ".bin"),
		filepath.Join(tools, "just", "bin"),
	}
	for _, program := range []string{"go", "node", "npm", "cargo", "mvn", "java", "cmake", "just", "git"} {
		found, err := exec.LookPath(program)
		if err == nil && filepath.Dir(found) != "/usr/bin" {
			path = append(path, filepath.Dir(found))
		}
	}
	home, _ := os.UserHomeDir()
	env := []string{
		"HOME=" + Folder(t, nil),
		"PATH=" + strings.Join(append(path, "/usr/bin", "/bin"), string(os.PathListSeparator)),
		"LANG=C.UTF-8",
		"GOCACHE=" + goCache(), "GOPROXY=off", "GOTOOLCHAIN=local",
		"RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(home, ".rustup")),
		"RUSTUP_AUTO_INSTALL=0", "CARGO_NET_OFFLINE=true",
		"npm_config_offline=true", "npm_config_update_notifier=false", "YARN_DISABLE_SELF_UPDATE_CHECK=true",
		"PIP_NO_INDEX=1", "UV_OFFLINE=1", "UV_PYTHON_DOWNLOADS=never", "POETRY_KEYRING_ENABLED=false",
		// Maven reads MAVEN_ARGS only from 3.9 on, so what must hold is in the settings that user.home leads to.
		"MAVEN_OPTS=-XX:TieredStopAtLevel=1 -Dmaven.repo.local=" + filepath.Join(tools, "maven") +
			" -Duser.home=" + Folder(t, map[string]string{".m2/settings.xml": offlineMaven}),
	}
	if os.Getenv("JAVA_HOME") != "" {
		env = append(env, "JAVA_HOME="+os.Getenv("JAVA_HOME"))
	}
	return env
}

const offlineMaven = "<settings><offline>true</offline></settings>\n"

var goCache = sync.OnceValue(func() string {
	cache, _ := exec.Command("go", "env", "GOCACHE").Output()
	return strings.TrimSpace(string(cache))
})
