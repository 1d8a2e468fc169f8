// Package workflow reads a workflow.json file into the model. It reports what is
// wrong with the file's form; package check judges what it means.
package workflow

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"rein/internal/flow"
	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
	"rein/internal/text/textfile"
)

// Source is a workflow file, and the environment that it is read in.
type Source struct {
	Path    string // absolute
	Name    string
	Workdir string // absolute; stands in for the team folder when none holds the file

	Read    func(path string) (*textfile.File, error) // by default, from the disk
	Display func(path string) string                  // what messages call a path; by default, the path
}

// Where a team keeps things, inside its folder.
const (
	sharedFolder    = "shared-context"
	workflowsFolder = sharedFolder + "/workflows"
	memoryFolder    = sharedFolder + "/memory"
	teamPrefix      = "workspace-" // of the team folder's own name
)

type reader struct {
	Source
	flow     *flow.Flow
	problems diag.List

	text     string
	root     *jsonnode.Node
	id, name string // the workflow's own
	team     string // the team folder, or "" when none holds the file

	nodes  []*node // in the file's order
	byID   map[string]*node
	ids    diag.Speller
	links  []link
	graph  *flow.Graph
	inputs map[string]bool
}

// Load reads as much of a workflow as it can, and returns every problem that it
// meets. The flow is never nil. A handoff names its target by a path from the
// file's folder, and the caller links it with Fit.
func Load(src Source) (*flow.Flow, diag.List) {
	r := open(src)
	if r.root != nil {
		r.header()
		r.steps()
	}
	return r.flow, r.problems.Sorted()
}

// open reads the nodes and the edges, as they are drawn.
func open(src Source) *reader {
	if src.Read == nil {
		src.Read = textfile.Read
	}
	if src.Display == nil {
		src.Display = filepath.Clean
	}
	r := &reader{Source: src, team: teamOf(src.Path), byID: map[string]*node{}, inputs: map[string]bool{}}
	r.flow = &flow.Flow{Name: src.Name, SendBacks: flow.DefaultSendBacks, Pos: diag.Pos{File: src.Display(src.Path)}}
	if r.parse(); r.root != nil {
		r.readNodes()
		r.readEdges()
	}
	return r
}

func (r *reader) add(problems ...diag.Problem) { r.problems.Add(problems...) }

func (r *reader) parse() {
	file, err := r.Read(r.Path)
	if err != nil {
		r.add(diag.Unreadable(r.flow.Pos, r.flow.Pos.File, err))
		return
	}
	root, problems := jsonnode.Parse(r.flow.Pos.File, file.Text, "nodes")
	if r.add(problems...); root != nil && r.typed(root, jsonnode.Object, "a workflow") != nil {
		r.text, r.root, r.flow.Pos = file.Text, root, root.Pos
		r.add(root.Duplicates()...)
	} else if root.Is(jsonnode.Null) {
		r.add(diag.Errorf(root.Pos, "bad_value", "a workflow must be an object, not null").WithHint(`write {"id": ..., "nodes": [...]}`))
	}
}

// teamOf finds the folder whose shared-context holds the file, or that a team.json marks.
func teamOf(path string) string {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if strings.EqualFold(filepath.Base(dir), sharedFolder) {
			return filepath.Dir(dir)
		}
		if _, err := os.Stat(filepath.Join(dir, "team.json")); err == nil {
			return dir
		}
	}
	return ""
}

func (r *reader) teamID() string {
	if r.team == "" {
		return ""
	}
	return strings.TrimPrefix(filepath.Base(r.team), teamPrefix)
}

func (r *reader) header() {
	f, top := r.flow, r.keysOf(r.root)
	f.Title, f.Description = top.text("name"), top.text("description")
	r.id = cmp.Or(top.text("id"), r.Name)
	r.name = cmp.Or(f.Title, r.id)
	if dir := r.Display(r.team); r.team != "" && dir != "." {
		f.Workdir = dir
	}
	f.Incidental = r.incidental()
	zone := top.text("timezone")
	for _, item := range top.list("triggers") {
		r.trigger(item, zone)
	}
	top.skip("schema", "version", "meta", "nodes", "edges")
	r.add(top.unread()...)
}

func (r *reader) trigger(item *jsonnode.Node, zone string) {
	if r.typed(item, jsonnode.Object, "a trigger") == nil {
		return
	}
	keys := r.keysOf(item)
	if kind := cmp.Or(keys.text("kind", "type"), "cron"); kind != "cron" {
		if kind != "manual" {
			r.add(diag.Warnf(item.Pos, "no_effect", "a %s trigger has no effect in rein", kind).WithHint("start the run with `rein run`, or use a cron trigger"))
		}
		return
	}
	if cron := keys.required("a cron trigger", "expr", "cron"); cron != nil {
		enabled := r.typed(keys.get("enabled"), jsonnode.Bool, "enabled")
		r.flow.Triggers = append(r.flow.Triggers, flow.Trigger{
			ID: keys.text("id"), Cron: cron.Text, Timezone: cmp.Or(keys.text("tz"), zone),
			Disabled: enabled != nil && enabled.Text == "false", Pos: cron.Pos,
		})
		keys.skip("name")
		r.add(keys.unread()...)
	}
}

func (r *reader) steps() {
	order := r.runOrder()
	r.wire(order)
	r.graph = flow.NewGraph(r.flow)
	for _, n := range order {
		before := len(r.problems)
		if n.step != nil {
			r.fill(n)
		}
		if !r.problems[before:].HasErrors() { // a node with errors was not fully read
			r.add(n.keys.unread()...)
		}
		for i := before; i < len(r.problems); i++ {
			r.problems[i].NodeID = n.id
		}
	}
}
