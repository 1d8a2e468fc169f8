package provision

import (
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"rein/internal/sys/environ"
	"rein/internal/sys/paths"
	"rein/internal/sys/sandbox"
)

// withPnpmStore names the store from which pnpm filled the checkout, if the sandbox opens that. pnpm would
// otherwise try to write beside the store, choose another when it cannot, and then refuse to install.
func withPnpmStore(env []string, top string) []string {
	var state struct {
		StoreDir string `yaml:"storeDir"`
	}
	if yaml.Unmarshal(ReadSmall(filepath.Join(top, "node_modules", ".modules.yaml")), &state) != nil || state.StoreDir == "" {
		return env
	}
	store := filepath.Dir(state.StoreDir) // pnpm adds its format's version
	if !slices.Contains(sandbox.BuildCaches(env), store) {
		return env
	}
	return set(set(env, "npm_config_store_dir", store), "pnpm_config_store_dir", store)
}

// withYarnFolder names the folder of Yarn's cache by its real path. Plug'n'Play cannot resolve a package
// that it reaches by a link, and a sandbox's stand-in for the home folder is made of those.
func withYarnFolder(env []string, top string) []string {
	folder := filepath.Join(environ.Get(env, "HOME"), ".yarn", "berry")
	if environ.Get(env, "YARN_GLOBAL_FOLDER") != "" || !paths.Exists(filepath.Join(top, ".pnp.cjs")) || !paths.IsFolder(folder) {
		return env
	}
	return set(env, "YARN_GLOBAL_FOLDER", paths.Resolve(folder))
}
