package agent

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"rein/internal/git"
	"rein/internal/provider"
	"rein/internal/text/textfile"
)

const deepestImport = 5

// Instructions gathers the instruction files from the top of the repository
// down to the work folder. It is for a program that reads them only together with
// the project's hooks and allow rules.
func Instructions(request *provider.Request) string {
	top, folders := ProjectFolders(request.Dir)
	root, err := os.OpenRoot(top) // a link or an import must not send the model a file from elsewhere
	if err != nil {
		return ""
	}
	defer root.Close()
	g := gatherer{request: request, files: root.FS(), seen: map[string]bool{}}
	for _, folder := range folders {
		for _, name := range []string{"CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"} {
			g.add(path.Join(folder, name), 0)
		}
		rules := path.Join(folder, ".claude/rules")
		if inRules, err := fs.Sub(g.files, rules); err == nil {
			names, _ := doublestar.Glob(inRules, "**/*.md", doublestar.WithNoFollow())
			for _, name := range names {
				g.add(path.Join(rules, name), 0)
			}
		}
	}
	return g.text.String()
}

// ProjectFolders returns the repository's top, or dir outside one, and the folders from there to dir.
func ProjectFolders(dir string) (top string, folders []string) {
	repository, _ := git.Around(dir, nil)
	top = cmp.Or(repository.Root, dir)
	relative, _ := filepath.Rel(top, dir)
	for folder := filepath.ToSlash(relative); folder != "."; folder = path.Dir(folder) {
		folders = append([]string{folder}, folders...)
	}
	return top, append([]string{"."}, folders...)
}

type gatherer struct {
	request *provider.Request
	files   fs.FS
	seen    map[string]bool // by digest: one file is often a link to another
	text    strings.Builder
}

func (g *gatherer) add(name string, depth int) {
	file, err := textfile.ReadFS(g.files, name, name)
	if err != nil {
		// Most words that start with @ are not imports.
		if depth == 0 && !errors.Is(err, fs.ErrNotExist) {
			g.request.Tell(fmt.Sprintf("%s is left out of the instructions: %v\n", name, err))
		}
		return
	}
	if g.seen[file.Digest] {
		return
	}
	g.seen[file.Digest] = true
	fmt.Fprintf(&g.text, "# The project's instructions, from %s\n\n%s\n\n", name, strings.TrimSpace(file.Text))
	for i, span := range strings.Split(file.Text, "`") {
		if i%2 == 1 || depth == deepestImport {
			continue // code holds no imports
		}
		for word := range strings.FieldsSeq(span) {
			if imported, ok := strings.CutPrefix(word, "@"); ok && !path.IsAbs(imported) {
				g.add(path.Join(path.Dir(name), strings.TrimRight(imported, ".,;:)")), depth+1)
			}
		}
	}
}
