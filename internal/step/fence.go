package step

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"rein/internal/engine"
	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/sys/paths"
	"rein/internal/sys/sandbox"
)

// Notes that carry a fence from one attempt to the next, so that trying again
// cannot launder a forbidden change.
const (
	noteOrigin = "origin" // the tree before the step's first attempt
	noteStrays = "strays" // JSON: files that it has changed and may not
)

// byProducts are what running a project's tests leaves behind, even where nobody
// has thought to ignore it. No grant is too narrow for them.
var byProducts = []string{"**/__pycache__/**", "**/.pytest_cache/**", "**/.mypy_cache/**", "**/.ruff_cache/**", "**/node_modules/.cache/**"}

func (j *job) permissions(dir string) (grant provider.Permissions, err error) {
	agent := j.step.Agent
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
	grant.Sandbox = sandbox.Guarding(j.Env, j.Home, grant.Allow)
	grant.Sandbox.Readable = grant.Readable
	return grant, err
}

func isFileOfStep(ref flow.Ref) bool {
	return ref.Source == flow.FromStep && ref.Path[0] == flow.PartFile
}

// globs gives each pattern from the work folder. One that names a folder covers what is in it.
func (j *job) globs(dir string, templates []flow.Template) (globs []string, err error) {
	patterns, err := j.values.renderAll(templates, paths.QuoteGlob)
	if err != nil {
		return nil, err
	}
	for _, pattern := range patterns {
		local, err := inside(dir, pattern)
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
		named, err := j.values.renderAll([]flow.Template{t}, func(value string) string { return value })
		if err != nil {
			return nil, fmt.Errorf("allow: %w", err)
		}
		fromModel := slices.ContainsFunc(t.Refs(), func(r flow.Ref) bool { return r.Source == flow.FromStep || r.Source == flow.FromItem })
		for _, path := range named {
			if _, err := inside(dir, path); err != nil && fromModel {
				return nil, fmt.Errorf("allow: %w", err)
			}
			if rest, atHome := strings.CutPrefix(path, "~/"); atHome && !fromModel {
				path = filepath.Join(j.Getenv("HOME"), rest)
			}
			folders = append(folders, paths.From(dir, path))
		}
	}
	return append(folders, j.Allow...), nil
}

// matches takes a plain name for a folder too, since the step may be what makes that folder.
func matches(globs []string, path string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, path) || !strings.ContainsAny(glob, "*?") && doublestar.MatchUnvalidated(glob+"/**", path)
	})
}

func forbids(grant provider.Permissions, path string) bool {
	outside := len(grant.Writes) > 0 && !matches(grant.Writes, path)
	return (grant.ReadOnly || outside || matches(grant.Protect, path)) && !matches(byProducts, path)
}

// openFence takes the tree that the agent starts from. If the last attempt was
// lost in a crash, what changed since it began is counted as its doing.
func (j *job) openFence(ctx context.Context) (err error) {
	if j.result.Before, err = j.snapshot(ctx); err != nil || j.result.Before == "" {
		return err
	}
	if lost := j.notes[engine.NoteBefore]; lost != "" {
		j.result.Before = lost
		return nil
	}
	return j.note(ctx, engine.NoteBefore, j.result.Before)
}

// closeFence takes the tree that the agent left, and notes what it should not have changed.
func (j *job) closeFence(ctx context.Context, grant provider.Permissions, itsDoing bool) (err error) {
	if j.result.Before == "" {
		return nil
	}
	if j.result.After, err = j.snapshot(ctx); err != nil {
		return err
	}
	changed, err := j.changed(ctx, j.result.Before, j.result.After)
	if err != nil {
		return err
	}
	delete(j.notes, engine.NoteBefore)
	if !itsDoing {
		return nil
	}
	if changed, err = j.sweepLeftovers(ctx, changed); err != nil {
		return err
	}
	j.detail.Changed = changed
	strays := slices.DeleteFunc(slices.Clone(changed), func(path string) bool { return !forbids(grant, path) })
	if len(strays) > 0 {
		strays = slices.Compact(slices.Sorted(slices.Values(append(j.notedStrays(), strays...))))
		noted, _ := json.Marshal(strays) // a list of strings
		j.notes[noteOrigin], j.notes[noteStrays] = cmp.Or(j.notes[noteOrigin], j.result.Before), string(noted)
	}
	return nil
}

func (j *job) notedStrays() (strays []string) {
	_ = json.Unmarshal([]byte(j.notes[noteStrays]), &strays) // no note is no strays
	return strays
}

// checkFence fails the step while any file that it should not have changed is still changed.
func (j *job) checkFence(ctx context.Context) (err error) {
	noted := j.notedStrays()
	if len(noted) == 0 {
		return nil
	}
	tree := j.result.After
	if tree == "" {
		if tree, err = j.snapshot(ctx); err != nil {
			return err
		}
	}
	differing, err := j.changed(ctx, j.notes[noteOrigin], tree)
	strays := slices.DeleteFunc(differing, func(path string) bool { return !slices.Contains(noted, path) })
	if err != nil || len(strays) == 0 {
		return err
	}
	why := failf(engine.CauseFence, "it changed files that it may not: %s. They must be put back as they were", some(strays))
	if j.step.JudgedByFiles() || j.launch.Phase != engine.PhaseDo {
		return why
	}
	j.result.Strayed = &why.Failure
	return nil
}
