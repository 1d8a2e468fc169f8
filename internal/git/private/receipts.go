package private

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"rein/internal/git/provision"
	"rein/internal/sys/paths"
)

// Receipts records the ignored files that one run has put in its folders or taken out of them. No snapshot
// has those, so this is how a later step may rewrite them, and how they are undone.
type Receipts struct {
	Path string // of the file that holds them

	mu    sync.Mutex
	files map[string]receipt // by full path
}

type receipt struct {
	Stamp    provision.Stamp // of the file as the run left it; zero if it left none
	Original string          // where the file is kept that was there before the run, if one was
	Source   provision.Stamp // of the private copy's file that it came from
	Due      bool            // the file is on its way, and has no Stamp yet
	Linked   bool            // it may be a second name of its source, whose removal then alters its change time
}

// fits reports whether a file is as the run left it.
func (got receipt) fits(now provision.Stamp) bool {
	if got.Linked {
		now.Changed = got.Stamp.Changed
	}
	return now == got.Stamp
}

func (r *Receipts) lock() (unlock func(), err error) {
	r.mu.Lock()
	if r.files == nil {
		r.files = map[string]receipt{}
		if err = provision.Load(r.Path, &r.files); err != nil {
			r.files = nil
			r.mu.Unlock()
			return nil, err
		}
		r.settle()
	}
	return r.mu.Unlock, err
}

// settle completes the receipts that are due, also those of a process that was killed. A file arrives whole and with
// the time of its source, which tells it from one that somebody else has put there.
func (r *Receipts) settle() {
	for file, got := range r.files {
		if !got.Due {
			continue
		}
		mode, now, err := provision.Lstat(file)
		if got.Due = false; err == nil && (now.Modified == got.Source.Modified || mode.Type() == fs.ModeSymlink) {
			got.Stamp = now
		} else {
			os.Remove(filepath.Join(filepath.Dir(file), provision.PartialName))
		}
		r.files[file] = got
	}
}

// has reports whether a file of the folder is the one that was delivered from source.
func (r *Receipts) has(file string, source provision.Stamp) bool {
	got := r.files[file]
	if got.Source != source {
		return false
	}
	_, now, err := provision.Lstat(file)
	return err == nil && got.fits(now)
}

func (r *Receipts) made(file string, now provision.Stamp) bool {
	got, known := r.files[file]
	return known && got.fits(now) && got.Original == ""
}

// setAside removes files from top. Those that the run did not make are first copied to dest, and are returned.
func (r *Receipts) setAside(ctx context.Context, top string, names []string, dest string) (saved []string, err error) {
	originals := provision.Ledger{}
	for _, name := range names {
		file := filepath.Join(top, name)
		_, now, _ := provision.Lstat(file)
		if got, known := r.files[file]; known && got.fits(now) {
			r.files[file] = receipt{Original: got.Original}
			continue
		}
		err = errors.Join(err, originals.AddAll(file, name))
		saved, r.files[file] = append(saved, name), receipt{Original: filepath.Join(dest, name)}
	}
	if err := errors.Join(err, copyAll(ctx, provision.Copier{From: top, To: dest, Verbatim: true}, originals)); err != nil || len(names) == 0 {
		return nil, err
	}
	if err := provision.Save(r.Path, r.files); err != nil {
		return nil, err
	}
	for _, name := range names {
		err = errors.Join(err, removeWithEmptyParents(top, filepath.Join(top, name)))
	}
	return saved, err
}

// Rewrite has write replace an ignored file of top. Unless it is the run's own, it is first copied to dest.
func (r *Receipts) Rewrite(ctx context.Context, top, name, dest string, write func() error) (saved bool, err error) {
	unlock, err := r.lock()
	if err != nil {
		return false, err
	}
	defer unlock()
	file := filepath.Join(top, name)
	_, now, _ := provision.Lstat(file)
	got := r.files[file]
	if saved = !got.fits(now); saved {
		got = receipt{Original: filepath.Join(dest, name)}
		r.files[file] = got
		if err := errors.Join(Keep(ctx, file, dest, name), provision.Save(r.Path, r.files)); err != nil {
			return false, err
		}
	}
	if err := write(); err != nil {
		return saved, err
	}
	_, got.Stamp, _ = provision.Lstat(file)
	r.files[file] = got
	return saved, provision.Save(r.Path, r.files)
}

