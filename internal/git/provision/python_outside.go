package provision

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/sys/environ"
	"rein/internal/sys/paths"
)

// outsideEnvironment returns the virtual environment that the project uses, unless the copy has its own of that.
func (r *repointer) outsideEnvironment(ctx context.Context, env []string, checkoutDir string) string {
	prefix := cmp.Or(environ.Get(env, "VIRTUAL_ENV"), environ.Get(env, "UV_PROJECT_ENVIRONMENT"))
	if prefix == "" {
		prefix = managedEnvironment(ctx, r.outsidePath(env), checkoutDir)
	}
	if !filepath.IsAbs(prefix) || paths.Within(r.To, prefix) || !paths.Exists(filepath.Join(prefix, "pyvenv.cfg")) {
		return ""
	}
	return prefix
}

// managedEnvironment asks poetry or pipenv for the environment of the project in dir, or else of the only one just below it.
// They find it by the project's path, so for a copy they would make an empty one.
func managedEnvironment(ctx context.Context, env []string, dir string) string {
	if questionFor(dir) == nil {
		projects := slices.DeleteFunc(paths.Entries(dir), func(inner string) bool { return questionFor(inner) == nil })
		if len(projects) != 1 {
			return ""
		}
		dir = projects[0]
	}
	if paths.IsFolder(filepath.Join(dir, ".venv")) {
		return ""
	}
	return ask(ctx, env, dir, questionFor(dir)...)
}

// questionFor gives the command that prints the environment of the project in dir, if a manager keeps one.
func questionFor(dir string) []string {
	switch {
	case paths.Exists(filepath.Join(dir, "poetry.lock")), strings.Contains(string(ReadSmall(filepath.Join(dir, "pyproject.toml"))), "[tool.poetry"):
		return []string{"poetry", "--no-plugins", "env", "info", "--path"}
	case paths.Exists(filepath.Join(dir, "Pipfile")):
		return []string{"pipenv", "--venv"}
	default:
		return nil
	}
}
