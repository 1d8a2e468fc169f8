package awake

import (
	"context"
	"io"
	"runtime"
	"time"

	"rein/internal/sys/environ"
	"rein/internal/sys/proc"
)

// holdAfter spares short work the start of a program. No system falls asleep so soon.
const holdAfter = time.Second

// inhibitors keep the system from idle sleep for as long as the command that follows them runs.
var inhibitors = map[string][]string{
	"darwin": {"caffeinate", "-i"},
	"linux":  {"systemd-inhibit", "--what=idle", "--mode=block", "--who=rein", "--why=A run is going on"},
}

// Hold keeps the machine from idle sleep until release is called or this process ends, however it ends.
// It does nothing where the PATH of env has no program for that, or where the system refuses.
func Hold(env []string) (release func()) {
	inhibitor, known := inhibitors[runtime.GOOS]
	if !known {
		return func() {}
	}
	ctx, stop := context.WithCancel(context.Background())
	// cat ends with its input, which the system closes if this process is killed.
	input, held := io.Pipe()
	ended := make(chan struct{})
	timer := time.AfterFunc(holdAfter, func() {
		defer close(ended)
		_, _ = proc.Run(ctx, proc.Command{ // Work goes on just as well without it.
			Argv: append(inhibitor, "cat"), Dir: "/", Env: environ.Only(env, "PATH", "DBUS_SYSTEM_BUS_ADDRESS"), Stdin: input,
		})
	})
	return func() {
		stop()
		if held.Close(); !timer.Stop() {
			<-ended
		}
	}
}
