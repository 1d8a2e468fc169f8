package team

import (
	"cmp"

	"rein/internal/team/recipe"
	"rein/internal/text/diag"
)

const invalidKind = "invalid"

// Listed is a recipe in a list.
type Listed struct {
	ID          string    `json:"id"`
	Name        string    `json:"name"`
	Kind        string    `json:"kind"`   // "invalid" for one that is broken
	Source      string    `json:"source"` // builtin or workspace
	Description string    `json:"description,omitempty"`
	File        string    `json:"file,omitempty"`
	Problems    diag.List `json:"problems,omitempty"`
}

// List describes every recipe.
func (w *Workspace) List() ([]Listed, error) {
	shelf, err := w.Recipes()
	var list []Listed
	for _, r := range shelf {
		row := Listed{r.ID, cmp.Or(r.Name, r.ID), r.Kind, "workspace", r.Description, r.Path, r.Problems}
		if r.Builtin {
			row.Source, row.File = "builtin", ""
		}
		if r.Problems.HasErrors() {
			row.Kind = invalidKind
		}
		list = append(list, row)
	}
	return list, err
}

// Readiness says which skills a recipe still needs.
type Readiness struct {
	ID       string    `json:"id"`
	Required []string  `json:"requiredSkills"`
	Missing  []string  `json:"missingSkills"`
	Commands []string  `json:"installCommands"`
	Problems diag.List `json:"problems,omitempty"`
}

// Status checks the skills of one recipe, or of all if id is empty.
func (w *Workspace) Status(id string) ([]Readiness, error) {
	shelf, err := w.Recipes()
	if err != nil {
		return nil, err
	}
	if id != "" {
		r, err := shelf.Find(id)
		if err != nil {
			return nil, err
		}
		shelf = recipe.Shelf{r}
	}
	var list []Readiness
	for _, r := range shelf {
		missing := w.missingSkills(r.RequiredSkills, w.State)
		list = append(list, Readiness{r.ID, append([]string{}, r.RequiredSkills...), missing, installCommands(w.State, missing), r.Problems})
	}
	return list, nil
}
