package agent

import (
	"cmp"
	"path/filepath"
	"strings"

	"rein/internal/provider"
	"rein/internal/sys/environ"
)

// Env is a child's environment, as NAME=value. Its methods return changed copies.
type Env []string

// Get returns a variable's value.
func (e Env) Get(name string) string { return environ.Get(e, name) }

// With sets a variable.
func (e Env) With(name, value string) Env { return append(e.Without(name), name+"="+value) }

// Without removes variables.
func (e Env) Without(names ...string) Env { return environ.Without(e, names...) }

// Inherit sets a variable from the settings, unless it is set already.
func (e Env) Inherit(config provider.Config, name string) Env {
	if value, _ := config.Setting(name); value != "" && e.Get(name) == "" {
		return e.With(name, value)
	}
	return e
}

// Secrets lists the values that must stay out of messages, going by their names.
func (e Env) Secrets() (values []string) {
	for _, pair := range e {
		name, value, _ := strings.Cut(pair, "=")
		if strings.HasSuffix(name, "KEY") || strings.HasSuffix(name, "TOKEN") || strings.HasSuffix(name, "SECRET") {
			values = append(values, value)
		}
	}
	return values
}

// direct keeps requests for a host away from any proxy.
func (e Env) direct(host string) Env {
	hosts := strings.TrimPrefix(cmp.Or(e.Get("no_proxy"), e.Get("NO_PROXY"))+","+host, ",")
	return e.With("NO_PROXY", hosts).With("no_proxy", hosts)
}

// Folder is the path in a variable, or else the usual one in the home folder.
func (e Env) Folder(variable, inHome string) string {
	return cmp.Or(e.Get(variable), filepath.Join(cmp.Or(e.Get("HOME"), e.Get("USERPROFILE")), inHome))
}
