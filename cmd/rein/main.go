// Command rein runs multi-step agent workflows.
package main

import (
	"os"
	"runtime"

	"rein/internal/cli"
	"rein/internal/proc"
)

// version is set by a release build, with -ldflags "-X main.version=v1.2.3".
var version string

func main() {
	proc.Main()
	// Pages that are never touched cost no memory, and spare a short run its collections.
	ballast := make([]byte, 8<<20)
	code := cli.Main(version)
	runtime.KeepAlive(ballast)
	os.Exit(code)
}
