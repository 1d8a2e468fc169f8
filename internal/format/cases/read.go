package cases

import (
	"cmp"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/format/folder"
	"rein/internal/meter"
	"rein/internal/text/diag"
	"rein/internal/text/textfile"
	"rein/internal/text/yamlnode"
)

// Source is a folder of cases.
type Source struct {
	FS  fs.FS
	Dir string // as positions are to have it
}

// Load reads each YAML file of the folder as a case. It leaves out those that have errors.
func (s Source) Load() (all []*Case, problems diag.List) {
	entries, err := fs.ReadDir(s.FS, ".")
	if err != nil {
		return nil, diag.List{diag.Unreadable(diag.Pos{File: s.Dir}, s.Dir, err)}
	}
	for _, entry := range entries {
		if !isCase(entry) {
			continue
		}
		c, faults := s.Read(entry.Name())
		if problems.Add(faults...); !faults.HasErrors() {
			all = append(all, c)
		}
	}
	if !problems.HasErrors() { // A case that cannot be read may be the one that names a folder.
		problems.Add(s.strays(entries, all)...)
	}
	return all, problems
}

func isCase(entry fs.DirEntry) bool {
	ending := strings.ToLower(path.Ext(entry.Name()))
	return !entry.IsDir() && (ending == ".yaml" || ending == ".yml") && entry.Name()[0] != '.'
}

// strays reports what looks like a case, and would never be run.
func (s Source) strays(entries []fs.DirEntry, all []*Case) (problems diag.List) {
	for _, entry := range entries {
		name := entry.Name()
		inner, _ := fs.ReadDir(s.FS, name) // A file has none.
		switch pos := (diag.Pos{File: filepath.Join(s.Dir, name)}); {
		case slices.ContainsFunc(all, func(c *Case) bool { return slices.Contains(c.folders, name) || slices.Contains(c.folders, ".") }):
		case slices.ContainsFunc(inner, isCase):
			problems.Add(diag.Errorf(pos, "no_effect", "cases in this folder are not run, and no case starts with its files").
				WithHint("move the cases up into %s, or name the folder under `files`", s.Dir))
		case path.Ext(name) == ".json":
			problems.Add(diag.Errorf(pos, "no_effect", "this file is not run as a case").WithHint("end its name with .yaml, or move it out"))
		}
	}
	return problems
}

// Read reads one case. It is never nil.
func (s Source) Read(name string) (*Case, diag.List) {
	r := &reader{Source: s}
	c := &Case{Name: strings.TrimSuffix(name, path.Ext(name)), File: filepath.Join(s.Dir, name)}
	if c.root = r.parse(name); c.root != nil {
		r.read(c)
	}
	c.folders = r.folders
	return c, r.Problems.Sorted()
}

type reader struct {
	Source
	yamlnode.Reader
	folders []string
}

func (r *reader) parse(name string) *yamlnode.Node {
	shown := filepath.Join(r.Dir, name)
	file, err := textfile.ReadFS(r.FS, name, shown)
	if err != nil {
		r.Problems.Add(diag.Unreadable(diag.Pos{File: shown}, shown, err))
		return nil
	}
	root, problems := yamlnode.Parse(shown, file.Text)
	r.Problems.Add(problems...)
	return root
}

// keys reports the keys of n that are not among the known ones, and returns a way to get the values of the others.
func (r *reader) keys(n *yamlnode.Node, title, known string) func(key string) *yamlnode.Node {
	names := strings.Fields(known)
	for _, entry := range r.Entries(n) {
		switch {
		case strings.HasPrefix(entry.Key, "x-"):
		case !slices.Contains(names, entry.Key):
			r.Problems.Add(diag.Errorf(entry.KeyPos, "unknown_key", "%s has no key %q", title, entry.Key).WithHint("%s", diag.Choose(entry.Key, names)))
		case entry.Kind == yamlnode.Null:
			r.Problems.Add(diag.Errorf(entry.KeyPos, "bad_value", "%s has no value", entry.Key).
				WithHint(`give it one ([] is an empty list and "" an empty text), or remove it`))
		}
	}
	return func(key string) *yamlnode.Node {
		if value := n.Get(key); !value.Is(yamlnode.Null) {
			return value
		}
		return nil
	}
}

func (r *reader) read(c *Case) {
	if c.root.Kind == yamlnode.Null {
		r.Problems.Add(diag.Errorf(diag.Pos{File: c.File}, "bad_value", "the case is empty").WithHint("give it replies, and what to expect"))
	}
	get := r.keys(c.root, "a case", "description task inputs env max_cost worktree network live from history files edits replies decisions commands expect")
	c.Description, c.Task = r.Text(get("description")), r.optional(get("task"))
	c.Inputs, c.Env = r.textsByName(get("inputs")), r.textsByName(get("env"))
	c.MaxCost = yamlnode.Parsed(&r.Reader, get("max_cost"), meter.ParseCap, "an amount of US dollars above zero", "write a number such as 1.50")
	c.Worktree, c.Network = r.Bool(get("worktree")), r.Bool(get("network"))
	c.ReplayOnly = get("live") != nil && !r.Bool(get("live"))

	if c.From = r.Text(get("from")); get("from").Is(yamlnode.Scalar) && (c.From == "" || c.From[0] == '-') {
		r.Mismatch(get("from"), "checkout, or a commit", "write checkout, HEAD or a commit's hash")
	}
	for _, n := range get("history").Items() {
		c.History = append(c.History, r.commit(n))
	}
	c.Files, c.Edits = r.files(get("files")), r.edits(get("edits"))

	c.Replies = folder.ReadReplies(&r.Reader, get("replies"))
	c.Decisions, c.Commands = script(r, get("decisions"), r.decision), script(r, get("commands"), r.exit)
	c.Expect = r.expect(get("expect"))
}

