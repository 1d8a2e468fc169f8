package cases

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/format/folder"
	"rein/internal/text/diag"
	"rein/internal/text/textfile"
	"rein/internal/text/yamlnode"
)

// Weft is what a case of agentweft's says, and one of rein's has no key for.
type Weft struct {
	Path  []WeftPass // nil if the case expects no steps
	Match string     // strict, unordered, subset or superset
	// Inbox is the folder of the project that the variables INBOX, LOGS and WATCH name.
	Inbox string
	// Rehearsed says that the case leaves its answers to the fake provider.
	Rehearsed bool
}

// WeftPass is one go at an agent step, with all of its items.
type WeftPass struct {
	Role string
	How  string // it came out, such as ok; empty takes any
}

// weftOutcomes are the words for how a pass came out that mean the same in rein. All others, such as refused, are notOK.
var weftOutcomes = []string{"ok", "redo", "gate failed"}

const notOK = "not ok"

// Fits reports whether a pass that was taken is one that p describes.
func (p WeftPass) Fits(taken WeftPass) bool {
	return p.Role == taken.Role && (p.How == "" || p.How == taken.How || p.How == notOK && taken.How != "ok")
}

// Vagueness is higher for a pass that more passes fit.
func (p WeftPass) Vagueness() int { return slices.Index([]string{notOK, ""}, p.How) }

func (p WeftPass) String() string { return strings.TrimSpace(p.Role + " " + p.How) }

const (
	weftCase      = "case.yaml"
	weftTask      = "task.md"
	weftRecording = "recording.json"
	// weftRetro is a step that agentweft adds to every run, and rein does not.
	weftRetro = "retro"
)

// ReadWeft reads the source as one case of agentweft's: a folder with a case.yaml, and perhaps a recording.json.
// The digests of prompts in a recording are of agentweft's wording, so they are not read.
func (s Source) ReadWeft() (*Case, diag.List) {
	r := &reader{Source: s}
	c := &Case{Name: filepath.Base(s.Dir), File: filepath.Join(s.Dir, weftCase), Weft: &Weft{}}
	c.root = r.parse(weftCase)
	get := r.keys(c.root, "a case of agentweft's", "task provider place inbox expect")
	c.Task = r.weftTask(get("task"))
	r.weftFiles(c, get("place"), get("inbox"))

	c.Replies = folder.ReadReplies(&r.Reader, get("provider").Get("replies"))
	if _, err := fs.Stat(s.FS, weftRecording); err == nil {
		c.Replies = r.recording(r.parse(weftRecording))
	}
	c.Weft.Rehearsed = len(c.Replies) == 0
	delete(c.Replies, weftRetro)
	r.weftExpect(c, get("expect"))
	return c, r.Problems.Sorted()
}

func (r *reader) weftTask(inline *yamlnode.Node) *string {
	shown := filepath.Join(r.Dir, weftTask)
	file, err := textfile.ReadFS(r.FS, weftTask, shown)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return r.optional(inline)
	case err != nil:
		r.Problems.Add(diag.Unreadable(diag.Pos{File: shown}, shown, err))
		return nil
	case inline != nil:
		r.Problems.Add(diag.Errorf(inline.KeyPos, "conflicting_keys", "the case has both task and %s", weftTask).WithHint("keep one"))
	}
	return &file.Text
}

func (r *reader) weftFiles(c *Case, place, inbox *yamlnode.Node) {
	if info, err := fs.Stat(r.FS, "inbox"); inbox == nil && err == nil && info.IsDir() {
		inbox = &yamlnode.Node{Kind: yamlnode.Scalar, Text: "inbox", Pos: diag.Pos{File: c.File}}
	}
	if c.Weft.Inbox = "."; place != nil {
		c.Files = r.folder(place, "")
	}
	if place != nil && inbox != nil {
		c.Weft.Inbox = "inbox"
	}
	if inbox != nil {
		c.Edits = r.folder(inbox, c.Weft.Inbox)
	}
}

// recording gives the calls of each step, and of each task of one, in the order of their goes.
func (r *reader) recording(root *yamlnode.Node) map[string][]flow.Reply {
	calls := slices.Clone(root.Get("calls").Items())
	goes := map[*yamlnode.Node]int{}
	for _, call := range calls {
		goes[call] = r.Int(call.Get("go"), 1)
	}
	slices.SortStableFunc(calls, func(a, b *yamlnode.Node) int { return cmp.Compare(goes[a], goes[b]) })
	replies := map[string][]flow.Reply{}
	for _, call := range calls {
		key := weftStep(r.Text(call.Get("step")))
		if key == "" {
			r.Problems.Add(diag.Errorf(call.Pos, "missing_key", "a recorded call needs a step").WithHint("record the case again"))
		}
		if task := call.Get("task"); task.Is(yamlnode.Scalar) {
			key = fmt.Sprintf("%s[%d]", key, r.Int(task, 1)-1)
		}
		reply := flow.Reply{Say: scalarText(call.Get("say")), Pos: call.Pos}
		if reply.Writes = r.textsByName(call.Get("writes")); reply.Say == "" {
			reply.Error = cmp.Or(scalarText(call.Get("detail")), "the recorded call gave no answer")
		}
		replies[key] = append(replies[key], reply)
	}
	return replies
}

func scalarText(n *yamlnode.Node) string {
	if n.Is(yamlnode.Scalar) {
		return n.Text
	}
	return ""
}

func weftStep(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// weftExpect has no use for `invariants`, since rein holds every run to all of its flow's promises.
func (r *reader) weftExpect(c *Case, n *yamlnode.Node) {
	get := r.keys(n, "expect", "invariants outcome steps calls")
	switch outcome := r.Text(get("outcome")); {
	case outcome == "" || outcome == "done":
		c.Expect.Status = "ok"
	case strings.HasPrefix(outcome, "needs you"), strings.HasPrefix(outcome, "parked"):
		c.Expect.Status = "parked"
	default:
		c.Expect.Status = "failed"
	}
	var retros int64
	if steps := get("steps"); steps != nil {
		part := r.keys(steps, "steps", "match path")
		c.Weft.Match = cmp.Or(r.Choice(part("match"), []string{"strict", "unordered", "subset", "superset"}), "strict")
		c.Weft.Path = []WeftPass{}
		for _, line := range r.Texts(part("path")) {
			if pass := weftPass(line); pass.Role == weftRetro {
				retros++
			} else {
				c.Weft.Path = append(c.Weft.Path, pass)
			}
		}
	}
	if calls := get("calls"); calls != nil {
		c.Expect.Calls = new(int64(r.Int(calls, 0)) - retros)
	}
}

// weftPass reads a line such as "worker.md ok -> reviewer.md  PASS length". The gates that it names are agentweft's own.
func weftPass(line string) WeftPass {
	name, rest, _ := strings.Cut(line, " ")
	pass := WeftPass{Role: weftStep(name)}
	if rest = strings.TrimSpace(rest); rest != "" {
		pass.How = notOK
	}
	for _, how := range weftOutcomes {
		if strings.HasPrefix(rest+" ", how+" ") {
			pass.How = how
		}
	}
	return pass
}
