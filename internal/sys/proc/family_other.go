//go:build !linux && !darwin

package proc

import (
	"os"
	"syscall"
	"time"
)

// family is the child alone here: its descendants cannot be found.
type family struct{ root *os.Process }

func newFamily(root *os.Process, _ string, _ time.Time) *family { return &family{root} }

func (f *family) end(bool)           { _ = f.root.Kill() } // it may have ended meanwhile
func (f *family) endLeftovers() bool { return false }
func (f *family) release()           {}

func (f *family) members() ([]int, error) { return nil, nil }

func startOf(int) int64 { return 0 }
func bootID() string    { return "" }

func endMarked(func(string) bool, map[int]int64) (int, error) { return 0, nil }
func ownSession() *syscall.SysProcAttr                        { return nil }
func exitStatus(state *os.ProcessState) int                   { return state.ExitCode() }
