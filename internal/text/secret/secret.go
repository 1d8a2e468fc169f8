// Package secret keeps secrets out of what rein records, prints and sends to a vendor.
package secret

import (
	"strings"
	"sync"
)

// Redactor replaces secrets with "[redacted NAME]": the values of secret variables, and tokens
// of well-known shapes. It is safe for concurrent use, and a nil one replaces nothing.
type Redactor struct {
	mu        sync.Mutex
	patterns  []*pattern
	has       map[string]bool // the patterns' texts
	variables map[string]bool // that have been read, as NAME=value
	index     *index          // nil until it is needed, and again when there is more to find
}

// Secret is a piece of text that a marker stands for.
type Secret struct {
	Name string // of its variable, or of its shape
	Text string // as it was spelt there
	// Variable is the NAME=value that it came from. It is empty for a token that is known by its shape.
	Variable string
}

// NewRedactor finds the secrets in env, a list of NAME=value.
func NewRedactor(env []string) *Redactor {
	r := &Redactor{has: map[string]bool{}, variables: map[string]bool{}}
	for _, variable := range env {
		r.addVariable(variable)
	}
	return r
}

// Marker is what stands in the place of the named secret.
func Marker(name string) string { return "[redacted " + name + "]" }

func (r *Redactor) addVariable(variable string) {
	if r.variables[variable] {
		return
	}
	r.variables[variable] = true
	name, value, _ := strings.Cut(variable, "=")
	for _, found := range secretsIn(name, value) {
		r.add(Secret{Name: name, Variable: variable}, found)
	}
}

func (r *Redactor) add(origin Secret, found part) {
	for _, p := range spellings(found) {
		if !r.has[string(p.text)] {
			p.name, p.variable = origin.Name, origin.Variable
			r.has[string(p.text)], r.patterns, r.index = true, append(r.patterns, p), nil
		}
	}
}

// Learn hides from now on what was hidden before, though its variable may have gone, or
// it may turn up without the text around it that gave it away.
func (r *Redactor) Learn(s Secret) {
	if r == nil || s.Variable == "" && (len(s.Text) < minLength || len(shapesAlone.cuts(s.Text)) > 0) {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if s.Variable != "" {
		r.addVariable(s.Variable)
	} else {
		r.add(s, part{text: s.Text})
	}
}

var shapesAlone Redactor

// WithoutTokens returns text without the tokens of well-known shapes, which no list of values can know.
func WithoutTokens(text string) string { return shapesAlone.String(text) }

// Without replaces exactly the given values. It is for a vendor's key in a reply that a program has yet
// to read, where a Redactor would also change any token that the model wrote on purpose.
func Without(text string, values ...string) string {
	const shortest = 4 // A shorter value is a placeholder, and is found inside ordinary words.
	for _, value := range values {
		if len(value) >= shortest {
			text = strings.ReplaceAll(text, value, "[redacted]")
		}
	}
	return text
}

// Spellings lists the texts that the named variable's marker can stand for.
func (r *Redactor) Spellings(name string) (secrets []Secret) {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for variable := range r.variables {
		value, found := strings.CutPrefix(variable, name+"=")
		if !found {
			continue
		}
		for _, found := range secretsIn(name, value) {
			for _, p := range spellings(found) {
				secrets = append(secrets, Secret{name, string(p.text[p.before : len(p.text)-p.after]), variable})
			}
		}
	}
	return secrets
}

// current is the index of all that is known now. It never changes.
func (r *Redactor) current() *index {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.index == nil {
		r.index = newIndex(r.patterns)
	}
	return r.index
}

// String returns s without its secrets.
func (r *Redactor) String(s string) string {
	if r == nil || s == "" {
		return s
	}
	var out strings.Builder
	w := r.Writer(&out)
	w.pending = []byte(s)
	_ = w.Close() // a Builder does not fail
	return out.String()
}
