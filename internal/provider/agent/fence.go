package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/provider"
	"rein/internal/sys/paths"
	"rein/internal/sys/proc"
)

// Fence is how one program differs from the usual fence, inside which it writes to
// its work folder, the allowed folders, the build caches and a private folder.
type Fence struct {
	State     []string // the program's own, which may lie inside rein's state
	CloseWork bool     // the work folder is not to be written to
	Anywhere  bool     // only what is sealed is closed
}

// NewPrivate makes the folder that a fenced program has in place of /tmp.
func NewPrivate() (string, error) {
	private, err := os.MkdirTemp("", "rein-")
	if err != nil {
		return "", provider.Errorf(provider.Fatal, "making a temporary folder for the agent: %v", err)
	}
	return private, nil
}

// Confine puts the system's fence around the program, and reports whether there is one.
func (p *Process) Confine(request *provider.Request, private string, f Fence) bool {
	if !proc.FenceAvailable() || f.Anywhere && len(request.Permissions.Sealed) == 0 {
		return false
	}
	// Opening /tmp would open every work folder and record that is kept there.
	p.Command.Env = Env(p.Command.Env).With("TMPDIR", private)
	p.Command.Fence = &proc.Fence{Writable: f.Folders(request, p.Command.Env)}
	for _, sealed := range request.Permissions.Sealed {
		if paths.Holds(request.Dir, sealed) {
			request.Tell("rein's state is inside the work folder, so no file can be added to the folders that hold it; set REIN_HOME to a folder elsewhere\n")
		}
	}
	return true
}

// Folders lists where a program with this environment may write.
func (f Fence) Folders(request *provider.Request, env Env) []string {
	grant := request.Permissions
	own := append(slices.Clone(f.State), env.Get("TMPDIR"))
	others := slices.Concat(grant.Allow, proc.BuildCaches(env))
	if !f.CloseWork {
		own = append(own, request.Dir)
	}
	if !grant.ReadOnly {
		others = append(others, gitFolders(request.Dir)...)
	}
	if f.Anywhere {
		others = append(others, "/")
	}
	others = slices.DeleteFunc(others, func(folder string) bool {
		return slices.ContainsFunc(grant.Sealed, func(sealed string) bool { return paths.Holds(sealed, folder) })
	})
	return proc.Except(slices.DeleteFunc(append(own, others...), func(folder string) bool { return folder == "" }), grant.Sealed)
}

// gitFolders is what git writes to when it commits in dir. For a worktree that
// leaves out the main checkout's index, hooks and settings.
func gitFolders(dir string) []string {
	top, _ := ProjectFolders(dir)
	dotGit := filepath.Join(top, ".git")
	if info, err := os.Lstat(dotGit); err == nil && info.IsDir() {
		return []string{dotGit}
	}
	// An earlier step could have rewritten .git, so it counts only if git's own record points back.
	own := pathIn(dotGit)
	if back := pathIn(filepath.Join(own, "gitdir")); own == "" || back == "" || !paths.Holds(dotGit, back) || paths.Holds(top, own) {
		return nil
	}
	common := filepath.Dir(filepath.Dir(own))
	folders := []string{own}
	for _, name := range []string{"objects", "refs", "logs", "reftable", "lfs"} {
		folders = append(folders, filepath.Join(common, name))
	}
	return folders
}

// pathIn reads one of git's files that hold a path.
func pathIn(file string) string {
	content, err := os.ReadFile(file)
	if err != nil {
		return ""
	}
	return paths.From(filepath.Dir(file), strings.TrimSpace(strings.TrimPrefix(string(content), "gitdir:")))
}
