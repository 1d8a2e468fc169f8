package agentconfig

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"rein/internal/flow"
	"rein/internal/provider/agent"
	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
	"rein/internal/text/plain"
	"rein/internal/text/textfile"
)

// launchers are the words of a command that do not name its program.
var launchers = strings.Fields("sh bash exec env run x dlx node npx npm pnpm yarn bun bunx deno uv uvx pipx python python3 go acp")

var (
	firstName = plain.Pattern(`^[a-z0-9]+`)
	// address is a line of a .env that says where a program's requests go.
	address = plain.Pattern(`(?im)^.*\b(\w+_(BASE_URL|ENDPOINT)|\w+_PROXY)\s*[=:].*$`)
)

// Names lists the names under which the program of a command may keep its settings: gemini, for `npx @google/gemini-cli`.
// A command that names no familiar program may be a script that starts one, or a program that reads their files too.
func Names(command []string) (names []string) {
	for word := range strings.FieldsSeq(strings.Join(command, " ")) {
		name := firstName().FindString(strings.ToLower(filepath.Base(strings.Trim(word, `"'`))))
		if name != "" && word[0] != '-' && !strings.Contains(word, "=") && !slices.Contains(launchers, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 || readers[names[0]] == nil {
		names = append(names, Programs()...)
	}
	return names
}

// Files finds the settings and plugins of programs with these names, from the top of the repository down to dir.
// Such a file could have a program run code, or send its login elsewhere. rein cannot keep it from one that it knows
// only by its command, so that does not start until the user has trusted the file.
func Files(dir string, names []string) (extras []Extra) {
	if len(names) == 0 {
		return nil
	}
	if slices.Contains(names, "claude") {
		names = append(slices.Clip(names), "mcp")
	}
	const settings = ".{json,jsonc,toml,yaml,yml}"
	name := "{" + strings.Join(names, ",") + "}"
	globs := []string{
		".env", "{,.}" + name + settings, "." + name + "/{.env,*" + settings + "}",
		"." + name + "/{plugin,plugins,tool,tools,hooks,extensions,policies}/**",
	}
	top, folders := agent.ProjectFolders(dir)
	for _, folder := range folders {
		var found []string
		for _, glob := range globs {
			// The patterns are sound, and what rein cannot list, the program cannot either.
			more, _ := doublestar.Glob(os.DirFS(filepath.Join(top, folder)), glob, doublestar.WithFilesOnly(), doublestar.WithCaseInsensitive())
			found = append(found, more...)
		}
		slices.Sort(found)
		for _, path := range slices.Compact(found) {
			if extra, counts := readFile(top, filepath.Join(folder, path)); counts {
				extras = append(extras, extra)
			}
		}
	}
	return extras
}

// readFile leaves out what opencode itself writes at each start: a package list, and the schema's address in its settings.
func readFile(top, path string) (extra Extra, counts bool) {
	whole := filepath.Join(top, path)
	if info, err := os.Stat(whole); err != nil || !info.Mode().IsRegular() || slices.Contains([]string{"package.json", "package-lock.json"}, info.Name()) {
		return extra, false
	}
	content, _ := os.ReadFile(whole) // It still needs trust if it cannot be read now.
	text := string(content)
	if file, err := textfile.Decode(whole, content); err == nil {
		text = file.Text
	}
	extra = Extra{Pos: diag.Pos{File: whole}, Name: filepath.ToSlash(path)}
	if filepath.Base(path) == ".env" && !inDotFolder(path) { // The rest of it is the application's.
		if text = strings.Join(address().FindAllString(text, -1), "\n"); text == "" {
			return extra, false
		}
	} else if root, err := jsonnode.ParseJSON5(whole, text); err == nil && root.Is(jsonnode.Object) {
		root.Members = slices.DeleteFunc(root.Members, func(m jsonnode.Member) bool { return m.Key.Text == "$schema" })
		text, extra.Commands = flow.JSON(root.Value()), commandsIn(root)
	}
	extra.Digest = textfile.Digest([]byte(text))
	return extra, true
}

// commandsIn lists the texts under the keys with which settings name something to run.
func commandsIn(root *jsonnode.Node) (commands []string) {
	root.Walk(func(object *jsonnode.Node) {
		for _, member := range object.Members {
			if key := strings.ToLower(member.Key.Text); !strings.HasSuffix(key, "command") && key != "args" && key != "plugin" {
				continue
			}
			member.Value.Walk(func(n *jsonnode.Node) {
				if n.Is(jsonnode.String) {
					commands = append(commands, n.Text)
				}
			})
		}
	})
	return commands
}

func inDotFolder(path string) bool {
	folder := filepath.Base(filepath.Dir(path))
	return folder != "." && strings.HasPrefix(folder, ".")
}
