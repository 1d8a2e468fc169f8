package settings

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"rein/internal/sys/environ"
)

// Home is the folder of rein's state. Only the environment can move it: a
// project's .env could otherwise put it within an agent's reach.
func Home(env []string) (string, error) {
	if dir := environ.Get(env, "REIN_HOME"); dir != "" {
		return filepath.Abs(expandHome(dir, homeDir(env)))
	}
	if dir := baseDir(env, "XDG_STATE_HOME", ".local/state"); dir != "" {
		return filepath.Abs(dir)
	}
	return "", errors.New("there is no folder to keep runs in: set REIN_HOME or HOME")
}

// baseDir is rein's folder under an XDG base, which counts only if it is absolute.
func baseDir(env []string, variable, underHome string) string {
	if dir := environ.Get(env, variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "rein")
	}
	if home := homeDir(env); home != "" {
		return filepath.Join(home, underHome, "rein")
	}
	return ""
}

func homeDir(env []string) string {
	return cmp.Or(environ.Get(env, "HOME"), environ.Get(env, "USERPROFILE"))
}

func startsAtHome(path string) bool { return path == "~" || strings.HasPrefix(path, "~/") }

func expandHome(path, home string) string {
	if home != "" && startsAtHome(path) {
		return filepath.Join(home, path[1:])
	}
	return path
}
