package repo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"rein/internal/git"
)

// git leaves it to git to find the repository, so that it checks who owns it.
func (c checkout) git() git.Runner {
	return git.Runner{Dir: c.top, Env: []string{"GIT_WORK_TREE=" + c.top, "GIT_CEILING_DIRECTORIES=" + filepath.Dir(c.top)}}
}

// configured is git for commands that convert, merge or commit files. It uses only
// the filters and merge drivers of the user's own configuration, and has an identity.
func (c checkout) configured(ctx context.Context) (git.Runner, error) {
	g := c.git()
	if checkoutAt(c.top) != c {
		return g, fmt.Errorf("%s no longer leads to the repository %s: put it back", filepath.Join(c.top, ".git"), c.gitDir)
	}
	fields, err := g.Fields(ctx, "config", "--list", "--show-scope", "-z")
	users, all := map[string]string{}, map[string]string{}
	for i := 0; i+1 < len(fields); i += 2 {
		key, value, _ := strings.Cut(fields[i+1], "\n")
		all[key] = value
		if scope := fields[i]; scope == "system" || scope == "global" {
			users[key] = value
		} else if harmless, ok := standIn(key); ok {
			if own, ok := users[key]; ok {
				harmless = own
			}
			g.Config = append(g.Config, git.Setting{Key: key, Value: harmless})
		}
	}
	// A large file whose content is not on this machine stays a pointer, and is not downloaded.
	g.Config = append(g.Config, git.Setting{Key: "lfs.url", Value: "file://" + os.DevNull}, git.Setting{Key: "lfs.skipDownloadErrors", Value: "true"},
		git.Setting{Key: "lfs.transfer.maxRetries", Value: "1"})
	if all["user.name"] == "" {
		g.Config = append(g.Config, git.Setting{Key: "user.name", Value: "rein"})
	}
	if all["user.email"] == "" && os.Getenv("EMAIL") == "" {
		g.Config = append(g.Config, git.Setting{Key: "user.email", Value: "rein@localhost"})
	}
	return g, err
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
