package join

import (
	"context"
	"slices"
	"strings"

	"rein/internal/git"
)

// TrueBase returns the tree base, with each changelog that theirs has written from an older version put back to that
// version, which is the one in start. A merge from there keeps the entries that were added between start and base.
// A job that writes its own entry over all those of the jobs before it has not meant to withdraw them.
func TrueBase(ctx context.Context, g git.Runner, start, base, theirs string) (string, error) {
	names, err := g.Fields(ctx, "diff-tree", "-r", "-z", "--name-only", "--diff-filter=M", base, theirs)
	if err != nil {
		return "", err
	}
	var entries []string
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !changelog().MatchString(name) }) {
		listed, err := g.Fields(ctx, "ls-tree", "-z", "--full-tree", start, "--", name)
		if err != nil {
			return "", err
		} else if len(listed) == 0 {
			continue
		}
		var versions [3][]string
		for i, tree := range []string{start, base, theirs} {
			text, err := g.Line(ctx, "cat-file", "blob", tree+":"+name)
			if err != nil {
				return "", err
			}
			versions[i] = strings.Split(text, "\n")
		}
		others, onlyAdded := added(versions[0], versions[1])
		own, onlyAdds := added(versions[0], versions[2])
		keepsSome := slices.ContainsFunc(others, func(line string) bool { return slices.Contains(own, line) })
		if onlyAdded && onlyAdds && len(others) > 0 && len(own) > 0 && !keepsSome {
			entries = append(entries, listed[0])
		}
	}
	if len(entries) == 0 {
		return base, nil
	}
	return replace(ctx, g, base, entries)
}

// added returns the entries that a later version has gained, and whether it still has all the old lines.
func added(old, later []string) (entries []string, keepsOld bool) {
	for _, line := range later {
		if len(old) > 0 && old[0] == line {
			old = old[1:]
		} else if !isBlank(line) && !strings.HasPrefix(line, "#") {
			entries = append(entries, line)
		}
	}
	return entries, len(old) == 0
}
