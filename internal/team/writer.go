package team

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/team/change"
	"rein/internal/team/recipe"
)

// FileResult says what became of one of an agent's or a team's files.
type FileResult struct {
	Path   string `json:"path"`
	Wrote  bool   `json:"wrote"`
	Reason string `json:"reason"` // ok or exists
}

// writer plans the files of one owner's folder. After an error it plans nothing more.
type writer struct {
	set       *change.Set
	root      string
	overwrite bool
	results   []FileResult
	err       error
}

func (w *writer) admits(path string) bool {
	if w.err == nil {
		w.err = change.Confine(w.root, path)
	}
	return w.err == nil
}

func (w *writer) mkdir(path string) {
	if w.admits(path) {
		w.set.Mkdir(path)
	}
}

// write plans one file. If a path is written twice, the first text wins.
func (w *writer) write(dir, name, text, mode string) {
	path := filepath.Join(dir, name)
	if !w.admits(path) || slices.ContainsFunc(w.results, func(r FileResult) bool { return r.Path == path }) {
		return
	}
	result := FileResult{Path: path, Reason: "exists"}
	replace := mode == recipe.Overwrite || mode == "" && w.overwrite && !isMemory(name)
	if (replace || !w.set.Exists(path)) && w.set.Write(path, []byte(text)) {
		result.Wrote, result.Reason = true, "ok"
	}
	w.results = append(w.results, result)
}

// render plans a recipe's files. role is empty unless templates go by role.
func (w *writer) render(dir string, r *recipe.Recipe, files []recipe.File, role string, values map[string]string) {
	w.mkdir(dir)
	for _, file := range files {
		template, err := r.Template(file, role)
		if w.err == nil {
			w.err = err
		}
		w.write(dir, file.Path, recipe.Render(template, values), file.Mode)
	}
}

var teamRecords = []string{
	"notes/plan.md", "notes/status.md", "notes/goals.md",
	"shared-context/priorities.md", "shared-context/decisions.md", "shared-context/glossary.md",
}

// isMemory reports whether a file holds what agents have learned, planned or decided.
func isMemory(name string) bool {
	name = strings.ToLower(name)
	return path.Base(name) == "memory.md" || strings.Contains("/"+name, "/memory/") || slices.Contains(teamRecords, name)
}
