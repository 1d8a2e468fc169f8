package confine

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"rein/internal/git/repo"
	"rein/internal/provider"
	"rein/internal/sys/paths"
	"rein/internal/sys/sandbox"
	"rein/internal/text/secret"
)

// byProducts are what running a project's tests leaves behind, even where nobody
// has thought to ignore it. No grant is too narrow for them.
var byProducts = []string{"**/__pycache__/**", "**/.pytest_cache/**", "**/.mypy_cache/**", "**/.ruff_cache/**", "**/node_modules/.cache/**"}

// IsByProduct reports whether a file is one of those.
func IsByProduct(path string) bool { return Matches(byProducts, path) }

// Matches reports whether any glob covers a path. It takes a plain name for a folder too, since the step may be what makes that folder.
func Matches(globs []string, path string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, path) || !strings.ContainsAny(glob, "*?") && doublestar.MatchUnvalidated(glob+"/**", path)
	})
}

// Forbids reports whether a grant keeps an agent from changing a file.
func Forbids(grant provider.Permissions, path string) bool {
	outside := len(grant.Writes) > 0 && !Matches(grant.Writes, path)
	return (grant.ReadOnly || outside || Matches(grant.Protect, path)) && !IsByProduct(path)
}

// InPlace opens the folder itself. Nothing in it can then be hidden, since Landlock would let no file be made beside that.
func InPlace(policy sandbox.Policy, folder *repo.Folder, readOnly bool) sandbox.Policy {
	own := []string{folder.Dir}
	if !readOnly {
		own = append(own, folder.CommitFolders()...)
	}
	isOwn := func(path string) bool {
		return slices.ContainsFunc(own, func(dir string) bool { return paths.Within(dir, path) })
	}
	policy.Sealed = slices.DeleteFunc(slices.Clone(policy.Sealed), isOwn)
	policy.Hidden = slices.DeleteFunc(slices.Clone(policy.Hidden), func(path string) bool {
		return isOwn(path) && (secret.IsFileAt(filepath.Base(path), path) || filepath.Base(path) == "config")
	})
	return policy.Granting(own...)
}
