package media

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/settings"
	"rein/internal/text/jsonnode"
	"rein/internal/text/textfile"
)

const openclawFile = "~/.openclaw/openclaw.json"

// environment is the variables that drivers read: rein's own, under those of openclaw.json.
type environment struct {
	settings *settings.Settings
	home     string
	openclaw map[string]string
	kling    map[string]string // its credentials file
	warnings []string
}

func readEnvironment(s *settings.Settings) *environment {
	e := &environment{settings: s}
	home, _ := s.Lookup("HOME")
	profile, _ := s.Lookup("USERPROFILE")
	if e.home = cmp.Or(home, profile); e.home != "" {
		e.openclaw = e.read(openclawFile, parseOpenclaw)
		e.kling = e.read(klingFile, parseKlingCredentials)
	}
	return e
}

// read reads a file of the home folder that need not exist. The file belongs to
// another program, so a fault in it stops nothing.
func (e *environment) read(name string, parse func(string) (map[string]string, error)) (values map[string]string) {
	file, err := textfile.Read(filepath.Join(e.home, strings.TrimPrefix(name, "~/")))
	if err == nil {
		values, err = parse(file.Text)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		e.warnings = append(e.warnings, fmt.Sprintf("%s is left out: %v", name, err))
	}
	return values
}

func parseOpenclaw(text string) (map[string]string, error) {
	config, err := jsonnode.Open(openclawFile, text)
	if err != nil || config.Get("env").Absent() {
		return nil, err
	}
	env, _ := config.Get("env").Value().(map[string]any)
	if vars, nested := env["vars"].(map[string]any); nested {
		return textsOf(vars), nil
	}
	return textsOf(env), nil
}

func textsOf(object map[string]any) map[string]string {
	texts := map[string]string{}
	for name, value := range object {
		if text, isText := value.(string); isText && strings.TrimSpace(text) != "" {
			texts[name] = text
		}
	}
	return texts
}

// lookup reads the first of the variables that is not blank.
func (e *environment) lookup(names ...string) (value, origin string) {
	for _, name := range names {
		if value, origin = e.openclaw[name], openclawFile; value == "" {
			value, origin = e.settings.Lookup(name)
		}
		if value = strings.TrimSpace(value); value != "" {
			return value, origin
		}
	}
	return "", ""
}

func (e *environment) get(names ...string) string {
	value, _ := e.lookup(names...)
	return value
}

func variablePrefix(slug string) string {
	return "REIN_" + strings.ToUpper(strings.ReplaceAll(slug, "-", "_"))
}

// options are a driver's model and base URL, where they are set.
func (e *environment) options(slug string) settings.Driver {
	prefix := variablePrefix(slug)
	var entry settings.Driver
	for _, name := range slices.Sorted(maps.Keys(e.settings.Media.Drivers)) {
		if other := e.settings.Media.Drivers[name]; slices.ContainsFunc(spellings(name), func(s string) bool { return strings.EqualFold(s, slug) }) {
			entry.Model, entry.URL = cmp.Or(entry.Model, other.Model), cmp.Or(entry.URL, other.URL)
		}
	}
	return settings.Driver{Model: cmp.Or(e.get(prefix+"_MODEL"), entry.Model), URL: cmp.Or(e.get(prefix+"_URL"), entry.URL)}
}

// assignments lists values as NAME=value, each name in the form that name gives it.
func assignments(values map[string]string, name func(string) string) (list []string) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		list = append(list, name(key)+"="+values[key])
	}
	return list
}

// added is what openclaw.json adds to a script's environment.
func (e *environment) added() []string { return assignments(e.openclaw, strings.TrimSpace) }

func (e *environment) secrets() []string {
	return append(e.added(), assignments(e.kling, func(key string) string { return "KLING_" + strings.ToUpper(key) })...)
}
