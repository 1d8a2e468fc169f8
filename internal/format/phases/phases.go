// Package phases reads a phase file into the model: an orchestrate/workflow.yaml, the Markdown files of its agents,
// and the project.yml beside it. Each phase becomes a sub-flow, so that it has its own count of send-backs.
package phases

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/format/folder"
	"rein/internal/text/diag"
	"rein/internal/text/yamlnode"
)

// Source is a phase file in its folder.
type Source struct {
	FS    fs.FS             // rooted at the folder
	Dir   string            // what messages and positions call the folder
	File  string            // the phase file's name
	Name  string            // the flow's name
	Files map[string]string // text to read in place of the folder's files, by slash-separated path
}

// Recognise reports whether the text of a YAML file has phases, and not the steps of a flow.yaml. A file with the usual
// name needs only to lack steps, so that a mistake in it is explained in its own terms.
func Recognise(text string, usualName bool) bool {
	if !usualName && !strings.Contains(text, "phases") {
		return false
	}
	if usualName && !strings.Contains(text, "steps") {
		return true
	}
	root, _ := yamlnode.Parse("", text)
	return root.Get("steps") == nil && (usualName || root.Get("phases") != nil)
}

// Load reads as much as it can, and returns every problem that it meets. The flow is never nil, and has its sub-flows.
func Load(src Source) (*flow.Flow, diag.List) {
	r := &reader{files: folder.NewFiles(src.FS, src.Dir, src.Files), agents: map[string]*agent{}}
	pos := diag.Pos{File: r.files.Display(src.File)}
	root, found := r.parse(src.File, pos)
	if !found {
		r.add(diag.Errorf(pos, "missing_file", "there is no such file").WithHint("give the path of a phase file"))
	}
	if root == nil {
		return &flow.Flow{Name: src.Name, Pos: pos}, r.Problems.Sorted()
	}
	pos.Line, pos.Column = 1, 1
	w := r.workflow(root, pos)
	w.project = r.project(pos)
	f, problems := compile(src.Name, w)
	r.add(problems...)
	return f, r.Problems.Sorted()
}

// Roles lists the agents of a flow that Load has read, each once.
func Roles(f *flow.Flow) (roles []string) {
	seen := map[string]bool{}
	for _, s := range Unfold(f).Steps {
		if s.Agent != nil && !seen[s.Agent.Role] {
			seen[s.Agent.Role], roles = true, append(roles, s.Agent.Role)
		}
	}
	return roles
}

type reader struct {
	yamlnode.Reader
	files  *folder.Files
	agents map[string]*agent // by name, so that a file is read once
	seats  int
}

func (r *reader) add(problems ...diag.Problem) { r.Problems.Add(problems...) }

// parse reads a YAML file of the folder. The node is nil if the file is absent or has a problem, which is reported.
func (r *reader) parse(name string, at diag.Pos) (root *yamlnode.Node, found bool) {
	file, problems := r.files.Read(name, at)
	if r.add(problems...); file == nil {
		return nil, problems != nil
	}
	root, problems = yamlnode.Parse(file.Path, file.Text)
	r.add(problems...)
	return root, true
}

// keys is a map's values by key, without those that are blank.
type keys map[string]*yamlnode.Node

// keysOf reads a map, which messages call what. A key that is close to a known one is a mistake. Any other may belong
// to another tool, and is only warned of.
func (r *reader) keysOf(n *yamlnode.Node, what string, known ...string) (all keys, misspelt map[string]bool) {
	all, misspelt = keys{}, map[string]bool{}
	for _, entry := range r.Entries(n) {
		if slices.Contains(known, entry.Key) {
			if entry.Kind != yamlnode.Null {
				all[entry.Key] = entry
			} else {
				r.noEffect(entry.KeyPos, entry.Key+" has no value, so it is as if it were not there", "give it one, or remove it")
			}
		} else if near := diag.Suggest(entry.Key, known); near != "" {
			misspelt[near] = true
			r.add(diag.Errorf(entry.KeyPos, "unknown_key", "%s has no key %q", what, entry.Key).OrSuggest(near))
		} else if !strings.HasPrefix(entry.Key, "x-") {
			r.noEffect(entry.KeyPos, entry.Key+" has no effect in rein", "the keys of "+what+" are "+strings.Join(known, ", "))
		}
	}
	return all, misspelt
}

func (r *reader) noEffect(pos diag.Pos, message, hint string) {
	r.add(diag.Warnf(pos, "no_effect", "%s", message).WithHint("%s", hint))
}

func (r *reader) word(n *yamlnode.Node) flow.Word {
	if n == nil {
		return flow.Word{}
	}
	return flow.Word{Text: strings.TrimSpace(r.Text(n)), Pos: n.Pos}
}

// prose reads a text, or a list of texts as one.
func (r *reader) prose(n *yamlnode.Node) string {
	if n.Is(yamlnode.Map) {
		r.Mismatch(n, "a text", `put a text that holds ": " in quotes`)
		return ""
	}
	return strings.TrimSpace(strings.Join(r.Texts(n), "; "))
}

// items reads a list of names, which may also be one text with commas between them.
func items(n *yamlnode.Node) (list []*yamlnode.Node) {
	if !n.Is(yamlnode.Scalar) {
		return n.Items()
	}
	locate, offset := n.Locator(), 0
	for part := range strings.SplitSeq(n.Text, ",") {
		if name := strings.TrimSpace(part); name != "" {
			pos := cmp.Or(locate(offset+strings.Index(part, name)), n.Pos)
			list = append(list, &yamlnode.Node{Kind: yamlnode.Scalar, Key: n.Key, KeyPos: n.KeyPos, Text: name, Pos: pos})
		}
		offset += len(part) + len(",")
	}
	return list
}
