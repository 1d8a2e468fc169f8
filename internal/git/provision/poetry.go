package provision

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"rein/internal/sys/environ"
	"rein/internal/sys/paths"
)

// An overlay is a Python environment that imports the packages of another, its base, and takes all new installs itself.
// Poetry keeps a project's environment outside the project, where a copy cannot have its own as it has a .venv.
// Without an overlay, `poetry install` in a copy would point the user's environment at that copy.

func overlayOf(top string) string { return filepath.Join(SideFolder(top), "overlay") }

// RemoveOverlay drops what commands in the copy at top have installed over the user's environment.
func RemoveOverlay(top string) error { return RemoveAll(overlayOf(top)) }

// making keeps apart the commands that start at once in one copy.
var making sync.Mutex

// withPoetry gives poetry an overlay on the checkout's environment, and a place beside the copy for any that it makes.
func (r *repointer) withPoetry(ctx context.Context, env []string, checkoutDir string) []string {
	base, overlay := r.poetryEnvironment(ctx, env, checkoutDir), overlayOf(r.To)
	env = set(env, "POETRY_VIRTUALENVS_PATH", filepath.Join(SideFolder(r.To), "virtualenvs"))
	if base == "" {
		return env
	}
	making.Lock()
	defer making.Unlock()
	if baseOf(overlay) != paths.Resolve(base) && makeOverlay(ctx, base, overlay) != nil {
		return environ.Without(env, "VIRTUAL_ENV") // Poetry makes an empty one, which is better than changing the user's.
	}
	return set(env, "VIRTUAL_ENV", overlay)
}

// poetryEnvironment returns the environment that poetry keeps for the checkout in its
// cache. Poetry finds it by the project's path, so for a copy it would make an empty one.
func (r *repointer) poetryEnvironment(ctx context.Context, env []string, checkoutDir string) string {
	active := environ.Get(env, "VIRTUAL_ENV")
	if active == overlayOf(r.From) { // The checkout is itself a copy.
		return baseOf(active)
	}
	usesPoetry := paths.Exists(filepath.Join(checkoutDir, "poetry.lock")) ||
		strings.Contains(string(ReadSmall(filepath.Join(checkoutDir, "pyproject.toml"))), "[tool.poetry")
	if !usesPoetry || active != "" || paths.Exists(filepath.Join(checkoutDir, ".venv")) {
		return ""
	}
	prefix := ask(ctx, r.outsidePath(env), checkoutDir, "poetry", "--no-plugins", "env", "info", "--path")
	if !filepath.IsAbs(prefix) || !paths.Exists(filepath.Join(prefix, "pyvenv.cfg")) {
		return ""
	}
	return prefix
}

func baseOf(overlay string) string { return paths.Resolve(filepath.Join(overlay, "base")) }

// makeOverlay replaces whatever is at overlay. The link to its base comes last, and so shows that it is whole.
func makeOverlay(ctx context.Context, base, overlay string) error {
	files := Ledger{}
	if err := errors.Join(
		RemoveAll(overlay), os.MkdirAll(overlay, 0o700),
		files.AddAll(filepath.Join(base, "bin"), "bin"), files.AddAll(filepath.Join(base, "pyvenv.cfg"), "pyvenv.cfg"),
	); err != nil {
		return err
	}
	if _, err := (Copier{From: base, To: overlay}).Copy(ctx, files, slices.Sorted(maps.Keys(files))); err != nil {
		return err
	}
	for _, site := range SitePackages(base) {
		own := filepath.Join(overlay, strings.TrimPrefix(site, base))
		line := fmt.Appendf(nil, "import site; site.addsitedir(%+q)\n", site)
		if err := errors.Join(os.MkdirAll(own, 0o700), os.WriteFile(filepath.Join(own, "~base.pth"), line, 0o600)); err != nil {
			return err
		}
	}
	return os.Symlink(base, filepath.Join(overlay, "base"))
}

// WithScratchOverlay puts an empty overlay on the one that env names for the copy at top, for installs that must not outlast
// one command. It returns no environment if env names none.
func WithScratchOverlay(ctx context.Context, env []string, top string) ([]string, error) {
	base := overlayOf(top)
	if environ.Get(env, "VIRTUAL_ENV") != base {
		return nil, nil
	}
	return set(env, "VIRTUAL_ENV", base+"-scratch"), makeOverlay(ctx, base, base+"-scratch")
}
