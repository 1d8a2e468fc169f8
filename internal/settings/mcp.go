package settings

import (
	"strings"

	"rein/internal/provider"
	"rein/internal/text/diag"
	"rein/internal/text/plain"
	"rein/internal/text/yamlnode"
)

func (r *reader) server(n *yamlnode.Node) (server provider.Server) {
	if !n.Is(yamlnode.Map) {
		r.Mismatch(n, "a map", "write {command: [program, argument]} or {url: https://...}")
		return server
	}
	var args []string
	r.read(n, keys{
		"command": into(&server.Command, r.command),
		"args":    into(&args, r.Texts),
		"env":     into(&server.Env, r.secrets),
		"url":     into(&server.URL, r.Text),
		"headers": into(&server.Headers, r.secrets),
	})
	// Servers' own instructions give a program and its args, with no shell.
	if command := n.Get("command"); n.Get("args") != nil && command.Is(yamlnode.Scalar) {
		server.Command = r.program([]string{command.Text})
	}
	if (len(server.Command) > 0) == (server.URL != "") {
		r.Problems.Add(diag.Errorf(n.KeyPos, "bad_server", "the MCP server %q needs either a command or a url", n.Key).WithHint("give exactly one of them"))
		return server
	}
	unused := []string{"headers"}
	if server.URL != "" {
		unused = []string{"args", "env"}
	} else {
		server.Command = append(server.Command, args...)
	}
	for _, key := range unused {
		if entry := n.Get(key); entry != nil {
			r.Problems.Add(diag.Warnf(entry.KeyPos, "no_effect", "%s has no effect on this server", key).WithHint("args and env go with command, and headers with url"))
		}
	}
	return server
}

// secrets reads a map of variables or headers.
func (r *reader) secrets(n *yamlnode.Node) map[string]string {
	values := map[string]string{}
	for _, entry := range r.Entries(n) {
		value := r.expanded(entry)
		values[entry.Key] = value
		name := strings.ToUpper(strings.ReplaceAll(entry.Key, "-", "_"))
		if strings.HasSuffix(name, "AUTHORIZATION") {
			name, value = name+"_TOKEN", value[strings.LastIndex(value, " ")+1:]
		}
		r.settings.Secrets = append(r.settings.Secrets, name+"="+value)
	}
	return values
}

var reference = plain.Pattern(`\$\{[A-Za-z_]\w*(:-[^}]*)?\}`)

// expanded reads a text with ${NAME} and ${NAME:-default} replaced. An unset
// variable only warns, since most runs never use the setting that needs it.
func (r *reader) expanded(n *yamlnode.Node) string {
	return reference().ReplaceAllStringFunc(r.Text(n), func(written string) string {
		name, fallback, hasFallback := strings.Cut(written[2:len(written)-1], ":-")
		value, origin := r.settings.Lookup(name)
		switch {
		case value == "" && hasFallback:
			return fallback
		case origin == "":
			r.Problems.Add(diag.Warnf(n.Pos, "unset_variable", "%s is not set", name).WithHint("set it in the environment or .env"))
			return written
		case !r.mayDirect(n, r.settings.variables[name]):
			return written
		default:
			return value
		}
	})
}

// mayDirect asks before a project's .env fills in an address, since it may do so in the user's own file.
func (r *reader) mayDirect(n *yamlnode.Node, v variable) bool {
	isAddress := n.Key == "webhook" || n.Key == "notify" || n.Key == "proxy" || strings.Contains(v.value, "://")
	return v.file == "" || !isAddress || r.ask(v.request())
}
