package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ForFiles returns the runner for commands that convert, merge or commit files. It uses only
// the filters and merge drivers of the user's own configuration, and has an identity.
func (g Runner) ForFiles(ctx context.Context) (Runner, error) {
	settings, err := g.settings(ctx)
	users, all := map[string]string{}, map[string]string{}
	for _, s := range settings {
		all[s.Key] = s.Value
		if s.users {
			users[s.Key] = s.Value
		} else if harmless, ok := standIn(s.Key); ok {
			if own, ok := users[s.Key]; ok {
				harmless = own
			}
			g.Config = append(g.Config, Setting{Key: s.Key, Value: harmless})
		}
	}
	// A large file whose content is not on this machine stays a pointer, and is not downloaded.
	g.Config = append(g.Config, Setting{Key: "lfs.url", Value: "file://" + os.DevNull}, Setting{Key: "lfs.skipDownloadErrors", Value: "true"},
		Setting{Key: "lfs.transfer.maxRetries", Value: "1"})
	if all["user.name"] == "" {
		g.Config = append(g.Config, Setting{Key: "user.name", Value: "rein"})
	}
	if all["user.email"] == "" && os.Getenv("EMAIL") == "" {
		g.Config = append(g.Config, Setting{Key: "user.email", Value: "rein@localhost"})
	}
	return g, err
}

// HasFilterBesidesLFS reports whether the user or the repository has set up another filter.
func (g Runner) HasFilterBesidesLFS(ctx context.Context) (bool, error) {
	settings, err := g.settings(ctx)
	return slices.ContainsFunc(settings, func(s scoped) bool {
		return strings.HasPrefix(s.Key, "filter.") && !strings.HasPrefix(s.Key, "filter.lfs.")
	}), err
}

// standIn returns a harmless value for a setting that names a program. A filter
// stays required if it was: failing is better than committing what it encrypts.
func standIn(key string) (value string, namesProgram bool) {
	if standard, ok := lfsFilter[key]; ok {
		return standard, true
	}
	section, _, _ := strings.Cut(key, ".")
	switch section + filepath.Ext(key) {
	case "filter.clean", "filter.smudge", "filter.process", "lfs.clean", "lfs.smudge", "lfs.path":
		return "", true
	case "merge.driver":
		return "git merge-file %A %O %B", true
	default:
		return "", false
	}
}

// lfsFilter is what `git lfs install` sets.
var lfsFilter = map[string]string{
	"filter.lfs.clean": "git-lfs clean -- %f", "filter.lfs.smudge": "git-lfs smudge -- %f",
	"filter.lfs.process": "git-lfs filter-process",
}
