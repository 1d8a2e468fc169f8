// Command rein runs multi-step agent workflows.
package main

import (
	"os"
	"runtime"
	"time"

	"rein/internal/cli"
	"rein/internal/proc"
)

// version is set by a release build, with -ldflags "-X main.version=v1.2.3".
var version string

func main() {
	proc.Main()
	postponeCollection()
	os.Exit(cli.Main(version))
}

// postponeCollection spares a short command its garbage collections. Pages that are
// never touched cost no memory, but they raise the heap size at which one starts.
func postponeCollection() {
	ballast := make([]byte, 8<<20)
	time.AfterFunc(20*time.Millisecond, func() { runtime.KeepAlive(ballast) })
}
