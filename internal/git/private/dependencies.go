package private

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/sys/paths"
	"rein/internal/text/plain"
)

var (
	nodeLockFiles = []string{"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"}
	lockFiles     = append([]string{"uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock"}, nodeLockFiles...)
)

func isLockFile(name string) bool { return slices.Contains(lockFiles, path.Base(name)) }

// IsManifest reports whether a file declares dependencies that are installed into the project.
func IsManifest(name string) bool {
	switch base := path.Base(name); base {
	case "package.json", "pyproject.toml", "setup.cfg", "setup.py", "Pipfile":
		return true
	default:
		isList := path.Ext(base) == ".txt" || path.Ext(base) == ".in"
		return isLockFile(base) || isList && strings.Contains(name, "requirements")
	}
}

func manifestsOf(files provision.Ledger) provision.Ledger {
	found := provision.Ledger{}
	for name, e := range files {
		if e.Mode.IsRegular() && IsManifest(name) {
			found[name] = &provision.Entry{Mode: e.Mode, Blob: e.Blob}
		}
	}
	return found
}

// Dependencies is how the checked-out manifests differ from those that the copy was filled for.
type Dependencies struct {
	Added []string // the names and versions of the packages that were brought
	// Dropped names Python's packages that nothing asks for any more. They may lie outside the copy, so they are only listed.
	Dropped []string
	Extras  []string // those that are asked for, of any package, and so may need a dropped one
	// Relocked has the folders, relative to Dir, in which poetry.lock has changed.
	Relocked []string
}

// AddDependencies brings the packages that the checked-out manifests newly ask for,
// and what those need, and takes out Node's that they have dropped. New ones come from the folder
// in which an agent installed them, or else from among those that were brought before.
// A package that nothing declares never comes, nor does an edit to one whose version
// is unchanged. Call it after Checkout; the next Checkout takes them out again.
func (c *Copy) AddDependencies(ctx context.Context, from *repo.Folder) (d Dependencies, err error) {
	m, err := c.readManifests(ctx)
	if m == nil || err != nil {
		return d, err
	}
	whole, _ := from.Whole(ctx)
	p := &plan{manifests: m, top: c.about.Top, sources: []string{whole.Dir, c.slot.path("brought")}}
	p.add, p.packages = map[string]string{}, map[string]string{}
	p.addNodePackages()
	p.dropNodePackages()
	for _, folder := range c.about.Dependencies {
		p.addPythonPackages(folder)
	}
	if err := c.bring(ctx, p); err != nil {
		return d, fmt.Errorf("bringing new dependencies from %s: %w", whole.Dir, err)
	}
	for _, name := range slices.Sorted(maps.Keys(m.before)) {
		if local, inside := c.local(name); inside && path.Base(name) == "poetry.lock" {
			d.Relocked = append(d.Relocked, path.Dir(local))
		}
	}
	d.Added = slices.Compact(slices.Sorted(maps.Values(p.packages)))
	d.Dropped, d.Extras = c.droppedOfPython(m)
	return d, nil
}

// manifests are the texts that declare dependencies, by name.
type manifests struct {
	now    map[string]string
	before map[string]string // of those that have changed since the copy was filled
	locks  []string          // the lock files that have changed, as they are now
}

// manifestChanged reports whether a manifest is not as it was when the copy was filled.
func (c *Copy) manifestChanged(name string) bool {
	old, now := c.about.Manifests[name], c.tracked[name]
	return (old == nil) != (now == nil) || old != nil && old.Blob != now.Blob
}

// readManifests returns nil if none has changed.
func (c *Copy) readManifests(ctx context.Context) (*manifests, error) {
	present := manifestsOf(c.tracked)
	var changed, rewritten []string
	for name := range present {
		if !c.manifestChanged(name) {
			continue
		}
		changed = append(changed, name)
		if c.about.Manifests[name] != nil {
			rewritten = append(rewritten, name)
		}
	}
	if len(changed) == 0 {
		return nil, nil
	}
	scratch := c.slot.path("scratch")
	defer os.RemoveAll(scratch)
	if err := errors.Join(provision.RemoveAll(scratch), os.Mkdir(scratch, 0o700)); err != nil {
		return nil, err
	}
	if err := c.trees.WriteLedger(ctx, scratch, c.about.Manifests, rewritten); err != nil {
		return nil, err
	}
	m := &manifests{now: map[string]string{}, before: map[string]string{}}
	for name := range present {
		m.now[name] = readText(c.about.Top, name)
	}
	for _, name := range changed {
		m.before[name] = readText(scratch, name)
		if isLockFile(name) {
			m.locks = append(m.locks, m.now[name])
		}
	}
	return m, nil
}

