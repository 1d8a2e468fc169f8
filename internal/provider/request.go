package provider

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"rein/internal/flow"
)

// Tell passes text to Progress, if there is one. The texts of an attempt join
// into one log, with their own line endings.
func (r *Request) Tell(text string) {
	if r.Progress != nil && text != "" {
		r.Progress(text)
	}
}

// Deliver copies the final answer to Answer.
func (r *Request) Deliver(answer io.Reader) error {
	_, err := io.Copy(r.Answer, answer)
	if err == nil || errors.Is(err, ErrTooLarge) {
		return err
	}
	return Errorf(Fatal, "saving the answer: %v", err)
}

// Servers are those that the step names, and the project's. Since a server can do whatever a command
// can, only a step that may write and has a shell gets the project's.
func (r *Request) Servers() map[string]Server {
	servers := map[string]Server{}
	if r.Trusted && r.Permissions.Has(flow.ToolShell) && !r.Permissions.ReadOnly {
		maps.Copy(servers, r.Project.Servers)
	}
	maps.Copy(servers, r.MCP)
	return servers
}

// Hooks are the project's, if it is trusted.
func (r *Request) Hooks() map[string][]json.RawMessage {
	if !r.Trusted {
		return nil
	}
	return r.Project.Hooks
}

// Has reports whether any of the tools is granted. The zero Permissions has them all.
func (g Permissions) Has(tools ...flow.Tool) bool {
	return len(g.Tools) == 0 && !g.Scoped || slices.ContainsFunc(tools, func(t flow.Tool) bool { return slices.Contains(g.Tools, t) })
}

// Forbids reports whether a file may not be changed. Its path is from the work folder, with slashes.
func (g Permissions) Forbids(path string) bool {
	return g.ReadOnly || len(g.Writes) > 0 && !Matches(g.Writes, path) || Matches(g.Protect, path)
}

// Matches reports whether a glob covers a path. It takes a plain name for a folder too, since the step may be what makes that folder.
func Matches(globs []string, path string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, path) || !strings.ContainsAny(glob, "*?") && doublestar.MatchUnvalidated(glob+"/**", path)
	})
}

// SplitSystem takes the system messages, joined, out of a conversation.
func SplitSystem(messages []Message) (system string, turns []Message) {
	var texts []string
	for _, m := range messages {
		if m.Role == "system" {
			texts = append(texts, m.Text)
		} else {
			turns = append(turns, m)
		}
	}
	return strings.Join(texts, "\n\n"), turns
}

// Setting reads the first of the names that is set, and says where it was, as
// in "API_KEY in .env".
func (c Config) Setting(names ...string) (value, origin string) {
	if c.Lookup == nil {
		return "", ""
	}
	for _, name := range names {
		if value, place := c.Lookup(name); strings.TrimSpace(value) != "" {
			return strings.TrimSpace(value), strings.TrimSuffix(name+" in "+place, " in ")
		}
	}
	return "", ""
}
