// Package detach lets a command go on without its caller. The process starts a copy of itself, which has the
// same terminal, streams and signals for as long as it may fail or ask something. The copy then leaves them all,
// and the first process ends.
package detach

// variable gives the copy the number of its end of the line to the first process.
const variable = "REIN_DETACHED"

// Command is a copy of this program to start.
type Command struct {
	Args, Env []string
	Dir       string
}