func readText(elem ...string) string {
	return plain.WithoutBOM(string(provision.ReadSmall(filepath.Join(elem...))))
}

// pins reports whether a changed lock file has this version of a package, whose name
// is given as a pattern. Every format puts the version just after the name.
func (m *manifests) pins(name, version string) bool {
	if len(m.locks) == 0 || version == "" {
		return false
	}
	entry, err := regexp.Compile(`(?i)[\s"'/]` + name + `(?:@|"[^\n]*\n\s*"?version"?[ :=]+"|@[^\n]*\n\s*version:? "?)` +
		regexp.QuoteMeta(version) + `[^\w.-]`)
	return err == nil && slices.ContainsFunc(m.locks, entry.MatchString)
}

// need says how strongly a package is asked for.
type need int

const (
	ifPinned    need = iota // only a lock file can ask for it
	ifMissing               // a manifest declares it, as it did before
	asInstalled             // its declaration is new, or a package that is brought needs it
)

// plan is what AddDependencies will change. Names are relative to the top.
type plan struct {
	*manifests
	top     string   // of the copy, which has the dependencies as they were first copied
	sources []string // where other versions may be, the best first

	add      map[string]string // files and folders, each with the source that has it
	remove   []string          // the files of versions that are replaced, and packages that are dropped
	packages map[string]string // names with versions, by where they are installed
}

func (c *Copy) bring(ctx context.Context, p *plan) error {
	// A snapshot may have a link where a folder is expected, and nothing is written through that.
	escapes := func(name string) bool {
		parent := filepath.Join(p.top, path.Dir(name))
		return paths.Resolve(parent) != parent || c.tracked[name] != nil
	}
	maps.DeleteFunc(p.add, func(name, _ string) bool { return escapes(name) })
	maps.DeleteFunc(p.packages, func(place, _ string) bool { return escapes(place) })
	if len(p.add)+len(p.remove) == 0 {
		return nil
	}
	if err := c.setAside(ctx, slices.DeleteFunc(slices.AppendSeq(p.remove, maps.Keys(p.add)), escapes)); err != nil {
		return err
	}
	c.brought = provision.Ledger{}
	installed, earlier := p.sources[0], p.sources[1]
	for _, copier := range []provision.Copier{{From: installed, To: p.top}, {From: earlier, To: p.top, Verbatim: true}} {
		files, err := copyNamed(ctx, copier, p.namesFrom(copier.From))
		if err != nil {
			return err
		}
		maps.Copy(c.brought, files)
	}
	_, err := copyNamed(ctx, provision.Copier{From: p.top, To: earlier, Verbatim: true}, p.namesFrom(installed))
	return err
}

func (p *plan) namesFrom(source string) []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(p.add)), func(name string) bool { return p.add[name] != source })
}

// copyNamed copies whole files and folders over whatever has their names.
func copyNamed(ctx context.Context, copier provision.Copier, names []string) (provision.Ledger, error) {
	files := provision.Ledger{}
	err := os.MkdirAll(copier.To, 0o700)
	for _, name := range names {
		err = errors.Join(err, files.AddAll(filepath.Join(copier.From, name), name))
		err = errors.Join(err, provision.RemoveAll(filepath.Join(copier.To, name)))
	}
	if err != nil {
		return nil, err
	}
	_, err = copier.Copy(ctx, files, slices.Sorted(maps.Keys(files)))
	return files, err
}

// setAside removes files and folders from the copy. It saves them first, since the
// agent's install has replaced their originals.
func (c *Copy) setAside(ctx context.Context, names []string) error {
	going := provision.SetOf(names)
	saved := provision.Ledger{}
	for name, e := range c.ignored {
		if !e.Mode.IsDir() && !paths.Within(string(c.slot), e.Origin) && provision.Covers(going, name) {
			e.Origin, e.Source = "", e.Made
			saved.Add(name, e)
		}
	}
	if len(saved) > 0 {
		if err := c.keep(ctx, saved, slices.Sorted(maps.Keys(saved))); err != nil {
			return err
		}
		if err := c.slot.save("ignored", c.ignored); err != nil {
			return err
		}
	}
	for _, name := range names {
		if err := provision.RemoveAll(filepath.Join(c.about.Top, name)); err != nil {
			return err
		}
	}
	return nil
}
