package gate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"rein/internal/text/plain"
)

var (
	testFile = plain.Pattern(`(?:^|/)(?:test_[^/]*\.(?:py|sh|rb)|[^/]*(?:_test|_spec|\.test|\.spec)\.(?:go|py|rb|sh|exs|dart|[cm]?[jt]sx?|cc|cpp|c)|` +
		`[^/]*Tests?\.(?:java|kt|cs|php|swift)|tests/[^/]*\.rs|(?:__tests__|test)/[^/]*\.[cm]?[jt]sx?)$`)
	testSupport = plain.Pattern(`(?:^|/)(?:(?:tests?|spec|__tests__|__snapshots__|testdata|fixtures)/|conftest\.py$)`)
)

// changedTests lists the test files that differ from those in original, and the fixtures that do.
func (s *Subject) changedTests(ctx context.Context, original string) (tests, support []string, err error) {
	names, err := s.Files(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("listing the project's files: %w", err)
	}
	for _, name := range names {
		switch {
		case testFile().MatchString(name) && changed(s.Dir, original, name):
			tests = append(tests, name)
		case testSupport().MatchString(name) && changed(s.Dir, original, name):
			support = append(support, name)
		}
	}
	return tests, support, nil
}

func changed(dir, original, name string) bool {
	if _, ok := fileInside(dir, name); !ok {
		return false
	}
	now, err := os.ReadFile(filepath.Join(dir, name))
	then, oldErr := os.ReadFile(filepath.Join(original, name))
	return err == nil && (oldErr != nil || !bytes.Equal(now, then))
}

func copyFiles(from, to string, names []string) error {
	root, err := os.OpenRoot(to) // a link in the copy must not lead a write out of it
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		info, statErr := os.Stat(filepath.Join(from, name))
		content, err := os.ReadFile(filepath.Join(from, name))
		if err := errors.Join(statErr, err, root.MkdirAll(filepath.Dir(name), 0o755)); err != nil {
			return err
		}
		if err := root.WriteFile(name, content, info.Mode().Perm()); err != nil {
			return err
		}
	}
	return nil
}

// lendDependencies links in what git ignores and tests need, or they would all fail for want of it.
func lendDependencies(dir, original string) error {
	for _, name := range []string{"node_modules", ".venv", "venv"} {
		installed, err := filepath.Abs(filepath.Join(dir, name))
		if _, missing := os.Stat(installed); err == nil && missing == nil {
			err = os.Symlink(installed, filepath.Join(original, name))
		}
		if err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	return nil
}
