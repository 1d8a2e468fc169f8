package repo

import (
	"context"
	"path"
	"strings"
)

// IgnoredFolders lists the outermost folders that git ignores, such as installed
// dependencies, less Python's caches. Outside git there are none.
func (f *Folder) IgnoredFolders(ctx context.Context) ([]string, error) {
	folders := []string{}
	if !f.InGit() {
		return folders, nil
	}
	g := f.git()
	g.Dir = f.Dir
	names, err := g.Fields(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	for _, name := range names {
		folder, isFolder := strings.CutSuffix(name, "/")
		if isFolder && path.Base(folder) != "__pycache__" && !under(folder, folders...) {
			folders = append(folders, folder)
		}
	}
	return folders, err
}
