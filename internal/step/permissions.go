package step

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/git/repo"
	"rein/internal/provider"
	"rein/internal/step/confine"
	"rein/internal/sys/paths"
)

// permissions says what the step's agent may do, in terms of the step's folder.
func (j *job) permissions(ctx context.Context) (grant provider.Permissions, err error) {
	folder, err := j.folder(ctx)
	if err != nil || j.step == nil || j.step.Kind != flow.KindAgent {
		return provider.Permissions{Allow: j.Guard.Allow}, err
	}
	agent, dir := j.step.Agent, folder.Dir
	grant = provider.Permissions{
		Tools: agent.Granted(), ReadOnly: agent.ReadOnly(), Sealed: []string{j.Home},
		Scoped: agent.Tools != nil || agent.Writes != nil || len(agent.Protect) > 0 || len(agent.Allow) > 0,
	}
	if agent.Writes != nil {
		if grant.Writes, err = j.globs(dir, *agent.Writes); err != nil {
			return grant, fmt.Errorf("writes: %w", err)
		}
		grant.ReadOnly = len(grant.Writes) == 0
	}
	if grant.Protect, err = j.globs(dir, agent.Protect); err != nil {
		return grant, fmt.Errorf("protect: %w", err)
	}
	if slices.ContainsFunc(j.step.Refs(), isFileOfStep) {
		grant.Readable = []string{j.Blobs.Dir}
	}
	if _, err := os.Stat(j.mediaDir()); err == nil { // so that it can look at what the run has made
		grant.Readable = append(grant.Readable, j.mediaDir())
	}
	grant.Allow, err = j.allowed(dir)
	return grant, err
}

// enforced completes permissions with the sandbox that holds a command to them.
func (j *job) enforced(ctx context.Context, folder *repo.Folder, p provider.Permissions) provider.Permissions {
	if j.copy != nil {
		p.Allow = slices.Clone(p.Allow)
		for i, allowed := range p.Allow {
			if local, inside := paths.Inside(folder.Dir, paths.Resolve(allowed)); inside {
				p.Allow[i] = filepath.Join(j.copy.Dir(), local)
			}
		}
	}
	p.Sandbox = j.Guard.Policy(ctx, folder, p.Allow)
	p.Sandbox.Readable = append(p.Sandbox.Readable, p.Readable...)
	switch {
	case j.copy != nil:
		p.Sandbox, p.Sealed = j.copy.Opened(p.Sandbox), slices.Concat(p.Sealed, p.Sandbox.Sealed)
	case j.step != nil && j.step.Kind == flow.KindAgent && !j.step.Agent.InPlace &&
		!j.step.Agent.Has(flow.ToolWrite, flow.ToolEdit, flow.ToolShell):
		p.Sandbox.Sealed = append(p.Sandbox.Sealed, folder.Dir)
	default:
		p.Sandbox = confine.InPlace(p.Sandbox, folder, p.ReadOnly)
	}
	return p
}

func isFileOfStep(ref flow.Ref) bool {
	return ref.Source == flow.FromStep && ref.Path[0] == flow.PartFile
}

// globs gives each pattern from the work folder. One that names a folder covers what is in it.
func (j *job) globs(dir string, templates []flow.Template) (globs []string, err error) {
	patterns, err := j.values.RenderAll(templates, paths.QuoteGlob)
	if err != nil {
		return nil, err
	}
	for _, pattern := range patterns {
		local, err := confine.Inside(dir, pattern)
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
func (j *job) allowed(dir string) (folders []string, err error) {
	for _, t := range j.step.Agent.Allow {
		named, err := j.values.RenderAll([]flow.Template{t}, func(value string) string { return value })
		if err != nil {
			return nil, fmt.Errorf("allow: %w", err)
		}
		fromModel := slices.ContainsFunc(t.Refs(), func(r flow.Ref) bool { return r.Source == flow.FromStep || r.Source == flow.FromItem })
		for _, path := range named {
			if _, err := confine.Inside(dir, path); err != nil && fromModel {
				return nil, fmt.Errorf("allow: %w", err)
			}
			if rest, atHome := strings.CutPrefix(path, "~/"); atHome && !fromModel {
				path = filepath.Join(j.Getenv("HOME"), rest)
			}
			folders = append(folders, paths.From(dir, path))
		}
	}
	return append(folders, j.Guard.Allow...), nil
}
