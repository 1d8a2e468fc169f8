package confine

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/step/values"
	"rein/internal/sys/paths"
)

// Permissions says what a flow lets an agent do, in terms of the folder dir.
func Permissions(agent *flow.Agent, v values.Values, dir string) (grant provider.Permissions, err error) {
	grant = provider.Permissions{
		Tools: agent.Granted(), ReadOnly: agent.ReadOnly(),
		Scoped: agent.Tools != nil || agent.Writes != nil || len(agent.Protect) > 0 || len(agent.Allow) > 0,
	}
	if agent.Writes != nil {
		if grant.Writes, err = globs(v, dir, *agent.Writes); err != nil {
			return grant, fmt.Errorf("writes: %w", err)
		}
		grant.ReadOnly = len(grant.Writes) == 0
	}
	if grant.Protect, err = globs(v, dir, agent.Protect); err != nil {
		return grant, fmt.Errorf("protect: %w", err)
	}
	if grant.Allow, err = allowed(v, dir, agent.Allow); err != nil {
		return grant, fmt.Errorf("allow: %w", err)
	}
	return grant, nil
}

// globs gives each pattern from the work folder. One that names a folder covers what is in it.
func globs(v values.Values, dir string, templates []flow.Template) (globs []string, err error) {
	patterns, err := v.RenderAll(templates, paths.QuoteGlob)
	if err != nil {
		return nil, err
	}
	for _, pattern := range patterns {
		local, err := Inside(dir, pattern)
		if err != nil {
			return nil, err
		}
		info, statErr := os.Stat(filepath.Join(dir, local))
		if strings.HasSuffix(pattern, "/") || statErr == nil && info.IsDir() {
			local = filepath.Join(local, "**")
		}
		globs = append(globs, filepath.ToSlash(local))
	}
	return globs, nil
}

// allowed lists the folders that the agent may use besides its own. A value put
// into one may not take it out of the work folder: only the flow's own words can.
func allowed(v values.Values, dir string, templates []flow.Template) (folders []string, err error) {
	for _, t := range templates {
		named, err := v.RenderAll([]flow.Template{t}, func(value string) string { return value })
		if err != nil {
			return nil, err
		}
		fromModel := slices.ContainsFunc(t.Refs(), func(r flow.Ref) bool { return r.Source == flow.FromStep || r.Source == flow.FromItem })
		for _, path := range named {
			if _, err := Inside(dir, path); err != nil && fromModel {
				return nil, err
			}
			if rest, atHome := strings.CutPrefix(path, "~/"); atHome && !fromModel {
				path = filepath.Join(v.Getenv("HOME"), rest)
			}
			folders = append(folders, paths.From(dir, path))
		}
	}
	return folders, nil
}
