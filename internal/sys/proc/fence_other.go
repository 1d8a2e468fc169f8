//go:build !linux

package proc

import (
	"errors"
	"os/exec"
)

// FenceAvailable reports whether this system can enforce a Fence.
func FenceAvailable() bool { return false }

// Main is called first by every program that uses a Fence. It does nothing on this system.
func Main() {}

func (*Fence) start(*exec.Cmd) error { return errors.New("only Linux can fence a command's writes") }
