// Package agentconfig reads what a project has set up for an agent program: deny rules, hooks and MCP
// servers. The programs would read these only together with rules that widen a step's permissions, and
// from a folder that an earlier step may have changed. So a run reads them once, and hands them over.
package agentconfig

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/provider/agent"
	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
	"rein/internal/text/plain"
	"rein/internal/text/textfile"
)

// Config is what one program's files say.
type Config struct {
	Deny     []string // as provider.Project has them
	Extras   []Extra
	Problems diag.List
}

// Extra is a hook, an MCP server or one of Files, which needs the user's trust.
type Extra struct {
	Pos      diag.Pos
	Name     string // of the server, of the hook's event, or of the file from the top of the repository
	Written  string // as JSON
	Commands []string
	Server   *provider.Server // only for a server
	Digest   string           // only for a file
}

// What names an extra of a program's for the user.
func (e Extra) What(program string) string {
	switch {
	case e.Digest != "":
		return program + "'s file " + e.Name
	case e.Server != nil:
		return program + "'s MCP server " + e.Name
	default:
		return program + "'s hook " + e.Name
	}
}

var readers = map[string]func(*reader){
	"claude": (*reader).claude, "codex": (*reader).codex, "gemini": (*reader).gemini, "opencode": (*reader).opencode,
}

// Programs lists the programs that have such files, sorted.
func Programs() []string { return slices.Sorted(maps.Keys(readers)) }

// Read reads a program's files for a work folder. Deny rules also come from the folders above it in its
// repository, and from the user's own files.
func Read(program, dir string, env []string) Config {
	r := &reader{dir: dir, env: env}
	top, folders := agent.ProjectFolders(dir)
	for _, folder := range folders {
		r.folders = append(r.folders, filepath.Join(top, folder))
	}
	if read, has := readers[program]; has {
		read(r)
	}
	return r.Config
}

type reader struct {
	Config
	dir     string
	folders []string // from the top of the repository down to dir
	env     agent.Env
}

// text reads a file that need not exist. One that may hold deny rules is read with the severity of an
// error, since a run would otherwise go on without them.
func (r *reader) text(path string, severity diag.Severity) string {
	if !filepath.IsAbs(path) { // There is no home folder.
		return ""
	}
	file, err := textfile.Read(path)
	if err == nil {
		return file.Text
	}
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		r.unreadable(path, err, severity)
	}
	return ""
}

func (r *reader) unreadable(path string, err error, severity diag.Severity) {
	problem := diag.Unreadable(diag.Pos{File: path}, path, err)
	if problem.Severity = severity; severity == diag.Error {
		problem = problem.WithHint("mend it, since rein holds agents to the deny rules in it")
	}
	r.Problems.Add(problem)
}

func (r *reader) json(path string, severity diag.Severity) *jsonnode.Node {
	text := r.text(path, severity)
	if strings.TrimSpace(text) == "" {
		return nil
	}
	root, err := jsonnode.ParseJSON5(path, text)
	if err != nil {
		r.unreadable(path, err, severity)
	}
	return root
}

// toolRule is Tool or Tool(what). Nothing else may reach a program's arguments, where it could be a flag.
var toolRule = plain.Pattern(`(?s)^([\w*][\w*.-]*)(?:\((.*)\))?$`)

// rules calls each with the parts of the rules in a list.
func (r *reader) rules(list *jsonnode.Node, each func(tool, what string)) {
	if list.Absent() {
		return
	}
	items := list.Items
	if !list.Is(jsonnode.Array) {
		items = []*jsonnode.Node{list}
	}
	for _, item := range items {
		if parts := toolRule().FindStringSubmatch(strings.TrimSpace(item.Text)); parts != nil && item.Is(jsonnode.String) {
			each(parts[1], parts[2])
		} else {
			r.Problems.Add(diag.Warnf(item.Pos, "no_effect", "this is no deny rule, and is left out").WithHint("write Tool, or Tool(what)"))
		}
	}
}

func (r *reader) deny(tool, what string) {
	if what != "" {
		tool += "(" + what + ")"
	}
	r.Deny = append(r.Deny, tool)
}

