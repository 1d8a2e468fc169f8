//go:build !linux && !darwin

package sandbox

import (
	"errors"
	"os/exec"
)

// System names what enforces a Policy here. It is empty, since nothing can.
func System() string { return "" }

// ClosesSockets reports whether this system enforces Policy.Sockets.
func ClosesSockets() bool { return false }

// Start fails on this system.
func (*Policy) Start(*exec.Cmd) error {
	return errors.New("only Linux and macOS can sandbox a command")
}
