// Package environ reads and trims an environment that is a list of NAME=value.
package environ

import (
	"slices"
	"strings"
)

// Lookup takes the last of several settings, as a child process would.
func Lookup(env []string, name string) (value string, found bool) {
	for _, setting := range slices.Backward(env) {
		if key, value, _ := strings.Cut(setting, "="); key == name {
			return value, true
		}
	}
	return "", false
}

// Get is Lookup for a caller to whom unset and empty are the same.
func Get(env []string, name string) string {
	value, _ := Lookup(env, name)
	return value
}

// Without returns a copy that lacks the named variables. It is never nil, which would
// have a child inherit this process's.
func Without(env []string, names ...string) []string {
	return slices.DeleteFunc(append([]string{}, env...), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains(names, name)
	})
}
