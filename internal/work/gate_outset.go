package work

import (
	"cmp"
	"context"
	"path/filepath"
)

// outset records the state of the files when a task was marked in-progress. GateTask compares against it.
type outset struct {
	Task    string
	Records seal // the records that the executor must not change
	Dirty   seal // files that were already modified, by full path
}

func (p *Project) outsetFile() string { return filepath.Join(p.private, "outset.json") }

func (p *Project) guarded(task string) seal {
	return seal{task: fingerprint(p.path(task)), memoryFile: fingerprint(p.path(memoryFile))}
}

func (p *Project) noteOutset(ctx context.Context, task string) error {
	o := outset{Task: task, Records: p.guarded(task), Dirty: seal{}}
	for _, r := range p.placeFiles(p.readTask(task, "").Files).repositories {
		changed, err := r.Changed(ctx)
		if err != nil {
			return err
		}
		for _, name := range changed {
			full := filepath.Join(r.Root, name)
			o.Dirty[full] = cmp.Or(fingerprint(full), "gone")
		}
	}
	return writeFailed(saveJSON(p.outsetFile(), o))
}

func (o outset) excuses(full string) bool { return o.Dirty[full] == cmp.Or(fingerprint(full), "gone") }
