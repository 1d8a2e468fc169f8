// Command rein runs multi-step agent workflows.
package main

import (
	"os"

	"rein/internal/cli"
	"rein/internal/proc"
)

// version is set by a release build, with -ldflags "-X main.version=v1.2.3".
var version string

func main() {
	proc.Main()
	os.Exit(cli.Main(version))
}
