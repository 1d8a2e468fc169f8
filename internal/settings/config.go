package settings

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rein/internal/flow"
	"rein/internal/format/folder"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/sys/paths"
	"rein/internal/text/diag"
	"rein/internal/text/yamlnode"
)

const defaultContextTimeout = time.Minute

// reader writes what it reads over its settings, so files go weakest first.
type reader struct {
	yamlnode.Reader
	settings *Settings
}

// keys says what to do with each key of a map.
type keys map[string]func(*yamlnode.Node)

func (r *reader) read(n *yamlnode.Node, known keys) {
	for _, entry := range r.Entries(n) {
		if read, ok := known[entry.Key]; ok {
			read(entry)
		} else if !strings.HasPrefix(entry.Key, "x-") {
			r.Problems.Add(diag.Errorf(entry.KeyPos, "unknown_key", "%s has no key %q", cmp.Or(n.Key, filepath.Base(n.Pos.File)), entry.Key).
				WithHint("%s", diag.Choose(entry.Key, slices.Sorted(maps.Keys(known)))))
		}
	}
}

// into is the reading of a key whose value goes straight into a field.
func into[T any](field *T, read func(*yamlnode.Node) T) func(*yamlnode.Node) {
	return func(n *yamlnode.Node) { *field = read(n) }
}

// byName is the reading of a map whose keys are the user's own names.
func byName[T any](r *reader, values map[string]T, read func(*yamlnode.Node) T) func(*yamlnode.Node) {
	return func(n *yamlnode.Node) {
		for _, entry := range r.Entries(n) {
			values[entry.Key] = read(entry)
		}
	}
}

// readConfigs takes every file for the project's, but for the user's own.
func (r *reader) readConfigs(strongestFirst []string, users string) {
	var roots []*yamlnode.Node
	for _, path := range strongestFirst {
		if text, ok := r.text(path, diag.Error); ok {
			root, problems := yamlnode.Parse(path, text)
			r.Problems.Add(problems...)
			roots = append(roots, root)
		}
	}
	for _, root := range slices.Backward(roots) {
		switch {
		case root == nil || root.Is(yamlnode.Null):
		case root.Pos.File == users:
			r.readConfig(root)
		default:
			r.readProjectConfig(root)
		}
	}
}

func (r *reader) readConfig(root *yamlnode.Node) {
	s := r.settings
	worktree := keys{"copy": into(&s.Copy, r.Texts), "setup": into(&s.Setup, r.command)}
	for key := range worktree {
		if inner := root.Get("worktree").Get(key); inner != nil && root.Get(key) != nil {
			r.Problems.Add(diag.Errorf(inner.KeyPos, "conflicting_keys", "%s is given both here and at the top of the file", key).WithHint("keep one"))
		}
	}
	r.read(root, keys{
		"allow":     into(&s.Allow, r.paths),
		"context":   into(&s.Context, r.context),
		"copy":      worktree["copy"],
		"daily_cap": into(&s.DailyCap, r.dollars),
		"mcp":       byName(r, s.MCP, r.server),
		"media":     r.media,
		"network":   r.network,
		"notify":    into(&s.Notify, r.notify),
		"pass_env":  into(&s.PassEnv, r.Texts),
		"patience":  into(&s.Patience, r.timeLimit),
		"prices":    into(&s.prices, r.path),
		"provider":  func(n *yamlnode.Node) { s.setDefault(r.block(n)) },
		"providers": r.providers,
		"setup":     worktree["setup"],
		"silence":   into(&s.Silence, r.timeLimit),
		"test":      into(&s.Tests, r.testCommands),
		"tiers":     func(n *yamlnode.Node) { maps.Copy(s.Tiers, r.tiers(n)) },
		"tools":     byName(r, s.Tools, r.command),
		"worktree":  func(n *yamlnode.Node) { r.read(n, worktree) },
	})
}

// command reads an argument list, or a line for the shell.
func (r *reader) command(n *yamlnode.Node) []string {
	if !n.Is(yamlnode.Scalar) {
		return r.program(r.Texts(n))
	}
	if strings.TrimSpace(n.Text) == "" {
		return nil
	}
	return []string{"sh", "-c", n.Text}
}

func (r *reader) timeLimit(n *yamlnode.Node) time.Duration {
	before := len(r.Problems)
	limit := r.Duration(n)
	if limit == 0 && len(r.Problems) == before {
		r.Mismatch(n, "a time above zero", "write 1s for the least, or remove the key for the default")
	}
	return limit
}

