package sandbox

import (
	"os/exec"
	"sync"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// Seatbelt cannot be nested, so it is tried once: rein may itself be running in a sandbox.
var system = sync.OnceValue(func() string {
	if exec.Command(sandboxExec, "-p", "(version 1)(allow default)", "/usr/bin/true").Run() != nil {
		return ""
	}
	return Seatbelt
})

// System names what enforces a Policy here. It is empty if nothing can.
func System() string { return system() }

// ClosesSockets reports whether this system enforces Policy.Sockets.
func ClosesSockets() bool { return Available() }

// Start starts a command under the policy.
func (p *Policy) Start(cmd *exec.Cmd) error {
	args := append([]string{sandboxExec}, p.seatbeltArguments()...)
	cmd.Path, cmd.Args = sandboxExec, append(append(args, "--", cmd.Path), cmd.Args[1:]...)
	return cmd.Start()
}
