package confine

import (
	"fmt"
	"path/filepath"

	"rein/internal/sys/paths"
)

// Inside returns path relative to dir, which it must not leave.
func Inside(dir, path string) (string, error) {
	local := filepath.Clean(path)
	if filepath.IsAbs(local) {
		local, _ = filepath.Rel(dir, local) // on failure it is empty, which is not local
	}
	if path == "" || !filepath.IsLocal(local) {
		return "", fmt.Errorf("the path %q is not inside the work folder", path)
	}
	return local, nil
}

// Landing is the file of dir that path leads to, once its links are followed.
func Landing(dir, path string) (string, error) {
	given, err := Inside(dir, path)
	if err != nil {
		return "", err
	}
	resolved := paths.Resolve(filepath.Join(dir, given))
	name, ok := paths.Inside(dir, resolved)
	if !ok {
		return "", fmt.Errorf("the path %q leads out of the work folder, by a link to %s; name a file inside it", path, resolved)
	}
	// git runs what is in there, so text written to it would not stay text.
	if paths.InGitFolder(given) || paths.InGitFolder(name) {
		return "", fmt.Errorf("the path %q is inside .git, where rein writes nothing", path)
	}
	return name, nil
}
