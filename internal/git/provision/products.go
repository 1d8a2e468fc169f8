package provision

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"sync"
)

// Products is what a folder holds besides its visible files and its tools' caches. Names are relative to its top.
type Products struct {
	// Files has a repository with no visible file as one entry, with no stamp.
	Files map[string]Stamp
	// Installed has the dependency and build folders, which work only where they were made.
	Installed map[string]bool
}

// ListProducts does not look into the folders that are known to hold dependencies. Any
// other folder with a name such as vendor or deps may be a step's own work.
func ListProducts(ctx context.Context, top string, visible []string, dependencies map[string]bool) (Products, error) {
	var mu sync.Mutex
	found := Products{Files: map[string]Stamp{}, Installed: map[string]bool{}}
	holdsVisible, isVisible := parentsOf(visible), SetOf(visible)
	err := walk(ctx, ".", func(folder string) (inner []string, err error) {
		dir := filepath.Join(top, folder)
		items, err := listOwn(dir)
		mu.Lock()
		defer mu.Unlock()
		switch base := path.Base(folder); {
		case holdsVisible[folder]:
		case slices.Contains(toolCaches, base), isBoundCache(folder):
			return nil, err
		case dependencies[folder], base == "node_modules", isEnvironment(items), isCache(dir, items):
			found.Installed[folder] = true
			return nil, err
		case items.has(".git"):
			found.Files[folder] = Stamp{}
			return nil, err
		}
		for _, item := range items {
			switch name := join(folder, item.name); {
			case item.name == ".git", isVisible[name]:
			case item.mode.IsDir():
				inner = append(inner, name)
			case item.mode.IsRegular(), item.mode.Type() == fs.ModeSymlink:
				found.Files[name] = item.stamp
			}
		}
		return inner, err
	})
	return found, err
}
