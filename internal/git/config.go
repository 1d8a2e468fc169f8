package git

import (
	"context"
	"slices"
	"strings"
)

// scoped is a setting, and whose it is. A repository's own may be an agent's work.
type scoped struct {
	Setting
	users bool
}

// settings lists the configuration, the user's own first.
func (g Runner) settings(ctx context.Context) (all []scoped, err error) {
	fields, err := g.Fields(ctx, "config", "--list", "--show-scope", "-z")
	for pair := range slices.Chunk(fields[:len(fields)&^1], 2) {
		key, value, _ := strings.Cut(pair[1], "\n")
		all = append(all, scoped{Setting{key, value}, pair[0] == "system" || pair[0] == "global"})
	}
	return all, err
}
