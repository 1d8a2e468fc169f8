package settings

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rein/internal/sys/environ"
	"rein/internal/text/diag"
)

type variable struct{ name, value, origin string }

// Lookup reads a variable, and says where it is set: "the environment", ".env",
// or the path of the work folder's .env. The origin of an unset one is empty.
func (s *Settings) Lookup(name string) (value, origin string) {
	v := s.variables[name]
	return v.value, v.origin
}

func (r *reader) readVariables(options Options) {
	s := r.settings
	s.Env, s.Secrets = slices.Clone(options.Environ), slices.Clone(options.Environ)
	for _, entry := range options.Environ {
		name, value, _ := strings.Cut(entry, "=")
		s.variables[name] = variable{name, value, "the environment"}
	}
	for i, dir := range options.projectDirs() {
		r.readDotenv(filepath.Join(dir, ".env"), i == 0)
	}
	s.Env = environ.Without(s.Env, TokenVariable)
}

func (r *reader) readDotenv(path string, inStartDir bool) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return // a Python environment often has this name
	}
	// The file may be meant for another program, so nothing in it stops a run.
	text, _ := r.text(path, diag.Warning)
	variables, problems := parseDotenv(path, text)
	r.Problems.Add(problems...)
	s := r.settings
	for _, v := range slices.Backward(variables) {
		s.Secrets = append(s.Secrets, v.name+"="+v.value)
		if _, set := s.variables[v.name]; set {
			continue
		}
		if inStartDir {
			v.origin = ".env"
			s.Env = append(s.Env, v.name+"="+v.value)
		}
		s.variables[v.name] = v
	}
}

// parseDotenv expands nothing, since a key may hold a "$". Its problems have no
// line of their own, so that the line, which may hold a secret, is never shown.
func parseDotenv(path, text string) (variables []variable, problems diag.List) {
	if text == "" {
		return nil, nil
	}
	assignment := regexp.MustCompile(`^[ \t]*(?:export[ \t]+)?([A-Za-z_][\w.-]*)[ \t]*=` +
		`(?:[ \t]*(?:"((?:[^"\\]|\\(?s:.))*)"|'([^']*)'|([^"'\s].*?)))??(?:[ \t]+#.*)?[ \t]*(?:\n|$)`)
	unescape := strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\\`, `\`)
	for number := 1; text != ""; {
		line, rest, _ := strings.Cut(text, "\n")
		if m := assignment.FindStringSubmatch(text); m != nil {
			variables = append(variables, variable{m[1], unescape.Replace(m[2]) + m[3] + m[4], path})
			rest = text[len(m[0]):]
		} else if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			problems.Add(diag.Warnf(diag.Pos{File: path}, "bad_variable", "line %d sets no variable, and is skipped", number).
				WithHint("write NAME=value, and close any quote that the value opens"))
		}
		number += strings.Count(text[:len(text)-len(rest)], "\n")
		text = rest
	}
	return variables, problems
}

// TokenVariable sets the web server's token. No child gets it: with it, an agent could approve its own work.
const TokenVariable = "REIN_TOKEN"
