package settings

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"
)

// Home is the folder of rein's state. Only the environment can move it: a
// project's .env could otherwise put it within an agent's reach.
func Home(environ []string) (string, error) {
	if dir := getenv(environ, "REIN_HOME"); dir != "" {
		return filepath.Abs(expandHome(dir, homeDir(environ)))
	}
	if dir := baseDir(environ, "XDG_STATE_HOME", ".local/state"); dir != "" {
		return filepath.Abs(dir)
	}
	return "", errors.New("there is no folder to keep runs in: set REIN_HOME or HOME")
}

// baseDir is rein's folder under an XDG base, which counts only if it is absolute.
func baseDir(environ []string, variable, underHome string) string {
	if dir := getenv(environ, variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "rein")
	}
	if home := homeDir(environ); home != "" {
		return filepath.Join(home, underHome, "rein")
	}
	return ""
}

func homeDir(environ []string) string {
	return cmp.Or(getenv(environ, "HOME"), getenv(environ, "USERPROFILE"))
}

// getenv takes the last of several entries, as a child process would.
func getenv(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func startsAtHome(path string) bool { return path == "~" || strings.HasPrefix(path, "~/") }

func expandHome(path, home string) string {
	if home != "" && startsAtHome(path) {
		return filepath.Join(home, path[1:])
	}
	return path
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
