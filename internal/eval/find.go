package eval

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/format"
	"rein/internal/format/cases"
	"rein/internal/git"
	"rein/internal/sys/paths"
	"rein/internal/text/diag"
	"rein/library"
)

const (
	casesFolder = "cases"
	casesEnding = ".cases"
	weftFolder  = "evals"
)

// folderFor is where a project keeps its cases of a flow.
func (s *Service) folderFor(at format.Location) string {
	if at.Builtin {
		return filepath.Join(cmp.Or(s.Runs.Flows, s.Runs.Abs("flows")), at.Name+casesEnding)
	}
	if paths.IsFolder(at.Path) {
		return filepath.Join(at.Path, casesFolder)
	}
	stem := at.Name
	if file := filepath.Base(at.Path); !strings.HasPrefix(file, stem+".") { // It is named after its folder.
		stem = strings.TrimSuffix(file, filepath.Ext(file))
	}
	return filepath.Join(filepath.Dir(at.Path), stem+casesEnding)
}

// librarySource is the folder of cases that a library flow comes with.
func librarySource(at format.Location) (cases.Source, bool) {
	dir := path.Join(at.Name, casesFolder)
	if _, err := fs.Stat(library.Flows, dir); err != nil || !at.Builtin {
		return cases.Source{}, false
	}
	fsys, _ := fs.Sub(library.Flows, dir) // It fails only for a name that is not a path.
	return cases.Source{FS: fsys, Dir: at.Path + "/" + casesFolder}, true
}

// readIn calls read on a folder that no link leads out of, if there is such a folder.
func (s *Service) readIn(dir string, read func(cases.Source) diag.List) diag.List {
	if !paths.IsFolder(dir) {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return diag.List{diag.Unreadable(diag.Pos{File: s.Runs.Relative(dir)}, s.Runs.Relative(dir), err)}
	}
	defer root.Close()
	return read(cases.Source{FS: root.FS(), Dir: s.Runs.Relative(dir)})
}

// ownCases reads the cases that the project has for a flow.
func (s *Service) ownCases(at format.Location) (all []*cases.Case, problems diag.List) {
	if at.Builtin && s.Runs.NoProject {
		return nil, nil
	}
	problems = s.readIn(s.folderFor(at), func(source cases.Source) (faults diag.List) {
		all, faults = source.Load()
		return faults
	})
	if named, err := s.Runs.Finder().Locate(at.Name); err != nil || named.Path != at.Path {
		return all, problems
	}
	for _, dir := range paths.Entries(s.Runs.Abs(weftFolder), at.Name, casesFolder) {
		if paths.Exists(filepath.Join(dir, "case.yaml")) {
			problems.Add(s.readIn(dir, func(source cases.Source) diag.List {
				c, faults := source.ReadWeft()
				all = append(all, c)
				return faults
			})...)
		}
	}
	return all, problems
}

// flowsWithCases lists the flows that the project may have cases for, and reports the cases that have no flow.
func (s *Service) flowsWithCases(ctx context.Context) (found []format.Location, problems diag.List, err error) {
	finder := s.Runs.Finder()
	found = finder.All()
	folders, err := s.caseFolders(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("looking for cases: %w", err)
	}
	for _, dir := range folders {
		if slices.ContainsFunc(found, func(at format.Location) bool { return s.folderFor(at) == dir }) {
			continue
		}
		parent := filepath.Dir(dir)
		if at, ok := s.flowBeside(dir); ok {
			found = append(found, at)
		} else if strings.HasSuffix(dir, casesEnding) && (filepath.Base(parent) == "flows" || parent == s.Runs.Flows) {
			problems.Add(format.Unknown(diag.Pos{File: s.Runs.Relative(dir)}, s.whyNoFlow(dir)))
		}
	}
	for _, dir := range paths.Entries(s.Runs.Abs(weftFolder)) {
		theirs, _ := filepath.Glob(filepath.Join(paths.QuoteGlob(dir), casesFolder, "*", "case.yaml")) // The pattern is sound.
		if _, err := finder.Locate(filepath.Base(dir)); err != nil && len(theirs) > 0 {
			problems.Add(format.Unknown(diag.Pos{File: s.Runs.Relative(dir)}, err))
		}
	}
	return found, problems, nil
}

func (s *Service) whyNoFlow(dir string) error {
	at, err := s.Runs.Finder().Locate(strings.TrimSuffix(filepath.Base(dir), casesEnding))
	if err != nil {
		return err
	}
	return fmt.Errorf("the cases of %s belong in %s", at.Name, s.Runs.Relative(s.folderFor(at)))
}

// flowBeside finds the flow whose cases are in a folder.
func (s *Service) flowBeside(dir string) (format.Location, bool) {
	stem := strings.TrimSuffix(filepath.Base(dir), casesEnding)
	for _, candidate := range paths.Entries(filepath.Dir(dir)) {
		if name := strings.ToLower(filepath.Base(candidate)); strings.HasPrefix(name, strings.ToLower(stem)+".") || strings.HasPrefix(name, "flow.") {
			if at, err := s.Runs.Finder().Locate(candidate); err == nil && s.folderFor(at) == dir {
				return at, true
			}
		}
	}
	return format.Location{}, false
}

// caseFolders lists the folders of the project that are named as if they held cases. It does not look inside them.
func (s *Service) caseFolders(ctx context.Context) (folders []string, err error) {
	var files []string
	if repository, inGit := git.Around(s.Runs.StartDir, s.Runs.Environ); s.Runs.NoProject {
		return nil, nil
	} else if inGit {
		files, err = repository.Files(ctx, s.Runs.StartDir)
	} else {
		files, err = git.FilesOutsideRepository(ctx, s.Runs.StartDir, []string{"node_modules", ".venv", ".cache", ".local"})
	}
	for _, file := range files {
		parts := strings.Split(path.Dir(file), "/")
		if i := slices.IndexFunc(parts, func(part string) bool { return part == casesFolder || strings.HasSuffix(part, casesEnding) }); i >= 0 {
			folders = append(folders, s.Runs.Abs(filepath.Join(parts[:i+1]...)))
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders), err
}