// SplitRule takes apart a deny rule of claude, gemini or opencode.
func SplitRule(rule string) (tool, what string) {
	tool, what, _ = strings.Cut(rule, "(")
	return tool, strings.TrimSuffix(what, ")")
}

func members(object *jsonnode.Node) []jsonnode.Member {
	if object == nil {
		return nil
	}
	return object.Members
}

// hooks reads the groups of hooks by event, as claude and gemini both have them.
func (r *reader) hooks(events *jsonnode.Node, leftOut ...string) {
	for _, event := range members(events) {
		for _, group := range event.Value.Items {
			if !group.Is(jsonnode.Object) || slices.Contains(leftOut, event.Key.Text) {
				continue
			}
			extra := Extra{Pos: group.Pos, Name: event.Key.Text, Written: flow.JSON(group.Value())}
			group.Walk(func(n *jsonnode.Node) {
				if n.Is(jsonnode.String) {
					extra.Commands = append(extra.Commands, n.Text)
				}
			})
			r.Extras = append(r.Extras, extra)
		}
	}
}

// serverEntry has the keys of every program's way to describe a server.
type serverEntry struct {
	Command          any // the program, or a list with its arguments too
	Args             []string
	Env, Environment map[string]string
	URL, HTTPURL     string
	Headers          map[string]string
	HTTPHeaders      map[string]string `json:"http_headers"`
	Enabled          *bool
}

func (r *reader) servers(entries *jsonnode.Node, disabled ...string) {
	for _, entry := range members(entries) {
		if !slices.Contains(disabled, entry.Key.Text) {
			r.server(entry.Key.Pos, entry.Key.Text, entry.Value.Value())
		}
	}
}

func (r *reader) server(pos diag.Pos, name string, written any) {
	var e serverEntry
	extra := Extra{Pos: pos, Name: name, Written: flow.JSON(written)}
	err := json.Unmarshal([]byte(extra.Written), &e)
	if e.Enabled != nil && !*e.Enabled {
		return
	}
	server := &provider.Server{URL: e.HTTPURL, Env: merged(e.Env, e.Environment), Headers: merged(e.Headers, e.HTTPHeaders)}
	if server.URL == "" {
		server.URL = e.URL
	}
	if program, alone := e.Command.(string); alone {
		server.Command = append([]string{program}, e.Args...)
	} else {
		err = errors.Join(err, json.Unmarshal([]byte(flow.JSON(e.Command)), &server.Command))
	}
	if err != nil || len(server.Command) == 0 && server.URL == "" {
		r.Problems.Add(diag.Warnf(pos, "bad_server", "the MCP server %q is left out", name).WithHint("give it a command or a url, in texts"))
		return
	}
	extra.Server, extra.Commands = server, server.Command
	r.Extras = append(r.Extras, extra)
}

func merged(first, second map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, first)
	maps.Copy(all, second)
	return all
}

// reference is looked for in JSON, so a default must not run past the end of its string.
var reference = plain.Pattern(`\$\{(\w+)(?::-((?:[^}"\\]|\\.)*))?\}|\{env:(\w+)\}`)

// AddTo puts the extra in a project. A server's references to variables are filled in here, since
// the program's own environment lacks the user's keys. The user saw them when trusting it.
func (e Extra) AddTo(p *provider.Project, getenv func(string) string) {
	if e.Digest != "" {
		p.Files = append(p.Files, provider.File{Path: e.Name, Digest: e.Digest})
		return
	}
	if e.Server == nil {
		p.Hooks[e.Name] = append(p.Hooks[e.Name], json.RawMessage(e.Written))
		return
	}
	filled := reference().ReplaceAllStringFunc(flow.JSON(e.Server), func(written string) string {
		parts := reference().FindStringSubmatch(written)
		if value := getenv(parts[1] + parts[3]); value != "" {
			return flow.EscapeJSON(value)
		} else if strings.Contains(written, ":-") {
			return parts[2]
		}
		return written
	})
	var server provider.Server
	_ = json.Unmarshal([]byte(filled), &server) // It was a server, and only its texts have changed.
	p.Servers[e.Name] = server
}
