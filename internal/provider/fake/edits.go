package fake

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/git"
)

// Edit makes scripted changes in dir. No path and no link leads out of it.
func Edit(ctx context.Context, dir string, edits flow.Edits) error {
	if edits.Empty() {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, part := range []struct {
		what  string
		names []string
		do    func(name string) error
	}{
		{"deletion", edits.Deletes, func(name string) error { return remove(root, name) }},
		{"write", slices.Sorted(maps.Keys(edits.Writes)), func(name string) error { return write(root, name, []byte(edits.Writes[name])) }},
		{"write", slices.Sorted(maps.Keys(edits.Binary)), func(name string) error { return write(root, name, edits.Binary[name]) }},
	} {
		for _, name := range part.names {
			if err := part.do(name); err != nil {
				return fmt.Errorf("the scripted %s of %s failed: %w; give a file inside the work folder", part.what, name, err)
			}
		}
	}
	if err := patch(ctx, dir, edits.Patch); err != nil {
		return fmt.Errorf("the scripted patch does not fit the files: %w", err)
	}
	for _, name := range edits.Executable {
		if err := root.Chmod(name, 0o755); err != nil {
			return fmt.Errorf("making %s executable, as scripted: %w", name, err)
		}
	}
	return nil
}

// remove takes with a file the folders that it leaves empty, as git does.
func remove(root *os.Root, name string) error {
	if _, err := root.Lstat(name); err != nil {
		return err
	}
	err := root.RemoveAll(name)
	for dir := filepath.Dir(name); dir != "." && root.Remove(dir) == nil; {
		dir = filepath.Dir(dir)
	}
	return err
}

func write(root *os.Root, name string, content []byte) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return root.WriteFile(name, content, 0o644)
}

// patch keeps git from seeing a repository, in which it would take paths from the top and convert line endings.
func patch(ctx context.Context, dir, diff string) error {
	if diff == "" {
		return nil
	}
	g := git.Runner{Dir: dir, Stdin: strings.TrimSuffix(diff, "\n") + "\n"}
	return g.With("GIT_DIR="+os.DevNull, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1").Run(ctx, "apply", "--whitespace=nowarn")
}
