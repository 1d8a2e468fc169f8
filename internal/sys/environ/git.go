package environ

import (
	"os"
	"slices"
)

// repositoryVariables tie git to one repository, whatever folder it runs in. They are those of
// `git rev-parse --local-env-vars`, and those that a hook gets while a push is received.
var repositoryVariables = []string{
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_CONFIG_PARAMETERS", "GIT_DIR",
	"GIT_GRAFT_FILE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_INTERNAL_SUPER_PREFIX", "GIT_NAMESPACE",
	"GIT_NO_REPLACE_OBJECTS", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_QUARANTINE_PATH", "GIT_REPLACE_REF_BASE",
	"GIT_SHALLOW_FILE", "GIT_WORK_TREE",
}

// LeaveRepository unsets git's repository variables in this process, so that no child can inherit
// them. A git hook has them set, and with them a child's git would change the hook's repository
// and index in place of those of its own folder.
func LeaveRepository() {
	if !slices.ContainsFunc(repositoryVariables, isSet) {
		return // GIT_CONFIG_COUNT alone is no hook's: it is how CI gives settings such as safe.directory
	}
	for _, name := range append([]string{"GIT_CONFIG_COUNT"}, repositoryVariables...) {
		os.Unsetenv(name)
	}
}

func isSet(name string) bool {
	_, set := os.LookupEnv(name)
	return set
}
