package settings

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/git"
	"rein/internal/text/textfile"
)

// The search for .env files is part of every start, so it is bounded.
const (
	deepestDotenv = 4 // as in apps/web/config/env/.env.local
	mostFolders   = 1000
	largestDotenv = 1 << 20
)

// DotenvSecrets lists, as NAME=value, what the project's untracked .env files set, such as .env.local or
// apps/web/.env. They are the application's, so rein reads them only to keep their secrets out of sight.
func DotenvSecrets(options Options) (variables []string) {
	var searched []string
	home := homeDir(options.Environ)
	for _, dir := range options.projectDirs() {
		repository, inGit := git.Around(dir, nil)
		roots, depth := []string{dir}, deepestDotenv
		if dir == home { // a search of it would have macOS ask for permission
			depth = 0
		} else if inGit && repository.Root != home {
			roots = append(roots, repository.Root)
		}
		own := filepath.Join(dir, ".env") // it counts even if it is tracked, since rein's own keys may be there
		files := slices.DeleteFunc(dotenvFiles(roots, depth), func(file string) bool { return file == own || slices.Contains(searched, file) })
		searched = append(searched, files...)
		if inGit && len(files) > 0 {
			files = untracked(repository.Root, files)
		}
		for _, path := range append(files, own) {
			variables = append(variables, variablesIn(path)...)
		}
	}
	return variables
}

// dotenvFiles searches the nearest folders first.
func dotenvFiles(level []string, depth int) (files []string) {
	seen := map[string]bool{}
	for ; depth >= 0 && len(level) > 0; depth-- {
		var next []string
		for _, dir := range level {
			if seen[dir] || len(seen) == mostFolders {
				continue
			}
			seen[dir] = true
			entries, _ := os.ReadDir(dir) // what cannot be read here cannot be read by a step
			for _, entry := range entries {
				if name := entry.Name(); entry.IsDir() && !holdsOthersCode(name) {
					next = append(next, filepath.Join(dir, name))
				} else if !entry.IsDir() && isDotenv(name) {
					files = append(files, filepath.Join(dir, name))
				}
			}
		}
		level = next
	}
	return files
}

func holdsOthersCode(dir string) bool {
	return strings.HasPrefix(dir, ".") && dir != ".devcontainer" && dir != ".vercel" ||
		slices.Contains([]string{"node_modules", "vendor", "target", "venv", "__pycache__"}, dir)
}

func isDotenv(name string) bool {
	isTemplate := slices.Contains([]string{".example", ".sample", ".template", ".dist"}, filepath.Ext(name))
	return !isTemplate && (name == ".envrc" || strings.HasPrefix(name, ".env.") || strings.HasSuffix(name, ".env"))
}

// untracked takes every file for untracked if git cannot say.
func untracked(root string, files []string) []string {
	args := append([]string{"--literal-pathspecs", "ls-files", "-z", "--"}, files...)
	tracked, _ := git.Runner{Dir: root}.Fields(context.Background(), args...)
	return slices.DeleteFunc(files, func(file string) bool {
		return slices.ContainsFunc(tracked, func(name string) bool { return filepath.Join(root, name) == file })
	})
}

func variablesIn(path string) (settings []string) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largestDotenv {
		return nil
	}
	file, err := textfile.Read(path)
	if err != nil {
		return nil
	}
	variables, _ := parseDotenv(path, file.Text) // its mistakes are the application's
	for _, v := range variables {
		settings = append(settings, v.name+"="+v.value)
	}
	return settings
}
