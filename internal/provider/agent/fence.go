package agent

import (
	"os"
	"slices"

	"rein/internal/provider"
	"rein/internal/sys/paths"
	"rein/internal/sys/sandbox"
)

// Fence is how one program differs from the usual fence, inside which it writes to
// its work folder, the allowed folders, the build caches and a private folder.
type Fence struct {
	State     []string // the program's own, which may lie inside rein's state
	Reads     []string // credentials that it needs in order to call its model
	Builds    Env      // places the build caches, for a program that can write to the settings in its home
	CloseWork bool     // the work folder is not to be written to
	Anywhere  bool     // only what is sealed or hidden is closed
}

// NewPrivate makes the folder that a fenced program has in place of /tmp.
func NewPrivate() (string, error) {
	private, err := os.MkdirTemp("", "rein-")
	if err != nil {
		return "", provider.Errorf(provider.Fatal, "making a temporary folder for the agent: %v", err)
	}
	return private, nil
}

// Confine puts the system's sandbox around the program, and reports whether there is one.
func (p *Process) Confine(request *provider.Request, private string, f Fence) bool {
	if !sandbox.Available() {
		return false
	}
	// Opening /tmp would open every work folder and record that is kept there.
	p.Command.Env = Env(p.Command.Env).With("TMPDIR", private)
	p.Command.Sandbox = new(f.Policy(request, p.Command.Env))
	return true
}

// Policy is the sandbox of a program with this environment.
func (f Fence) Policy(request *provider.Request, env Env) sandbox.Policy {
	if f.Builds != nil {
		env = f.Builds
	}
	policy := request.Permissions.Sandbox.Granting(slices.Concat(f.State, sandbox.BuildCaches(env))...)
	// A program that is paid for by a login must read it.
	policy.Hidden = slices.DeleteFunc(slices.Clone(policy.Hidden), func(hidden string) bool {
		return slices.ContainsFunc(slices.Concat(f.State, f.Reads), func(own string) bool { return paths.Resolve(own) == hidden })
	})
	if policy.Readable = append(slices.Clip(policy.Readable), request.Dir); !f.CloseWork {
		policy = policy.Granting(request.Dir)
	}
	if f.Anywhere {
		policy = policy.Granting("/")
	}
	return policy
}
