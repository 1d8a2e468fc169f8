package delivery

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"rein/internal/engine/protocol"
	"rein/internal/text/plain"
)

// merge is a commit that is to join a branch.
type merge struct {
	commit, what, message string
}

// conflict is a merge that has been left in a branch's files for its agents. It is noted before the files change,
// since the revision that settles it is on record only when the launch has ended.
type conflict struct {
	Revisions int    `json:"revisions"` // that the run had had by then
	Commit    string `json:"commit"`
	Message   string `json:"message"`
	Feedback  string `json:"feedback"`
	Base      string `json:"base,omitempty"`
}

func conflictNote(b protocol.Branch) string { return "conflict " + b.Job }

// errSentBack ends the work on a branch for which a revision has been asked.
var errSentBack = errors.New("the work is sent back")

// mayRevise reports whether agents may be paid to work on a branch's own files. Jobs that were merged into it start
// from a worktree of their own, and take what they find there for sound.
func (t *trip) mayRevise(b *branch) bool {
	return t.Follow && t.RoundsLeft > 0 && b.Why == nil && (b.Job != "" || len(t.Jobs) == 0)
}

// settle has the agents settle a conflict, or else says how a person can. It never returns nil.
func (t *trip) settle(ctx context.Context, b *branch, m merge, files []string) error {
	names := plain.Some(files, 20)
	if !t.mayRevise(b) {
		delete(t.Outcome.Bases, b.Job)
		return fmt.Errorf("the work conflicts with %s in %s; settle that with `git switch %s && git merge %s`, %s",
			m.what, names, b.name, short(m.commit), t.howToGoOn())
	}
	c := conflict{
		Revisions: t.Revisions, Commit: m.commit, Message: m.message, Base: t.Outcome.Bases[b.Job],
		Feedback: fmt.Sprintf("This work is being merged with %s. These files have conflicts, which git has marked where it can: %s. "+
			"Settle each so that what both sides meant still holds.", m.what, names),
	}
	note, _ := json.Marshal(c) // It is plain data.
	if err := t.Note(ctx, conflictNote(b.Branch), string(note)); err != nil {
		return err
	}
	return t.handOver(ctx, b.Branch, c)
}

// howToGoOn tells a person what to do when they have put the branch right.
func (t *trip) howToGoOn() string {
	if t.Roaming {
		return "push the branch, and resume"
	}
	return "and resume"
}

// resumeConflict asks again for a revision that a launch was killed before it could ask for.
func (t *trip) resumeConflict(ctx context.Context, b protocol.Branch) error {
	var c conflict
	_ = json.Unmarshal([]byte(t.Notes[conflictNote(b)]), &c) // Most branches have none.
	if c.Commit == "" || c.Revisions != t.Revisions {
		return nil
	}
	if c.Base != "" {
		t.Outcome.Bases[b.Job] = c.Base
	}
	return t.handOver(ctx, b, c)
}

func (t *trip) handOver(ctx context.Context, b protocol.Branch, c conflict) error {
	if _, err := t.Folders.AbsorbWithMarkers(ctx, b.Chain, c.Commit, c.Message); err != nil {
		return err
	}
	return t.revise(ctx, b, feedback{text: c.Feedback})
}
