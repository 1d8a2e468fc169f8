package codemap

import (
	"bytes"
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"rein/internal/git"
	"rein/internal/work/contract"
)

var notSource = []string{".git", ".context", ".flow", "node_modules", "vendor", "dist", "build", "coverage", ".cache", ".tmp", ".agents"}

// lister finds the paths to index.
type lister struct {
	Options
	paths        []string
	repositories []Repository
}

// list collects the project's paths and repositories.
func (l *lister) list(ctx context.Context) error {
	if repository, found := git.Around(l.Root, l.Env); found {
		return l.listRepository(ctx, repository, ".")
	}
	names, err := git.FilesOutsideRepository(ctx, l.Root, notSource)
	for _, name := range names {
		dir, isRepository := strings.CutSuffix(name, "/")
		if !isRepository {
			l.add(name)
		} else if repository, found := git.Around(filepath.Join(l.Root, dir), l.Env); found && !l.hides(dir) {
			err = errors.Join(err, l.listRepository(ctx, repository, dir))
		}
	}
	return err
}

func (l *lister) listRepository(ctx context.Context, repository git.Repository, dir string) error {
	branch, head, err := repository.Position(ctx)
	if err != nil {
		return err
	}
	root, _ := filepath.Rel(l.Root, repository.Root) // both are absolute
	l.repositories = append(l.repositories, Repository{filepath.ToSlash(root), contract.Optional(head), contract.Optional(branch)})
	names, err := repository.Files(ctx, filepath.Join(l.Root, dir))
	for _, name := range names {
		if top, _, nested := strings.Cut(name, "/"); !nested || !slices.Contains(notSource, top) {
			l.add(path.Join(dir, name))
		}
	}
	return err
}

func (l *lister) hides(name string) bool {
	return !l.IncludeHidden && (strings.HasPrefix(name, ".") || strings.Contains(name, "/."))
}

func (l *lister) add(name string) {
	inScope := len(l.Scopes) == 0 || slices.ContainsFunc(l.Scopes, func(scope string) bool {
		return scope == "." || name == scope || strings.HasPrefix(name, scope+"/")
	})
	if inScope && !l.hides(name) {
		l.paths = append(l.paths, name)
	}
}

// inLocaleOrder sorts paths as a dictionary would, and drops repeats.
func inLocaleOrder(paths []string) []string {
	type keyed struct {
		key  []byte
		path string
	}
	collator, buffer := collate.New(language.Und), &collate.Buffer{}
	all := make([]keyed, len(paths))
	for i, path := range paths {
		all[i] = keyed{append(slices.Clone(collator.KeyFromString(buffer, path)), path...), path}
		buffer.Reset()
	}
	slices.SortFunc(all, func(a, b keyed) int { return bytes.Compare(a.key, b.key) })
	for i := range all {
		paths[i] = all[i].path
	}
	return slices.Compact(paths)
}
