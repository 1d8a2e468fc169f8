package private

import (
	"context"
	"path/filepath"
	"sync"

	"rein/internal/git/objects"
	"rein/internal/git/repo"
)

// Arrivals brings one run's changes into its folders, one at a time. It remembers each version that it leaves,
// so that it knows another step's work from a person's.
type Arrivals struct {
	mu    sync.Mutex
	files map[string]Arrival // by full path
}

// Arrival is what the run's agents have done to a file, with no change by anybody else in between.
type Arrival struct{ Found, Left string } // These are versions, as in objects.Edits.

// Carry is repo.Folder's Carry, which tells planned what it is about to do.
func (a *Arrivals) Carry(
	ctx context.Context, folder *repo.Folder, change objects.Change, planned func(repo.Carried) error,
) (repo.Carried, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.files == nil {
		a.files = map[string]Arrival{}
	}
	interleaves := func(name, version string) bool { return a.files[filepath.Join(folder.Dir, name)].Left == version }
	done, err := folder.Carry(ctx, change, repo.CarryOptions{Planned: planned, Interleaves: interleaves})
	found := done.Old.Versions()
	for name, version := range done.New.Versions() {
		file := filepath.Join(folder.Dir, name)
		earlier := a.files[file]
		if earlier.Left != found[name] {
			earlier.Found = found[name]
		}
		a.files[file] = Arrival{Found: earlier.Found, Left: version}
	}
	return done, err
}

// Of is zero for a file that no agent of the run has changed.
func (a *Arrivals) Of(folder *repo.Folder, name string) Arrival {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.files[filepath.Join(folder.Dir, name)]
}
