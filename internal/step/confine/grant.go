package confine

import (
	"path/filepath"
	"slices"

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
func IsByProduct(path string) bool { return provider.Matches(byProducts, path) }

// Forbids reports whether a grant keeps an agent from changing a file.
func Forbids(grant provider.Permissions, path string) bool {
	return grant.Forbids(path) && !IsByProduct(path)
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
