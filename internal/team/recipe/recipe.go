// Package recipe reads recipes: Markdown files whose front matter describes an
// agent or a team, with its files, tool policy and timed jobs.
package recipe

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"rein/internal/text/diag"
	"rein/internal/text/plain"
)

// These are the kinds of recipe. A recipe with no kind can be used as either.
const (
	KindAgent = "agent"
	KindTeam  = "team"
)

// These are the modes of a File. A file with no mode is replaced only if the user asks to overwrite.
const (
	CreateOnly = "createOnly"
	Overwrite  = "overwrite"
)

// Recipe is one recipe file.
type Recipe struct {
	ID, Kind, Name, Description    string
	RequiredSkills, OptionalSkills []string
	Templates                      map[string]string
	Files                          []File
	Tools                          *Tools // nil when it names none
	CronJobs                       []CronJob
	Agents                         []Agent
	QAChecklist                    bool

	Path     string
	Text     string
	Builtin  bool
	Problems diag.List // one with errors cannot be used
}

// File is a file that a recipe writes.
type File struct {
	Path, Template, Mode string
	Pos                  diag.Pos
}

// IsShared reports whether a team has the file once, and its roles do not get it.
func (f File) IsShared() bool { return strings.HasPrefix(f.Path, "shared-context/") }

// Agent is a role in a team's recipe.
type Agent struct {
	Role, Name, AgentID string
	Tools               *Tools // replaces the recipe's entire policy
	Heartbeat           *Heartbeat
}

// Heartbeat configures a periodic turn for a role.
type Heartbeat struct {
	Enabled           bool
	Schedule, Channel string
}

// CronJob is a message that an agent gets on a schedule.
type CronJob struct {
	ID               string `json:"id"`
	Schedule         string `json:"schedule"`
	Message          string `json:"message"`
	Name             string `json:"name,omitempty"`
	Description      string `json:"description,omitempty"`
	Timezone         string `json:"timezone,omitempty"`
	AgentID          string `json:"agentId,omitempty"`
	Channel          string `json:"channel,omitempty"`
	To               string `json:"to,omitempty"`
	Delivery         string `json:"delivery,omitempty"` // "", "none" or "announce"
	TimeoutSeconds   int    `json:"timeoutSeconds,omitempty"`
	EnabledByDefault bool   `json:"enabledByDefault"`

	Pos diag.Pos `json:"-"` // of its schedule
}

// Announces reports whether the job's reply is to be delivered.
func (j CronJob) Announces() bool {
	return j.Delivery == "announce" || j.Delivery != "none" && j.Channel+j.To != ""
}

// Fill returns the job with each exact {{name}} replaced. Unknown names stay.
func (j CronJob) Fill(values map[string]string) CronJob {
	var pairs []string
	for name, value := range values {
		pairs = append(pairs, "{{"+name+"}}", value)
	}
	replacer := strings.NewReplacer(pairs...)
	for _, text := range []*string{&j.Schedule, &j.Message, &j.Name, &j.Description, &j.Timezone, &j.AgentID, &j.Channel, &j.To} {
		*text = replacer.Replace(*text)
	}
	return j
}

var variable = plain.Pattern(`\{\{\s*[\w.-]+\s*\}\}`)

// Render fills a template in one pass. An unknown name becomes empty.
func Render(template string, values map[string]string) string {
	return variable().ReplaceAllStringFunc(template, func(match string) string {
		return values[strings.TrimSpace(strings.Trim(match, "{}"))]
	})
}

// RoleFiles is what each role of a team gets.
func (r *Recipe) RoleFiles() []File {
	if len(r.Files) > 0 {
		return slices.DeleteFunc(slices.Clone(r.Files), File.IsShared)
	}
	var files []File
	for _, name := range []string{"soul", "agents", "tools", "status", "notes"} {
		files = append(files, File{Path: strings.ToUpper(name) + ".md", Template: name, Mode: CreateOnly, Pos: diag.Pos{File: r.Path}})
	}
	return files
}

// Template is the text for a file. For a role, a name without a dot is that role's
// own template, or else the one that all share.
func (r *Recipe) Template(file File, role string) (string, error) {
	name := file.Template
	if role != "" && !strings.Contains(name, ".") {
		name = role + "." + name
	}
	for _, candidate := range []string{name, file.Template} {
		if text, found := r.Templates[candidate]; found {
			return text, nil
		}
	}
	return "", diag.Errorf(file.Pos, "unknown_template", "there is no template %q for %s", name, file.Path).WithHint("add it under templates")
}

const maxID = 100

// CheckID returns an error unless id is safe to use as one element of a path. what describes the id in the error.
func CheckID(what, id string) error {
	foreign := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.Nd) && !strings.ContainsRune("-_.", r)
	}
	if id == "" || len(id) > maxID || strings.ContainsFunc(id, foreign) || strings.ContainsAny(id[:1], ".-") || strings.Contains(id, "..") {
		return fmt.Errorf("%q cannot be %s: use up to %d letters, digits, dashes, underscores and single dots, and start with a letter or digit", id, what, maxID)
	}
	return nil
}
