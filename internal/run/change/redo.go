package change

import (
	"cmp"
	"context"
	"slices"
	"time"

	"rein/internal/engine/history"
	"rein/internal/engine/protocol"
	"rein/internal/git/repo"
)

// Redo is what going back to a step would do to the work folder.
type Redo struct {
	Files  []string `json:"files"`  // that are put back
	Edited []string `json:"edited"` // those of them that somebody has changed since the run last saw them
}

// Redo asks the engine what it would restore. That changes the reader's copy of the run, so nothing may be read afterwards.
func (r *Reader) Redo(ctx context.Context, from string) (*Redo, error) {
	redo, last := &Redo{Files: []string{}, Edited: []string{}}, r.history("").Last
	commands, err := r.run.Apply(protocol.Event{At: time.Now(), Resume: &protocol.Resume{Decided: true, From: from}})
	i := slices.IndexFunc(commands, func(c protocol.Command) bool { return c.Launch != nil && c.Launch.Restore != nil })
	if err != nil || i < 0 {
		return redo, err
	}
	restore, now := commands[i].Launch.Restore, last
	if folder, err := repo.Open(r.about.Workdir, r.state()); err == nil {
		if now, err = folder.Snapshot(ctx, r.run.Flow().Watched()...); err != nil {
			return nil, err
		}
	}
	theirs := map[string]bool{}
	for _, span := range restore.Spans {
		if err := r.markChanged(ctx, theirs, span.From, cmp.Or(span.To, now)); err != nil {
			return nil, err
		}
	}
	edited := map[string]bool{}
	if err := r.markChanged(ctx, edited, last, now); err != nil {
		return nil, err
	}
	different, err := r.trees.Changed(ctx, restore.Tree, now)
	for _, name := range different {
		if theirs[name] {
			redo.Files = append(redo.Files, r.secrets.String(name))
		}
		if theirs[name] && edited[name] {
			redo.Edited = append(redo.Edited, r.secrets.String(name))
		}
	}
	return redo, err
}

func (r *Reader) markChanged(ctx context.Context, marks map[string]bool, from, to string) error {
	names, err := r.trees.Changed(ctx, from, to)
	for _, name := range names {
		marks[name] = true
	}
	return r.explain(ctx, history.Span{From: from, To: to}, err)
}
