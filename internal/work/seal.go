package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/textfile"
)

// seal is the digests of some files, by path.
type seal map[string]string

func (s seal) differences(other seal) (names []string) {
	for _, name := range slices.Concat(slices.Collect(maps.Keys(s)), slices.Collect(maps.Keys(other))) {
		if s[name] != other[name] {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// fingerprint is "" for a file that is not there.
func fingerprint(full string) string {
	info, err := os.Stat(full)
	if err != nil {
		return ""
	}
	if !info.Mode().IsRegular() {
		return info.Mode().String()
	}
	data, _ := os.ReadFile(full) // what cannot be read counts as empty
	return textfile.Digest(data)
}

// sealRecords takes in all of .flow but the map, which anyone may refresh.
func (p *Project) sealRecords() seal {
	s := seal{}
	_ = fs.WalkDir(os.DirFS(p.Dir), flowDir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && name != mapFile && !isLeftover(entry.Name()) {
			s[name] = fingerprint(p.path(name))
		}
		return nil // what cannot be listed counts as gone
	})
	return s
}

func (p *Project) sealFile() string { return filepath.Join(p.private, "seal.json") }

// errTampered is wrapped by the error of records that agents' code has changed.
var errTampered = errors.New("these changed while a Verify command or a git hook ran, and only rein may change them")

// sealed runs code that agents may have written, which no step's fence surrounds.
// The seal outlives a breach and a kill, so that trying again cannot launder a change.
func (p *Project) sealed(run func()) error {
	if err := p.checkSeal(); err != nil {
		return err
	}
	if err := saveJSON(p.sealFile(), p.sealRecords()); err != nil {
		return err
	}
	run()
	return p.checkSeal()
}

func (p *Project) checkSeal() error {
	var before seal
	if err := loadJSON(p.sealFile(), &before); err != nil || before == nil {
		return err
	}
	if changed := before.differences(p.sealRecords()); len(changed) > 0 {
		return fmt.Errorf("%w: %s. They must be put back as they were", errTampered, strings.Join(changed, ", "))
	}
	return os.Remove(p.sealFile())
}

// outset is how things stood when a task was marked in-progress.
type outset struct {
	Task    string
	Records seal // that its executor must leave alone
	Dirty   seal // changes that are none of its doing, by full path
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
