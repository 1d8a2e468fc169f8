package codemap

import (
	"bytes"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"rein/internal/git"
	"rein/internal/text/textfile"
	"rein/internal/work/contract"
)

var notSource = []string{".git", ".context", ".flow", "node_modules", "vendor", "dist", "build", "coverage", ".cache", ".tmp", ".agents"}

// lister finds the paths to index.
type lister struct {
	Options
	paths        []string
	repositories []Repository
}

// list takes in a folder of the project, through git where it can.
func (l *lister) list(ctx context.Context, dir string, rules []ignoreRule) error {
	full := filepath.Join(l.Root, dir)
	if dir == "." || git.IsRoot(full) {
		if repository, found := git.Around(full, l.Env); found {
			return l.listRepository(ctx, repository, dir)
		}
	}
	entries, err := os.ReadDir(full)
	if err != nil {
		return err
	}
	rules = slices.Concat(rules, readIgnoreRules(l.Root, dir))
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case isIgnored(rules, name, entry.IsDir()):
		case !entry.IsDir():
			l.add(name)
		case slices.Contains(notSource, entry.Name()), l.hides(entry.Name()):
		default:
			if err := l.list(ctx, name, rules); err != nil && !os.IsPermission(err) {
				return err
			}
		}
	}
	return nil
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

// ignoreRule is a line of a .gitignore outside git.
type ignoreRule struct {
	base, glob           string
	negated, foldersOnly bool
}

func readIgnoreRules(root, dir string) (rules []ignoreRule) {
	file, err := textfile.Read(filepath.Join(root, dir, ".gitignore"))
	if err != nil {
		return nil
	}
	for line := range strings.Lines(file.Text) {
		rule := ignoreRule{base: strings.TrimPrefix(dir+"/", "./")}
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		line, rule.negated = strings.CutPrefix(line, "!")
		if line, rule.foldersOnly = strings.CutSuffix(line, "/"); !strings.Contains(line, "/") {
			line = "**/" + line
		}
		rule.glob = strings.TrimPrefix(line, "/")
		rules = append(rules, rule)
	}
	return rules
}

func isIgnored(rules []ignoreRule, name string, folder bool) bool {
	for _, rule := range slices.Backward(rules) {
		if matched, _ := doublestar.Match(rule.glob, strings.TrimPrefix(name, rule.base)); matched && (folder || !rule.foldersOnly) {
			return !rule.negated
		}
	}
	return false
}
