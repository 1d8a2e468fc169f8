package team

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"rein/internal/team/change"
	"rein/internal/text/jsonnode"
)

// removal is what a change took out of openclaw.json. Entries are put back one by
// one, so that whatever else was edited meanwhile stays.
type removal struct {
	TeamID   string         `json:"teamId,omitempty"`
	Agents   []jsonnode.Raw `json:"agents,omitempty"`
	Bindings []jsonnode.Raw `json:"bindings,omitempty"`
}

// Restorable lists what was removed or replaced, newest first.
func (w *Workspace) Restorable() ([]change.Kept, error) { return w.place().Kept() }

// Restoration is what was put back.
type Restoration struct {
	change.Result
	Restored change.Kept `json:"restored"`
	Cron     *JobReport  `json:"cron,omitempty"`
}

// Restore puts back what one change removed or replaced. The id may be "last".
func (w *Workspace) Restore(ctx context.Context, id string) (_ *Restoration, err error) {
	result := &Restoration{}
	result.Result, err = w.Change(ctx, "restore "+id, func(set *change.Set) error {
		all, err := w.Restorable()
		if err != nil {
			return err
		}
		i := slices.IndexFunc(all, func(kept change.Kept) bool { return id == "last" || kept.ID == id })
		if i < 0 {
			return fmt.Errorf("nothing is kept as %q; `rein recipes restore` lists what is", id)
		}
		result.Restored = all[i]
		set.Restore(all[i])
		var note removal
		if err := json.Unmarshal(all[i].Note, &note); err != nil {
			return fmt.Errorf("reading the record in %s: %w", all[i].Dir, err)
		}
		if err := w.putBack(note); err != nil || note.TeamID == "" {
			return err
		}
		t := &Team{ID: note.TeamID, Dir: w.folder(note.TeamID)}
		result.Cron, err = w.Reconcile(set, JobRequest{Occasion: Restored, Owner: t.owner(), Consent: w.consent(t.owner(), 0)})
		return err
	})
	return result, err
}

func (w *Workspace) putBack(note removal) error {
	for _, source := range note.Agents {
		entry, err := jsonnode.Open("a kept agent", string(source))
		if err != nil {
			return err
		}
		if w.entryOf(entry.String("id")) < 0 {
			w.config.Insert(source, w.entries(), "agents", "list")
		}
	}
	for _, source := range note.Bindings {
		binding, err := jsonnode.Open("a kept binding", string(source))
		if err != nil {
			return err
		}
		match, _ := binding.Get("match").Value().(map[string]any)
		w.addBinding(source, binding.String("agentId"), match)
	}
	return nil
}
