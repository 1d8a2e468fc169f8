package team

import (
	"context"
	"os"
	"slices"
	"strings"

	"rein/internal/team/change"
)

// Cleanup is what was done about the folders of throwaway teams.
type Cleanup struct {
	change.Result
	Root       string   `json:"rootDir"`
	Candidates []Folder `json:"candidates"`
	Skipped    []Folder `json:"skipped"`
	Deleted    []string `json:"deleted"`
	// Errors is always empty, since a clean-up that fails is undone.
	Errors [0]string `json:"deleteErrors"`
}

// Folder is a folder that a clean-up looked at.
type Folder struct {
	Kind   string `json:"kind"` // candidate or skip
	TeamID string `json:"teamId"`
	Name   string `json:"dirName"`
	Path   string `json:"absPath"`
	Reason string `json:"reason,omitempty"` // why it stays
}

// CleanUp removes the folders whose id starts with one of the prefixes and ends in -team.
func (w *Workspace) CleanUp(ctx context.Context, prefixes []string) (_ *Cleanup, err error) {
	if len(prefixes) == 0 {
		prefixes = []string{"smoke-", "qa-", "tmp-", "test-"}
	}
	result := &Cleanup{Root: w.State, Candidates: []Folder{}, Skipped: []Folder{}, Deleted: []string{}}
	result.Result, err = w.Change(ctx, "cleanup-workspaces", func(set *change.Set) error {
		for _, id := range w.folderIDs() {
			folder := Folder{"candidate", id, folderPrefix + id, w.folder(id), w.reasonToStay(id, prefixes)}
			if folder.Reason != "" {
				folder.Kind = "skip"
				result.Skipped = append(result.Skipped, folder)
				continue
			}
			set.Remove(folder.Path)
			if result.Candidates = append(result.Candidates, folder); !w.DryRun {
				result.Deleted = append(result.Deleted, folder.Path)
			}
		}
		return nil
	})
	return result, err
}

func (w *Workspace) reasonToStay(id string, prefixes []string) string {
	switch info, err := os.Lstat(w.folder(id)); {
	case err != nil || !info.IsDir():
		return "it is a link"
	case w.removable(id) != nil:
		return "it is protected"
	case !strings.HasSuffix(id, teamSuffix):
		return "its id does not end in " + teamSuffix
	case !slices.ContainsFunc(prefixes, func(prefix string) bool { return prefix != "" && strings.HasPrefix(id, prefix) }):
		return "its id does not start with " + strings.Join(prefixes, " or ")
	default:
		return ""
	}
}