func removeWithEmptyParents(top, file string) error {
	if err := os.Remove(file); err != nil {
		return err
	}
	for dir := filepath.Dir(file); dir != top && os.Remove(dir) == nil; {
		dir = filepath.Dir(dir)
	}
	return nil
}

// deliver copies files into the folder. Their receipts are saved first, so that no kill leaves a file without one.
func (r *Receipts) deliver(ctx context.Context, copier provision.Copier, files provision.Ledger) error {
	if len(files) == 0 {
		return nil
	}
	names := filesOf(files)
	for _, name := range names {
		file := filepath.Join(copier.To, name)
		r.files[file] = receipt{Original: r.files[file].Original, Source: files[name].Source, Due: true}
	}
	err := provision.Save(r.Path, r.files)
	if err == nil {
		err = copyAll(ctx, copier, files)
	}
	for _, name := range names {
		file := filepath.Join(copier.To, name)
		got := r.files[file]
		got.Stamp, got.Due = files[name].Made, false
		r.files[file] = got
	}
	return errors.Join(err, provision.Save(r.Path, r.files))
}

// Receive calls bring, which gives files the content and the times of their sources. Their receipts are saved first, so
// that no kill leaves a file without one. With no Receipts it only calls bring.
func (r *Receipts) Receive(sources map[string]string, bring func() error) error {
	if r == nil || len(sources) == 0 {
		return bring()
	}
	unlock, err := r.lock()
	if err != nil {
		return err
	}
	defer unlock()
	for file, source := range sources {
		_, stamp, _ := provision.Lstat(source)
		r.files[file] = receipt{Original: r.files[file].Original, Source: stamp, Due: true, Linked: true}
	}
	if err = provision.Save(r.Path, r.files); err == nil {
		err = bring()
	}
	r.settle()
	return errors.Join(err, provision.Save(r.Path, r.files))
}

// Undo takes the run's ignored files out of dir, and puts back those that they replaced. What it takes out goes to dest.
// It returns the files that it changes, and those that it leaves because somebody has changed them since.
func (r *Receipts) Undo(ctx context.Context, dir, dest string, dryRun bool) (undone, left []string, err error) {
	unlock, err := r.lock()
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	going, returning := provision.Ledger{}, provision.Ledger{}
	for _, file := range slices.Sorted(maps.Keys(r.files)) {
		name, inside := paths.Inside(dir, file)
		_, now, _ := provision.Lstat(file)
		switch got := r.files[file]; {
		case !inside, now == provision.Stamp{} && got.Original == "":
		case !got.fits(now):
			left = append(left, name)
		default:
			undone = append(undone, name)
			err = errors.Join(err, going.AddAll(file, name))
			if got.Original != "" {
				err = errors.Join(err, returning.AddAll(got.Original, name))
			}
		}
	}
	if err != nil || dryRun || len(undone) == 0 {
		return undone, left, err
	}
	if err := copyAll(ctx, provision.Copier{From: dir, To: dest, Verbatim: true}, going); err != nil {
		return nil, nil, err
	}
	for _, name := range filesOf(going) {
		err = errors.Join(err, removeWithEmptyParents(dir, filepath.Join(dir, name)))
	}
	for _, name := range undone {
		delete(r.files, filepath.Join(dir, name))
	}
	err = errors.Join(err, copyAll(ctx, provision.Copier{From: dir, To: dir, Verbatim: true}, returning))
	return undone, left, errors.Join(err, provision.Save(r.Path, r.files))
}
