package acp

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/provider"
	"rein/internal/provider/agent"
	"rein/internal/sys/paths"
	"rein/internal/sys/sandbox"
)

// movedFolders are the variables with which a user may have moved a folder out of their home.
var movedFolders = []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"}

// furnish gives the program a home of its own, since rein cannot know where in one it writes. That links to all of the
// user's, so that their tools work, but for what is hidden and what bears the program's name. It returns the fence.
func furnish(l *agent.Invocation, home string) (fence agent.Fence, err error) {
	shared := sharedState(l)
	fence = agent.Fence{State: append(slices.Clone(shared), home), Builds: l.Env.With("TMPDIR", l.Private)}
	for _, path := range shared {
		if !paths.Exists(path) {
			return fence, provider.Errorf(provider.Fatal, "the provider's `state` names %s, which does not exist; log in to %s first, or correct the path", path, l.Name)
		}
	}
	linked := slices.Concat(shared, sandbox.BuildCaches(fence.Builds))
	leaveOut := func(path string) bool {
		name, _, _ := strings.Cut(strings.TrimPrefix(filepath.Base(path), "."), ".")
		return (name == l.Name || slices.Contains(l.Request.Permissions.Sandbox.Hidden, paths.Resolve(path))) &&
			!slices.ContainsFunc(linked, func(kept string) bool { return paths.Holds(path, kept) })
	}
	variables, err := sandbox.StandInHome(home, l.Env, leaveOut)
	if err == nil {
		err = os.MkdirAll(home, 0o700)
	}
	for _, name := range movedFolders {
		if users := l.Env.Get(name); users != "" && err == nil {
			variables = append(variables, name+"="+filepath.Join(home, name))
			err = sandbox.LinkEntries(users, filepath.Join(home, name), leaveOut)
		}
	}
	for _, pair := range append(variables, "HOME="+home) {
		name, value, _ := strings.Cut(pair, "=")
		l.Env = l.Env.With(name, value)
	}
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"} {
		if !slices.ContainsFunc(shared, func(path string) bool { return paths.Holds(l.Env.Get(name), path) }) {
			l.Env = l.Env.Without(name)
		}
	}
	return fence, l.Unprepared(err)
}

// sharedState is the provider's `state`, as full paths.
func sharedState(l *agent.Invocation) (all []string) {
	start, _ := filepath.Abs(l.Config.StartDir)
	for _, path := range l.Config.State {
		if rest, atHome := strings.CutPrefix(path, "~/"); atHome {
			path = l.Env.Folder("", rest)
		}
		all = append(all, paths.From(start, path))
	}
	return all
}

// sharesSessions reports whether the program can keep its sessions among the user's, where a copy of its home has
// no copy of them.
func sharesSessions(l *agent.Invocation) bool {
	return len(l.Config.State) > 0 || slices.ContainsFunc(l.Request.Permissions.Allow, func(folder string) bool {
		relative, inside := paths.Inside(l.Env.Folder("", ""), folder)
		return inside && strings.HasPrefix(relative, ".")
	})
}

// copyHome copies what a program has saved in an earlier home into a furnished one. It neither copies nor follows a
// link, since the program may have made it.
func copyHome(from, to string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := filepath.Join(to, strings.TrimPrefix(path, from))
		there, err := os.Lstat(target)
		switch missing := err != nil; {
		case entry.IsDir() && missing:
			return os.Mkdir(target, 0o700)
		case entry.IsDir() && !there.IsDir():
			return fs.SkipDir
		case entry.Type().IsRegular() && missing:
			return copyFile(path, target)
		default:
			return nil
		}
	})
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	if _, err = io.Copy(target, source); err != nil {
		target.Close()
		return err
	}
	return target.Close()
}

// tidy removes the links and what the program has downloaded, since every step leaves a home behind.
func tidy(home string) {
	_ = filepath.WalkDir(home, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fs.SkipDir // It only takes up room.
		case entry.Type()&fs.ModeSymlink != 0:
			_ = os.Remove(path)
		case entry.IsDir() && slices.Contains([]string{".cache", "XDG_CACHE_HOME", "node_modules"}, entry.Name()):
			_ = os.RemoveAll(path)
			return fs.SkipDir
		}
		return nil
	})
}
