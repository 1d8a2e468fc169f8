package suite

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/sys/environ"
	"rein/internal/sys/paths"
	"rein/internal/text/plain"
)

//go:embed hooks/sh/*.sh hooks/sh/*.awk hooks/node/*js hooks/python/*.py
var hookFiles embed.FS

// shims gives, for each program that is intercepted on PATH, its script in hooks/sh.
var shims = map[string]string{
	"go":       "go.sh",
	"node":     "node.sh",
	"cargo":    "cargo.sh",
	"cmake":    "cmake.sh",
	"ctest":    "ctest.sh",
	"python":   "python.sh",
	"python3":  "python.sh",
	"pytest":   "python.sh",
	"coverage": "python.sh",
	"uv":       "python.sh",
	"poetry":   "python.sh",
}

// shimScript takes the shim off PATH first, or a version manager's own shim could lead back to it.
const shimScript = `#!/bin/sh
rein_root=%s rein_program=%s
. "$rein_root/hooks/sh/common.sh"
drop PATH "$rein_root/shims/$rein_program"
. "$rein_root/hooks/sh/%s"
`

// hooks is the private folder of one run:
//
//	hooks/          the embedded files
//	shims/NAME/NAME a folder for each shim, so that it can take itself off PATH
//	reports/        a file or folder for each run of a runner, named KIND.UNIQUE
//	masked          exists once a runner's exit code has been changed to 0
//	unmasked        exists if none may be
//	copy            the fields of Options.Copy, with zero bytes between them, if that is set
type hooks struct {
	root     string
	shimDirs []string
}

// plainPath matches a path that needs no quoting. Some of the settings that carry the folder's path have none.
var plainPath = plain.Pattern(`^/[\w/.+@-]+$`)

func installHooks(o Options) (*hooks, error) {
	env := o.Env
	parent := paths.Resolve(cmp.Or(environ.Get(env, "TMPDIR"), os.TempDir()))
	if !plainPath().MatchString(parent) || !paths.IsFolder(parent) {
		parent = paths.Resolve("/tmp")
	}
	root, err := os.MkdirTemp(parent, "rein-suite-")
	if err != nil {
		return nil, err
	}
	h := &hooks{root: root}
	err = h.fill(env)
	if err == nil && o.KeepExitCodes {
		err = os.WriteFile(h.path("unmasked"), nil, 0o600)
	}
	if err == nil && o.Copy.From != "" {
		fields := []string{paths.Resolve(o.Copy.From), paths.Resolve(o.Copy.To), strings.Join(o.Copy.Dropped, " "), strings.Join(o.Copy.Extras, " ")}
		err = os.WriteFile(h.path("copy"), []byte(strings.Join(fields, "\x00")), 0o600)
	}
	if err != nil {
		h.remove()
		return nil, err
	}
	return h, nil
}

func (h *hooks) fill(env []string) error {
	if err := os.Mkdir(h.path("reports"), 0o700); err != nil {
		return err
	}
	if err := os.CopyFS(h.root, hookFiles); err != nil {
		return err
	}
	// Node's coverage, and the tools that compile modules as they load, pass over a folder of this name.
	if err := os.Rename(h.path("hooks", "node"), h.path("hooks", "node_modules")); err != nil {
		return err
	}
	for _, program := range slices.Sorted(maps.Keys(shims)) {
		if lookPath(env, program) == "" {
			continue
		}
		if err := h.addShim(program); err != nil {
			return err
		}
	}
	return nil
}

func (h *hooks) addShim(program string) error {
	dir := h.path("shims", program)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	h.shimDirs = append(h.shimDirs, dir)
	script := fmt.Sprintf(shimScript, h.root, program, shims[program])
	return os.WriteFile(filepath.Join(dir, program), []byte(script), 0o700)
}

func (h *hooks) path(elem ...string) string {
	return filepath.Join(h.root, filepath.Join(elem...))
}

func (h *hooks) remove() { _ = os.RemoveAll(h.root) }

// environment adds the hooks to env. Each language's hook has a function, unhook, that undoes this.
func (h *hooks) environment(env []string) []string {
	env = slices.Clone(env)
	prepend := func(name, value, separator string) {
		old := environ.Get(env, name)
		if old != "" {
			value += separator + old
		}
		env = append(env, name+"="+value)
	}
	for _, dir := range h.shimDirs {
		prepend("PATH", dir, ":")
	}
	prepend("PYTHONPATH", h.path("hooks", "python"), ":")
	prepend("NODE_OPTIONS", "--require="+h.path("hooks", "node_modules", "hook.cjs"), " ")
	if !paths.Exists(h.path("unmasked")) {
		prepend("MAVEN_OPTS", "-Dmaven.test.failure.ignore=true", " ")
	}
	return env
}

// reports lists what the runners left, oldest first, so that a test that runs twice is numbered the same each time.
func (h *hooks) reports() ([]fs.FileInfo, error) {
	entries, err := os.ReadDir(h.path("reports"))
	if err != nil {
		return nil, err
	}
	reports := make([]fs.FileInfo, len(entries))
	for i, entry := range entries {
		if reports[i], err = entry.Info(); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(reports, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	return reports, nil
}

// lookPath returns the program of that name on the PATH of env, or "".
func lookPath(env []string, name string) string {
	for dir := range strings.SplitSeq(environ.Get(env, "PATH"), string(os.PathListSeparator)) {
		path := filepath.Join(dir, name)
		if filepath.IsAbs(path) && isProgram(path) {
			return path
		}
	}
	return ""
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
