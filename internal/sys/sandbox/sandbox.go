// Package sandbox limits the files and sockets that a command, and all that it starts, can use.
// Linux enforces a Policy with Landlock, and macOS with Seatbelt.
package sandbox

import (
	"os"
	"slices"
)

// Policy says what a command may do. It may read all that is not hidden, and write only where it
// is told, and to the null device, terminals and shared memory. Where two lists cover one path,
// the deeper entry decides, and at equal depth the stricter one. Paths are absolute, and need not exist.
type Policy struct {
	Writable []string
	Readable []string // inside a hidden folder
	Sealed   []string // can be read, and not written
	Hidden   []string // can be neither read nor written
	Sockets  []string // unix sockets, or folders of them, that cannot be connected to
}

// The names under which the record knows the systems.
const (
	Landlock = "landlock"
	Seatbelt = "seatbelt"
)

// Available reports whether this system can enforce a Policy. A command with one does not start elsewhere.
func Available() bool { return System() != "" }

// Granting returns the policy with more folders to write in.
func (p Policy) Granting(folders ...string) Policy {
	p.Writable = slices.DeleteFunc(slices.Concat(p.Writable, folders), func(folder string) bool { return folder == "" })
	return p
}

// ForCode returns the policy and the environment for code that an agent may have written, such as a test
// suite, which works in the given folders. Tests often name /tmp outright, so that is open too. The policy
// is nil where p is, or where the system has no sandbox. Call done when the command has ended.
func (p *Policy) ForCode(env []string, folders ...string) (_ *Policy, ownEnv []string, done func(), err error) {
	if p == nil || !Available() {
		return nil, env, func() {}, nil
	}
	// Landlock cannot add a file to a folder that holds a sealed one, as /tmp may.
	temp, err := os.MkdirTemp("", "rein-")
	if err != nil {
		return nil, nil, nil, err
	}
	home := temp + "-home" // Tests may expect their temporary folder to be empty.
	done = func() {
		os.RemoveAll(temp)
		os.RemoveAll(home)
	}
	env = append(slices.Clip(env), "TMPDIR="+temp)
	own := p.Granting(slices.Concat(folders, BuildCaches(env), []string{home, os.TempDir(), "/tmp", "/var/tmp"})...)
	atHome, err := StandInHome(home, env, nil)
	if err != nil {
		done()
		return nil, nil, nil, err
	}
	return &own, append(env, atHome...), done, nil
}
