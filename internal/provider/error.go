package provider

import "time"

// Fault is the kind of a failed attempt, which decides what happens next.
type Fault string

// The kinds of failure.
const (
	Transient  Fault = "transient"   // worth trying again: an outage, a rate limit, a cut stream, no answer
	Fatal      Fault = "fatal"       // cannot succeed as it is: a bad key, a missing program, a refused request
	Silent     Fault = "silent"      // nothing was heard for Request.Idle
	UsageLimit Fault = "usage limit" // the account's limit is used up for now
)

// Error is a failed attempt. Its message names the cause and the remedy.
type Error struct {
	Fault      Fault
	Message    string
	RetryAfter time.Duration // Transient: the least wait that the vendor asked for
	ResetsAt   time.Time     // UsageLimit: zero when not known
}

func (e *Error) Error() string { return e.Message }
