// Command rein runs multi-step agent workflows.
package main

import (
	"os"
	"runtime/debug"
	"time"

	"rein/internal/cli"
)

// version is set by a release build, with -ldflags "-X main.version=v1.2.3".
var version string

func main() {
	postponeCollection()
	os.Exit(cli.Main(version))
}

// postponeCollection spares a short command its garbage collections, and a long one those of reading a run, all of which it keeps.
func postponeCollection() {
	usual := debug.SetGCPercent(400)
	time.AfterFunc(300*time.Millisecond, func() { debug.SetGCPercent(usual) })
}
