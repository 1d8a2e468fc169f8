//go:build !unix

package detach

import (
	"errors"
	"os"
	"syscall"
)

var errUnsupported = errors.New("this system cannot detach a process")

// Start is not supported here.
func Start(Command) (int, error) { return 0, errUnsupported }

// Apart asks for nothing here.
func Apart() *syscall.SysProcAttr { return nil }

// Copy is never made here.
type Copy struct{}

// Self is always nil here.
func Self() *Copy { return nil }

// OnStop does nothing here.
func (*Copy) OnStop(func()) {}

// Leave is not supported here.
func (*Copy) Leave(*os.File, func()) error { return errUnsupported }
