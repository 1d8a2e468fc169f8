package recipe

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/text/diag"
	"rein/internal/text/textfile"
)

// Shelf is every recipe, broken ones included: the built-in ones, then a folder's.
type Shelf []*Recipe

// Load reads the recipes of builtin and of dir. One in dir hides a built-in one with its id.
func Load(builtin fs.FS, dir string) (Shelf, error) {
	own, err := loadFolder(os.DirFS(dir), dir)
	if err != nil {
		return nil, err
	}
	shelf, err := loadFolder(builtin, "builtin")
	for _, r := range shelf {
		r.Builtin = true
	}
	return append(slices.DeleteFunc(shelf, func(r *Recipe) bool { return own.Get(r.ID) != nil }), own...), err
}

func loadFolder(folder fs.FS, dir string) (shelf Shelf, err error) {
	entries, err := fs.ReadDir(folder, ".")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading the recipes in %s: %w", dir, err)
	}
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		if entry.IsDir() || strings.HasPrefix(name, ".") || !strings.EqualFold(filepath.Ext(name), ".md") {
			continue
		}
		file, err := textfile.ReadFS(folder, name, path)
		if err == nil {
			shelf = append(shelf, Parse(path, file.Text))
			continue
		}
		problem, isProblem := errors.AsType[diag.Problem](err)
		if !isProblem {
			problem = diag.Errorf(diag.Pos{File: path}, "unreadable", "%v", err)
		}
		shelf = append(shelf, &Recipe{ID: stem(name), Path: path, Problems: diag.List{problem}})
	}
	return shelf, nil
}

// Get returns the first recipe with an id, preferring one without errors, or nil.
func (s Shelf) Get(id string) (found *Recipe) {
	for _, r := range s {
		if r.ID == id && (found == nil || found.Problems.HasErrors() && !r.Problems.HasErrors()) {
			found = r
		}
	}
	return found
}

// Find is Get with an error in place of nil.
func (s Shelf) Find(id string) (*Recipe, error) {
	if r := s.Get(id); r != nil {
		return r, nil
	}
	var ids []string
	for _, r := range s {
		ids = append(ids, r.ID)
	}
	return nil, fmt.Errorf("there is no recipe %q; %s", id, diag.Choose(id, ids))
}

// Broken is the error of a recipe that cannot be used.
type Broken struct{ *Recipe }

func (b Broken) Error() string { return b.Problems.Error() }

// Use finds a recipe, and checks that it has no errors and can be used as the given kind.
func (s Shelf) Use(id, kind string) (*Recipe, error) {
	r, err := s.Find(id)
	switch {
	case err != nil:
		return nil, err
	case r.Problems.HasErrors():
		return nil, Broken{r}
	case kind == KindAgent && r.Kind == KindTeam:
		return nil, fmt.Errorf("%s is a team's recipe; use scaffold-team", id)
	case kind == KindTeam && (r.Kind == KindAgent || len(r.Agents) == 0):
		return nil, fmt.Errorf("%s is one agent's recipe; use scaffold or add-role", id)
	}
	return r, nil
}
