package provision

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"rein/internal/sys/paths"
)

// dependencyFolders are the names under which package managers install into a project.
var dependencyFolders = []string{
	"node_modules", "bower_components", ".yarn", ".pnpm-store", "__pypackages__", "vendor", "third_party", "Pods", "deps",
}

func isEnvironment(items listing) bool { return items.has("pyvenv.cfg", "conda-meta") }

// isBoundBuild reports whether a build folder names its sources by absolute path, so
// that a copy of it would build the checkout. CMake, Meson and Maven make such folders.
func isBoundBuild(items listing) bool { return items.has(bindingFiles...) }

var bindingFiles = []string{"CMakeCache.txt", "meson-private", "maven-status"}

// cmakeFiles are what CMake leaves among the sources when it builds in place.
var cmakeFiles = []string{
	"CMakeCache.txt", "CMakeFiles", "Makefile", "build.ninja", "CTestTestfile.cmake", "cmake_install.cmake",
}

// isBoundCache reports whether a cache is keyed by absolute paths, and so is of use only where it was made.
func isBoundCache(name string) bool {
	base := path.Base(name)
	return base == ".gradle" || path.Base(path.Dir(name)) == "node_modules" && (base == ".cache" || base == ".vite")
}

// isPortableCache reports whether a cache saves work in a copy too: cargo's, tox's and nox's.
func isPortableCache(name string, items listing) bool {
	base := path.Base(name)
	return base == ".tox" || base == ".nox" ||
		items.has(".rustc_info.json") || base == "target" && items.has("CACHEDIR.TAG")
}

// isCache reports whether a folder's tool checks it against the sources before each use.
func isCache(dir string, items listing) bool {
	name := filepath.ToSlash(dir)
	if isBoundCache(name) || isPortableCache(name, items) || items.has("CMakeCache.txt") {
		return true
	}
	// uv and poetry bring their environments up to date. Poetry makes its own with virtualenv.
	config := string(ReadSmall(filepath.Join(dir, "pyvenv.cfg")))
	return strings.Contains(config, "\nuv = ") || strings.Contains(config, "\nvirtualenv = ")
}

// cacheDepth is how far into a new folder a cache is looked for, as in out/build/debug.
const cacheDepth = 3

// removeExceptCaches removes a file or a folder, and returns the caches in it that it kept.
func removeExceptCaches(target string, depth int) (kept []string, err error) {
	mode, _, err := Lstat(target)
	if err != nil || !mode.IsDir() || depth == 0 {
		return nil, RemoveAll(target)
	}
	items, err := listOwn(target)
	if err != nil {
		return nil, err
	}
	if isCache(target, items) {
		return []string{target}, nil
	}
	for _, item := range items {
		inner, err := removeExceptCaches(filepath.Join(target, item.name), depth-1)
		if err != nil {
			return nil, err
		}
		kept = append(kept, inner...)
	}
	if len(kept) > 0 {
		return kept, nil
	}
	return nil, os.Remove(target)
}

// NewestOutput returns when the given caches were last written. It removes files that
// are dated in the future, since no source could ever be newer than those.
func NewestOutput(ctx context.Context, caches []string) (time.Time, error) {
	var mu sync.Mutex
	var newest int64
	now := time.Now().UnixNano()
	visit := func(dir string) (inner []string, err error) {
		items, err := listOwn(dir)
		mu.Lock()
		defer mu.Unlock()
		for _, item := range items {
			switch {
			case item.mode.IsDir():
				inner = append(inner, filepath.Join(dir, item.name))
			case item.stamp.Modified <= now:
				newest = max(newest, item.stamp.Modified)
			case err == nil:
				err = os.Remove(filepath.Join(dir, item.name))
			}
		}
		return inner, err
	}
	for _, dir := range caches {
		if err := walk(ctx, dir, visit); err != nil {
			return time.Time{}, err
		}
	}
	return time.Unix(0, newest), nil
}

// linkedDependencies returns the folder outside top to which a link such as .venv or node_modules leads, or "".
func linkedDependencies(top, link string) string {
	target := paths.Resolve(link)
	if paths.Within(top, target) || paths.Within(target, top) {
		return ""
	}
	items, err := list(target)
	if err != nil || !isEnvironment(items) && !slices.Contains(dependencyFolders, filepath.Base(link)) {
		return ""
	}
	return target
}

// maxRewritten is the size of the largest file that is searched for paths.
const maxRewritten = 32 << 20

// ReadSmall returns nothing for a file that is missing, special or too large to be a script or a manifest.
func ReadSmall(file string) []byte {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxRewritten {
		return nil
	}
	data, _ := os.ReadFile(file)
	return data
}