func (r *reader) optional(n *yamlnode.Node) *string {
	if n == nil {
		return nil
	}
	return new(r.Text(n))
}

// textsByName reads a map of texts, in which a list or a map stands for its JSON.
func (r *reader) textsByName(n *yamlnode.Node) (texts map[string]string) {
	for _, entry := range r.Entries(n) {
		if texts == nil {
			texts = map[string]string{}
		}
		if texts[entry.Key] = entry.Text; entry.Kind == yamlnode.List || entry.Kind == yamlnode.Map {
			texts[entry.Key] = flow.Format(entry.Words())
		}
	}
	return texts
}

func (r *reader) commit(n *yamlnode.Node) Commit {
	get := r.keys(n, "a commit", "message tag files")
	commit := Commit{Message: r.Text(get("message")), Tag: r.Text(get("tag")), Files: r.files(get("files"))}
	if n.Is(yamlnode.Map) && strings.TrimSpace(commit.Message) == "" {
		r.Problems.Add(diag.Errorf(n.Pos, "missing_key", "a commit needs a message").WithHint("add `message: TEXT`"))
	}
	return commit
}

// script reads, for each step, one entry or a list of them.
func script[Entry any](r *reader, n *yamlnode.Node, read func(*yamlnode.Node) Entry) (entries map[string][]Entry) {
	for _, step := range r.Entries(n) {
		if entries == nil {
			entries = map[string][]Entry{}
		}
		if len(step.Items()) == 0 {
			r.Mismatch(step, "at least one entry", "give it one, or remove it")
		}
		for _, item := range step.Items() {
			entries[step.Key] = append(entries[step.Key], read(item))
		}
	}
	return entries
}

func (r *reader) decision(n *yamlnode.Node) Decision {
	d := Decision{Pos: n.Pos}
	if !n.Is(yamlnode.Map) {
		d.Verb = Verb(r.Choice(n, []string{string(Approve), string(Reject), string(Signal), string(Timeout)}))
		return d
	}
	before := len(r.Problems)
	get := r.keys(n, "a decision", "approve reject signal choice")
	verbs := slices.DeleteFunc([]Verb{Approve, Reject, Signal}, func(v Verb) bool { return get(string(v)) == nil })
	if d.Choice = r.Text(get("choice")); d.Choice != "" && !slices.Contains(verbs, Approve) {
		verbs = append(verbs, Approve)
	}
	if len(verbs) == 1 {
		d.Verb, d.Note = verbs[0], r.Text(get(string(verbs[0])))
	} else if len(r.Problems) == before {
		r.Problems.Add(diag.Errorf(n.Pos, "bad_value", "a decision says one thing").
			WithHint("write one of `approve: NOTE`, `reject: NOTE`, `signal: DATA` and `choice: WORD`"))
	}
	if _, isFlag := get(string(d.Verb)).Boolean(); isFlag && d.Verb != Signal {
		r.Mismatch(get(string(d.Verb)), "a note", "with no note, write just approve or reject")
	}
	return d
}

func (r *reader) exit(n *yamlnode.Node) flow.Exit {
	if !n.Is(yamlnode.Map) {
		return flow.Exit{Stdout: r.Text(n), Pos: n.Pos}
	}
	get := r.keys(n, "a command's result", "exit stdout stderr")
	return flow.Exit{Code: r.Int(get("exit"), 0), Stdout: r.Text(get("stdout")), Stderr: r.Text(get("stderr")), Pos: n.Pos}
}

func (r *reader) expect(n *yamlnode.Node) Expect {
	get := r.keys(n, "expect", "status cause message steps skipped result text fields changed files absent calls cost")
	e := Expect{
		Status: cmp.Or(r.Choice(get("status"), []string{"ok", "failed", "parked", "over_budget"}), "ok"),
		Cause:  r.Text(get("cause")), Message: r.optional(get("message")), Result: r.optional(get("result")),
		Skipped: r.list(get("skipped"), r.Text), Steps: r.list(get("steps"), r.step),
		Changed: r.list(get("changed"), r.path), Absent: r.list(get("absent"), r.path), Files: r.textsByName(get("files")),
	}
	r.checkNames(get("files"))
	if get("text").Is(yamlnode.Scalar) {
		r.Mismatch(get("text"), "a text for each step", "the text of the whole flow goes under `result`")
	} else {
		e.Text = r.textsByName(get("text"))
	}
	for _, step := range r.Entries(get("fields")) {
		if e.Fields == nil {
			e.Fields = map[string]map[string]string{}
		}
		if e.Fields[step.Key] = r.textsByName(step); len(step.Children) == 0 && !step.Is(yamlnode.Scalar) {
			r.Mismatch(step, "at least one field", "give it one, or remove it")
		}
	}
	if n := get("calls"); n != nil {
		e.Calls = new(int64(r.Int(n, 0)))
	}
	if n := get("cost"); n != nil {
		e.Cost = new(folder.ReadMoney(&r.Reader, n))
	}
	return e
}

// list gives nil only where there is no list.
func (r *reader) list(n *yamlnode.Node, read func(*yamlnode.Node) string) []string {
	if n == nil {
		return nil
	}
	texts := []string{}
	for _, item := range n.Items() {
		texts = append(texts, read(item))
	}
	return texts
}

func (r *reader) step(n *yamlnode.Node) string {
	if n.Is(yamlnode.Map) && len(n.Children) == 1 {
		return n.Children[0].Key + ": " + r.Text(n.Children[0])
	}
	return r.Text(n)
}
