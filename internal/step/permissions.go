package step

import (
	"context"
	"os"
	"path/filepath"
	"slices"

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
	if grant, err = confine.Permissions(j.step.Agent, j.values, folder.Dir); err != nil {
		return grant, err
	}
	grant.Sealed, grant.Allow = []string{j.Home}, append(grant.Allow, j.Guard.Allow...)
	if slices.ContainsFunc(j.step.Refs(), func(ref flow.Ref) bool { return ref.Source == flow.FromStep && ref.Path[0] == flow.PartFile }) {
		grant.Readable = []string{j.Blobs.Dir}
	}
	if _, err := os.Stat(j.mediaDir()); err == nil { // so that it can look at what the run has made
		grant.Readable = append(grant.Readable, j.mediaDir())
	}
	return grant, nil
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
