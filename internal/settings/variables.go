package settings

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/settings/trust"
	"rein/internal/sys/environ"
	"rein/internal/sys/paths"
	"rein/internal/text/diag"
)

// variable has a file if it is from a .env.
type variable struct{ name, value, origin, file string }

// Lookup reads a variable, and says where it is set: "the environment", ".env",
// or the path of the work folder's .env. The origin of an unset one is empty.
func (s *Settings) Lookup(name string) (value, origin string) {
	v := s.variables[name]
	return v.value, v.origin
}

// Model is the model of a step that asks for none, and of a tier that has none.
func (s *Settings) Model() string { return s.model }

// Passed lists as NAME=value the variables that match names or globs of names, from the
// environment and then a .env. It is the only way from a .env to a child process.
func (s *Settings) Passed(patterns []string) (env []string) {
	for _, name := range slices.Sorted(maps.Keys(s.variables)) {
		if environ.Matches(patterns, name) {
			env = append(env, name+"="+s.variables[name].value)
		}
	}
	return environ.Without(env, TokenVariable, trust.Variable)
}

// EnvWith is Env, and what Passed adds to it.
func (s *Settings) EnvWith(patterns []string) []string {
	return append(slices.Clone(s.Env), slices.DeleteFunc(s.Passed(patterns), func(entry string) bool {
		return slices.Contains(s.Env, entry)
	})...)
}

func (r *reader) readVariables(options Options) {
	s := r.settings
	s.Env, s.Secrets = environ.Without(options.Environ, TokenVariable, trust.Variable), slices.Clone(options.Environ)
	for _, entry := range options.Environ {
		name, value, _ := strings.Cut(entry, "=")
		s.variables[name] = variable{name: name, value: value, origin: "the environment"}
	}
	for i, dir := range options.projectDirs() {
		r.readDotenv(filepath.Join(dir, ".env"), i == 0)
	}
	r.findModel()
}

func (r *reader) readDotenv(path string, inStartDir bool) {
	if paths.IsFolder(path) {
		return // a Python environment often has this name
	}
	// The file may be meant for another program, so nothing in it stops a run.
	text, _ := r.text(path, diag.Warning)
	variables, problems := parseDotenv(path, text)
	r.Problems.Add(problems...)
	s := r.settings
	for _, v := range slices.Backward(variables) {
		s.Secrets = append(s.Secrets, v.name+"="+v.value)
		if v = s.anchored(v); s.isSet(v.name) || neverFromDotenv().MatchString(v.name) || !s.admits(v) {
			continue
		}
		if inStartDir {
			v.origin = ".env"
		}
		s.variables[v.name] = v
	}
}

// isSet also counts a proxy's variable that the environment has in the other letter case.
func (s *Settings) isSet(name string) bool {
	_, set := s.variables[name]
	return set || slices.Contains(provider.ProxyVariables, name) && slices.ContainsFunc(provider.ProxyVariables, func(other string) bool {
		return strings.EqualFold(name, other) && s.variables[other].value != "" && s.variables[other].file == ""
	})
}

// findModel takes a .env's plain MODEL only beside a tier's variable. Alone, it is as likely to be the application's.
func (r *reader) findModel() {
	s := r.settings
	own, named := s.variables["REIN_MODEL"]
	bare := s.variables["MODEL"]
	switch {
	case named && (own.file == "" || bare.file != "" || bare.value == ""):
		s.model = own.value
	case bare.file == "" || slices.ContainsFunc(flow.Tiers, func(tier string) bool {
		return s.variables["MODEL_"+strings.ToUpper(tier)].file == bare.file
	}):
		s.model = bare.value
	case bare.value != "" && paths.IsFolder(filepath.Join(filepath.Dir(bare.file), "flows")):
		r.Problems.Add(diag.Warnf(diag.Pos{File: bare.file}, "no_effect", "MODEL is taken for the application's, and not for rein's").
			WithHint("set REIN_MODEL there: to a model, or to nothing if that is right"))
	}
	s.model = strings.TrimSpace(s.model)
}

// TokenVariable sets the web server's token. No child gets it: with it, an agent could approve its own work.
const TokenVariable = "REIN_TOKEN"
