// Package history follows a folder from snapshot to snapshot, and tells whose doing each change was.
package history

import "time"

// Span is the change from one tree to another. An empty To is the present.
type Span struct {
	From string `json:"from"`
	To   string `json:"to,omitempty"`
}

// Folder is the history of one of a run's folders.
// A plain command takes no snapshots, so all that changed between those on either side of it counts as its own.
type Folder struct {
	Own     []Change // oldest first
	Foreign []Span   // what changed while no step could write; the last of them reaches to the present
	Last    string   // the latest snapshot; empty if there is none
	Unseen  bool     // a step has written since
}

// Change is what a step did to its folder.
type Change struct {
	Span
	Path     string
	Pass     int
	Finished bool // the step has not failed, and was not cut off
	Shared   bool // a step was at work in the folder itself, so a person's edits may be part of it
}

// Visit is one pass in the folder, with the trees that it took, if any.
type Visit struct {
	Started, Ended       time.Time
	Began, Before, After string
	Writer               *Change // the step, if it may have written; its Span is not yet known
}

// Tracer makes a Folder of visits, which it is given in the order in which they ended.
type Tracer struct {
	folder Folder
	unseen *Change   // of a step that has written since the last snapshot
	ended  time.Time // when the pass that took that snapshot ended
}

// From begins at a tree, which may be empty.
func From(origin string) *Tracer { return &Tracer{folder: Folder{Last: origin}} }

// Add takes in the next visit.
func (t *Tracer) Add(v Visit) {
	if !v.Started.Before(t.ended) { // Otherwise it began before the last snapshot was taken.
		t.see(v.Began)
	}
	t.see(v.Before)
	if v.Writer != nil {
		t.unseen = v.Writer
	}
	if t.see(v.After); v.After != "" {
		t.ended = v.Ended
	}
}

func (t *Tracer) see(tree string) {
	if tree == "" {
		return
	}
	f := &t.folder
	switch span := (Span{From: f.Last, To: tree}); {
	case f.Last == "" || f.Last == tree:
	case t.unseen != nil:
		t.unseen.Span = span
		f.Own = append(f.Own, *t.unseen)
	default:
		f.Foreign = append(f.Foreign, span)
	}
	f.Last, t.unseen = tree, nil
}

// Folder is the history so far.
func (t *Tracer) Folder() Folder {
	f := t.folder
	if f.Unseen = t.unseen != nil; f.Last != "" && !f.Unseen {
		f.Foreign = append(f.Foreign, Span{From: f.Last})
	}
	return f
}
