package run

import (
	"maps"
	"slices"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/journal/blob"
	"rein/internal/run/record"
)

// watcher passes what a run does to its folder and to an Observer.
type watcher struct {
	*record.Folder
	observer Observer
	blobs    *blob.Store
	seen     int // passes
}

func (w *watcher) observe(run *engine.Run, commands []protocol.Command) {
	history := run.Passes()[w.seen:]
	w.seen += len(history)
	update := Update{Ended: record.Passes(history), Spent: run.Spent(), Idle: run.Idle(), Outages: maps.Clone(run.Outages())}
	w.Add(update.Ended)
	if w.observer == nil {
		return
	}
	for _, p := range history {
		update.Landed = append(update.Landed, p.Seq)
	}
	for _, c := range commands {
		// News from a fleet can hold both ends of a launch.
		if l := c.Launch; l != nil && !slices.Contains(update.Landed, l.Pass) {
			update.Began = append(update.Began, Launched{Seq: l.Pass, Path: l.Path, Round: l.Round, Phase: l.Phase})
		}
	}
	update.Waiting = func() []record.Waiting { return record.WaitingIn(run, w.blobs) }
	w.observer.Changed(update)
}

func (w *watcher) Said(launch *protocol.Launch, text string) {
	w.Folder.Said(launch, text)
	if w.observer != nil {
		w.observer.Said(launch.Path, text)
	}
}
