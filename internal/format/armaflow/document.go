package armaflow

import (
	"cmp"
	"slices"
	"strings"

	"rein/internal/text/diag"
	"rein/internal/text/textfile"
)

// Document is a flow's two files, open for editing.
type Document struct {
	// Drawing is the caller's to change.
	Drawing Drawing
	// Text and JSON are the files as they were read. One that does not exist has no Digest.
	Text, JSON *textfile.File

	opened Drawing
	script script
	source source
}

// Open reads a flow, given the path of either of its two files. If there is a script, the drawing is made from it, with
// the ids and positions from the JSON. The document is nil only when there is nothing to draw. Open reports only syntax
// problems; load and check the flow to find the rest.
func Open(path string) (*Document, diag.List) {
	doc := &Document{}
	textPath, jsonPath := pair(path)
	var err error
	if doc.Text, err = textfile.ReadOrNew(textPath); err != nil {
		return nil, unreadable(textPath, err)
	}
	if doc.JSON, err = textfile.ReadOrNew(jsonPath); err != nil {
		return nil, unreadable(jsonPath, err)
	}
	if doc.Text.Digest == "" && doc.JSON.Digest == "" {
		return nil, diag.List{diag.Errorf(diag.Pos{File: path}, "missing_file", "there is no such file").WithHint("give the path of an .armaflow or .armaflow.json file")}
	}
	problems := doc.read()
	if doc.Text.Digest == "" && doc.source.root == nil {
		return nil, problems
	}
	// What was read from JSON or from a script can be written as JSON.
	doc.opened, _ = doc.opened.plain()
	doc.Drawing, _ = doc.opened.plain()
	return doc, problems.Sorted()
}

func (doc *Document) read() (problems diag.List) {
	var stored Drawing
	var storedLines []*line
	if doc.JSON.Digest != "" {
		stored, doc.source, problems = readDrawing(doc.JSON.Path, doc.JSON.Text)
		lines, more := write(stored, doc.source)
		storedLines, problems = lines, append(problems, more...)
	}
	sound, lines := !problems.HasErrors(), storedLines
	if doc.Text.Digest != "" {
		problems = doc.readText(problems)
		lines = doc.script.lines
	} else if !sound {
		doc.opened = stored
		return problems
	}
	// If the stored drawing is equivalent to the script, keep its nodes and edges as the author drew them.
	doc.opened = draw(lines)
	if sound && !doc.source.generated && sameLines(withoutHeaders(lines), withoutHeaders(storedLines)) {
		doc.opened.Nodes, doc.opened.Edges, doc.opened.AllowPaths = stored.Nodes, stored.Edges, stored.AllowPaths
	} else {
		adopt(&doc.opened, stored.Nodes)
	}
	return problems
}

// readText parses the script. Problems in the JSON become warnings, since that file then supplies only the layout.
func (doc *Document) readText(ofJSON diag.List) diag.List {
	var problems diag.List
	doc.script, problems = parse(diag.Pos{File: doc.Text.Path, Line: 1, Column: 1}, doc.Text.Text)
	for _, l := range doc.script.lines {
		problems.Add(l.problems...)
	}
	for _, problem := range ofJSON {
		problem.Severity = diag.Warning
		problems.Add(problem)
	}
	return problems
}

func sameLines(a, b []*line) bool {
	return slices.EqualFunc(a, b, func(a, b *line) bool { return a.String() == b.String() })
}

// meaningful lists the config keys whose values come from the script.
var meaningful = strings.Fields(`agentName task parent wait handoff model provider timeout budget allow completionSchema agentNames
	collectTarget event prompt gateType expression condition elif else line action target content file message source script variable value duration paths`)