// testCommands reads one line for the shell, or a list of them.
func (r *reader) testCommands(n *yamlnode.Node) (commands []string) {
	for _, item := range n.Items() {
		before := len(r.Problems)
		switch command := r.Text(item); {
		case len(r.Problems) > before:
		case strings.TrimSpace(command) == "":
			r.Mismatch(item, "a command", "give the line that runs the tests, or remove the key to have it found")
		default:
			commands = append(commands, command)
		}
	}
	return commands
}

// program expands a ~ in the program's path, as a shell would have.
func (r *reader) program(argv []string) []string {
	if len(argv) > 0 {
		argv[0] = expandHome(argv[0], r.settings.home)
	}
	return argv
}

// path reads a path that starts at the folder of the file that names it.
func (r *reader) path(n *yamlnode.Node) string {
	before := len(r.Problems)
	path := expandHome(r.Text(n), r.settings.home)
	switch {
	case len(r.Problems) > before:
	case strings.TrimSpace(path) == "":
		r.Mismatch(n, "a path", "give one, or remove the key")
	case startsAtHome(path):
		r.Problems.Add(diag.Errorf(n.Pos, "unset_variable", "~ stands for HOME, which is not set").WithHint("write the whole path"))
	default:
		return paths.From(filepath.Dir(n.Pos.File), path)
	}
	return ""
}

func (r *reader) paths(n *yamlnode.Node) (paths []string) {
	for _, item := range n.Items() {
		if path := r.path(item); path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

func (r *reader) context(n *yamlnode.Node) *flow.ContextServer {
	server := &flow.ContextServer{Tool: "hotspots", Timeout: defaultContextTimeout, Pos: n.KeyPos}
	r.read(n, keys{
		"command": into(&server.Command, r.command),
		"tool":    into(&server.Tool, r.Text),
		"timeout": into(&server.Timeout, r.Duration),
		"arguments": func(n *yamlnode.Node) {
			if len(r.Entries(n)) > 0 {
				server.Arguments, _ = n.Data().(map[string]any)
			}
		},
	})
	if len(server.Command) == 0 {
		r.Problems.Add(diag.Errorf(n.KeyPos, "missing_key", "context has no command").WithHint("give the command that starts the server"))
		return nil
	}
	return server
}

func (r *reader) media(n *yamlnode.Node) {
	m := &r.settings.Media
	setDefault := func(n *yamlnode.Node) { m.Defaults[n.Key] = flow.Word{Text: r.Text(n), Pos: n.Pos} }
	r.read(n, keys{
		"image": setDefault, "video": setDefault, "audio": setDefault,
		"skills": into(&m.Skills, r.paths),
		"price":  into(&m.Price, r.dollars),
		"drivers": byName(r, m.Drivers, func(n *yamlnode.Node) Driver {
			driver := m.Drivers[n.Key]
			driver.Pos = n.KeyPos
			r.read(n, keys{"model": into(&driver.Model, r.Text), "url": into(&driver.URL, r.Text)})
			return driver
		}),
	})
}

// dollars refuses zero, which would be taken for not set.
func (r *reader) dollars(n *yamlnode.Node) meter.Money {
	before := len(r.Problems)
	amount := folder.ReadMoney(&r.Reader, n)
	if amount == 0 && len(r.Problems) == before {
		r.Mismatch(n, "more than zero", "give an amount such as 1.50, or remove the key")
	}
	return amount
}

func (r *reader) notify(n *yamlnode.Node) (notify Notify) {
	switch {
	case n.Is(yamlnode.Map):
		r.read(n, keys{"command": into(&notify.Command, r.command), "webhook": into(&notify.Webhook, r.webhook)})
	case n.Is(yamlnode.Scalar) && (strings.HasPrefix(strings.ToLower(n.Text), "http://") || strings.HasPrefix(strings.ToLower(n.Text), "https://")):
		notify.Webhook = r.webhook(n)
	default:
		notify.Command = r.command(n)
	}
	return notify
}

func (r *reader) webhook(n *yamlnode.Node) string {
	before, waiting := len(r.Problems), len(r.settings.Untrusted)
	address := r.expanded(n)
	if len(r.Problems) > before || len(r.settings.Untrusted) > waiting {
		return ""
	}
	if provider.WebAddress(address) == nil {
		r.Mismatch(n, "a URL", "start it with https://")
		return ""
	}
	// Knowing the address is usually all it takes to post to it.
	r.settings.Secrets = append(r.settings.Secrets, "WEBHOOK_SECRET="+address)
	return address
}
