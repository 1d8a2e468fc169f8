package provision

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/sys/environ"
	"rein/internal/sys/paths"
)

// Environ returns the environment for a command that runs in a copy, so that what it
// imports and builds is the copy's. checkoutDir is the user's work folder, and copyDir
// is its counterpart in a worktree or a private copy.
func Environ(ctx context.Context, env []string, checkoutDir, copyDir string) []string {
	if checkoutDir == copyDir {
		return env
	}
	r := repointerBetween(checkoutDir, copyDir)
	mapped := make([]string, len(env))
	for i, variable := range env {
		mapped[i] = r.variable(variable)
	}
	mapped = r.withGoWork(r.withPython(ctx, mapped, checkoutDir), checkoutDir)
	// In a target folder that they shared, cargo would take the build of one for the other's.
	if target := environ.Get(mapped, "CARGO_TARGET_DIR"); filepath.IsAbs(target) && !paths.Within(r.To, target) {
		mapped = set(mapped, "CARGO_TARGET_DIR", filepath.Join(SideFolder(r.To), "target"))
	}
	return withYarnFolder(withPnpmStore(r.withMavenRepository(mapped, checkoutDir), r.From), r.From)
}

func repointerBetween(checkoutDir, copyDir string) *repointer {
	var c Copier
	c.From, c.To = Tops(checkoutDir, copyDir)
	c.Linked = c.linkedIn(c.From, checkoutDir)
	return c.repointer()
}

// linkedIn finds the usual dependency folders that are links to outside in the checkout and real folders in the copy.
func (c Copier) linkedIn(dirs ...string) map[string]string {
	linked := map[string]string{}
	for _, dir := range dirs {
		for _, base := range []string{".venv", "venv", "node_modules"} {
			name, _ := paths.Inside(c.From, filepath.Join(dir, base))
			original, _, _ := Lstat(filepath.Join(c.From, name))
			copied, _, _ := Lstat(filepath.Join(c.To, name))
			if original.Type() == os.ModeSymlink && copied.IsDir() {
				linked[name] = paths.Resolve(filepath.Join(c.From, name))
			}
		}
	}
	return linked
}

func set(env []string, name, value string) []string {
	return append(environ.Without(env, name), name+"="+value)
}

// personal are the variables that name the user's own places, even if those lie in the checkout.
var personal = []string{"HOME", "TMPDIR", "OLDPWD", "SHELL", "_"}

// variable re-points each path in a variable that has a counterpart in the copy.
func (r *repointer) variable(variable string) string {
	name, value, _ := strings.Cut(variable, "=")
	if slices.Contains(personal, name) || strings.HasPrefix(name, "REIN_") || strings.HasPrefix(name, "XDG_") {
		return variable
	}
	parts := filepath.SplitList(value)
	changed := false
	for i, part := range parts {
		if !filepath.IsAbs(part) {
			continue
		}
		// What was too large to copy, or is rein's own, is still found in the checkout.
		if counterpart := r.path(part); counterpart != part && (paths.Exists(counterpart) || !paths.Exists(part)) {
			parts[i], changed = counterpart, true
		}
	}
	if !changed {
		return variable
	}
	return name + "=" + strings.Join(parts, string(os.PathListSeparator))
}