// adopt gives drawn nodes the ids, positions and unknown keys of the stored nodes
// that are most like them.
func adopt(d *Drawing, stored []Node) {
	twins := match(d.Nodes, stored)
	taken, ids := map[string]bool{}, map[string]string{}
	for _, n := range stored {
		taken[n.ID] = true
	}
	for i, n := range d.Nodes {
		twin, found := twins[i]
		id := twin.ID
		for candidate := n.ID; !found && id == ""; candidate += "b" {
			if !taken[candidate] {
				id, taken[candidate] = candidate, true
			}
		}
		d.Nodes[i].ID, ids[n.ID] = id, id
		for key, value := range twin.Config {
			if n.Config[key] == nil && !slices.Contains(meaningful, key) && (key != "role" || value == "orchestrator") {
				n.Config[key] = value
			}
		}
	}
	for i, e := range d.Edges {
		d.Edges[i].From, d.Edges[i].To = ids[e.From], ids[e.To]
	}
}

// match pairs nodes in order: first those with the same words, then those about
// the same agent, then those of the same kind.
func match(drawn, stored []Node) map[int]Node {
	about := func(n Node) string { return n.kind() + " " + nameKey(cmp.Or(n.agent(), n.Config.text("target"))) }
	says := func(n Node) string {
		c := n.Config
		return about(n) + " " + c.text("task") + c.text("message") + c.text("content") + c.text("prompt") + c.text("expression")
	}
	twins, used := map[int]Node{}, map[string]bool{"": true}
	for _, key := range []func(Node) string{says, about, Node.kind} {
		free, listed := map[string][]Node{}, map[string]bool{}
		for _, n := range stored {
			if !used[n.ID] && !listed[n.ID] {
				free[key(n)], listed[n.ID] = append(free[key(n)], n), true
			}
		}
		for i, n := range drawn {
			if _, matched := twins[i]; !matched && len(free[key(n)]) > 0 {
				twins[i], free[key(n)] = free[key(n)][0], free[key(n)][1:]
				used[twins[i].ID] = true
			}
		}
	}
	return twins
}

// Render returns the bytes of both files for an edited drawing, in their original encodings and line endings. Only the
// edited parts change, and a file that does not exist is written in full. A drawing that cannot be expressed as a
// script gives errors and no bytes, but an unfinished one is rendered.
func (doc *Document) Render(edited Drawing) (text, json []byte, problems diag.List) {
	edited, lines, problems := doc.lay(edited)
	if problems.HasErrors() {
		return nil, nil, problems
	}
	text, err := doc.Text.Encode(lines.String())
	if err != nil {
		return nil, nil, unreadable(doc.Text.Path, err)
	}
	if json, err = doc.JSON.Encode(doc.patched(edited)); err != nil {
		return nil, nil, unreadable(doc.JSON.Path, err)
	}
	return text, json, problems
}

// Place takes problems that were found in the rendered script of a drawing, and sets each one's NodeID to the node that
// its line came from, or to "".
func (doc *Document) Place(edited Drawing, problems diag.List) diag.List {
	_, s, _ := doc.lay(edited)
	nodes := []string{""}
	for _, l := range s.lines {
		nodes = append(nodes, make([]string, strings.Count(l.above, "\n"))...)
		nodes = append(nodes, slices.Repeat([]string{l.owner.node}, 1+strings.Count(l.raw, "\n"))...)
	}
	placed := slices.Clone(problems)
	for i, problem := range placed {
		if placed[i].NodeID = ""; problem.Pos.Line < len(nodes) {
			placed[i].NodeID = nodes[problem.Pos.Line]
		}
	}
	return placed
}

// lay applies an edited drawing to the script that was read.
func (doc *Document) lay(edited Drawing) (Drawing, script, diag.List) {
	edited, err := edited.plain()
	if err != nil {
		return edited, script{}, diag.List{diag.Errorf(diag.Pos{File: doc.JSON.Path}, "bad_value", "the drawing is not JSON: %v", err).WithHint("give it only plain values")}
	}
	after, problems := write(edited, source{file: doc.JSON.Path})
	if problems.HasErrors() {
		return edited, script{}, problems
	}
	var before []*line
	if doc.Text.Digest != "" {
		before, _ = write(doc.opened, source{}) // it was drawn from a script, or agrees with one
	}
	return edited, revise(doc.script, before, after), problems
}
