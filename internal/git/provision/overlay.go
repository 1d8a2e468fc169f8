package provision

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"rein/internal/sys/environ"
	"rein/internal/sys/paths"
)

// An overlay is a Python environment that imports the packages of another, its base, and takes all new installs itself.
// A copy gets one in place of a virtual environment that lies outside the checkout. Without it, `poetry install` or
// `pip install -e .` in the copy would point the user's environment at that copy.

func overlayOf(top string) string { return filepath.Join(SideFolder(top), "overlay") }

func baseOf(overlay string) string { return paths.Resolve(filepath.Join(overlay, "base")) }

// withOverlay activates the copy's overlay, and has the environments that uv, hatch and poetry make go beside the copy.
func (r *repointer) withOverlay(ctx context.Context, env []string, checkoutDir string) []string {
	made, overlay := environmentsOf(r.To), overlayOf(r.To)
	if used := r.outsideEnvironment(ctx, env, checkoutDir); used != "" {
		base := paths.Resolve(used)
		if used == overlayOf(r.From) { // The checkout is itself a copy.
			base = baseOf(used)
		}
		making.Lock()
		if baseOf(overlay) != base {
			_ = makeOverlay(ctx, base, overlay) // If this fails, packages are missing, which is better than changing the user's.
		}
		making.Unlock()
		env = activate(env, used, overlay)
	}
	if ofUv := environ.Get(env, "UV_PROJECT_ENVIRONMENT"); filepath.IsAbs(ofUv) && ofUv != overlay && !paths.Within(r.To, ofUv) {
		env = set(env, "UV_PROJECT_ENVIRONMENT", filepath.Join(made, "uv"))
	}
	env = set(env, "HATCH_DATA_DIR", filepath.Join(made, "hatch"))
	return set(env, "POETRY_VIRTUALENVS_PATH", filepath.Join(made, "poetry"))
}

// activate puts an overlay in the place of the environment that was used.
func activate(env []string, used, overlay string) []string {
	r := Copier{From: used, To: overlay}.repointer()
	for _, name := range []string{"PATH", "UV_PROJECT_ENVIRONMENT"} {
		if value := environ.Get(env, name); value != "" {
			env = append(environ.Without(env, name), r.variable(name+"="+value))
		}
	}
	return set(env, "VIRTUAL_ENV", overlay)
}

// makeOverlay replaces whatever is at overlay. The link to its base comes last, and so shows that it is whole.
func makeOverlay(ctx context.Context, base, overlay string) error {
	if err := copyEnvironment(ctx, Copier{From: base, To: overlay}, "bin", "etc", "include", "share", "pyvenv.cfg"); err != nil {
		return err
	}
	if err := errors.Join(overlayLibraries(base, overlay, "lib"), overlayLibraries(base, overlay, "lib64")); err != nil {
		return err
	}
	return os.Symlink(base, filepath.Join(overlay, "base"))
}

// overlayLibraries gives each site-packages in a folder of the base an empty one that imports from it, and links the rest.
func overlayLibraries(base, overlay, lib string) (err error) {
	if target, err := os.Readlink(filepath.Join(base, lib)); err == nil {
		return os.Symlink(filepath.Base(target), filepath.Join(overlay, lib)) // venv links lib64 to lib.
	}
	for _, entry := range paths.Entries(base, lib) {
		own, site := filepath.Join(overlay, lib, filepath.Base(entry)), filepath.Join(entry, "site-packages")
		if !paths.IsFolder(site) {
			err = errors.Join(err, os.MkdirAll(filepath.Dir(own), 0o700), os.Symlink(paths.Resolve(entry), own))
			continue
		}
		own = filepath.Join(own, "site-packages")
		line := fmt.Appendf(nil, "import site; site.addsitedir(%+q)\n", site)
		err = errors.Join(err, os.MkdirAll(own, 0o700), os.WriteFile(filepath.Join(own, "~base.pth"), line, 0o600))
	}
	return err
}

// copyEnvironment leaves at c.To only those of the named parts that c.From has.
func copyEnvironment(ctx context.Context, c Copier, parts ...string) error {
	files, err := Ledger{}, RemoveAll(c.To)
	for _, part := range parts {
		if paths.Exists(filepath.Join(c.From, part)) {
			err = errors.Join(err, files.AddAll(filepath.Join(c.From, part), part))
		}
	}
	if err != nil || len(files) == 0 {
		return err
	}
	if err := os.MkdirAll(c.To, 0o700); err != nil {
		return err
	}
	_, err = c.Copy(ctx, files, slices.Sorted(maps.Keys(files)))
	return err
}

// ResetOverlay drops what commands in the copy have installed over the user's environment. If the
// original is a worktree, the copy gets what was installed there.
func (c Copier) ResetOverlay(ctx context.Context) error {
	overlay := overlayOf(c.To)
	back, err := filepath.Rel(overlay, c.To)
	if err != nil {
		return err
	}
	// An editable install there leads to the worktree, and must lead to the copy.
	copier := Copier{From: overlayOf(c.From), To: overlay, Linked: map[string]string{back: c.From}}
	return copyEnvironment(ctx, copier, "bin", "etc", "include", "lib", "lib64", "share", "pyvenv.cfg", "base")
}

// WithScratchOverlay puts an empty overlay on the one that env names for a copy, for installs that must not outlast
// one command. It returns no environment if env names none.
func WithScratchOverlay(ctx context.Context, env []string, checkoutDir, copyDir string) ([]string, error) {
	_, top := Tops(checkoutDir, copyDir)
	base := overlayOf(top)
	if environ.Get(env, "VIRTUAL_ENV") != base {
		return nil, nil
	}
	err := makeOverlay(ctx, base, base+"-scratch")
	return activate(env, base, base+"-scratch"), err
}
