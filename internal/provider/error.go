package provider

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"rein/internal/meter"
	"rein/internal/text/secret"
)

// Fault is the kind of a failed attempt, which decides what happens next.
type Fault string

// The kinds of failure.
const (
	Transient   Fault = "transient"   // worth trying again
	Fatal       Fault = "fatal"       // cannot succeed as it is: a bad key, a missing program, a refused request
	Silent      Fault = "silent"      // nothing was heard for Request.Idle
	UsageLimit  Fault = "usage limit" // the account's limit is used up for now
	Unavailable Fault = "unavailable" // an outage has outlasted the request's Patience
)

// Error is a failed attempt. Its message names the cause and the remedy.
type Error struct {
	Fault   Fault
	Message string

	// Outage marks a failure that waiting can cure: an overload, a rate limit, a dropped connection, or a
	// stream that is cut or stalls. Request.Retry waits it out.
	Outage bool
	// Account marks a Fatal failure that every request to the vendor would meet: a wrong key, no credit, a bad certificate.
	Account bool
	// OwnCommand marks the failure of a program of the user's own, which may have lacked a variable.
	OwnCommand bool
	// Resumable marks a Transient failure of one reply, after which the conversation can go on.
	Resumable bool

	RetryAfter time.Duration // the least wait that the vendor asked for
	ResetsAt   time.Time     // UsageLimit: zero when not known
	Lost       meter.Money   // what the failed request was charged
	Progressed bool          // other requests were answered before the one that failed
}

func (e *Error) Error() string { return e.Message }

// Costing notes on a failure what its request was charged.
func Costing(err error, lost meter.Money) error {
	if failure, ok := errors.AsType[*Error](err); ok {
		failure.Lost = lost
	}
	return err
}

// IsOutage reports whether the failure is to be waited out. A program's own report may have overruled its words.
func (e *Error) IsOutage() bool {
	return e != nil && e.Outage && (e.Fault == Transient || e.Fault == Silent)
}

// MayBeBilled reports whether a call that ended so, and told no usage, may have reached a model. A vendor bills
// nothing for a request that it refuses.
func MayBeBilled(err error) bool {
	failure, known := errors.AsType[*Error](err)
	return !known || !failure.Outage && (failure.Fault == Transient || failure.Fault == Silent)
}

// Errorf returns a failed attempt of the given kind.
func Errorf(fault Fault, format string, args ...any) *Error {
	return &Error{Fault: fault, Message: fmt.Sprintf(format, args...)}
}

// Outagef returns a failure that waiting can cure.
func Outagef(format string, args ...any) *Error {
	return &Error{Fault: Transient, Outage: true, Message: fmt.Sprintf(format, args...)}
}

// SilentFor is the error of an attempt in which who said nothing for idle.
func SilentFor(who string, idle time.Duration) *Error {
	return Errorf(Silent, "%s was silent for %s; set the step's timeout to wait longer", who, idle)
}

// Stalled is the error of a request to which a vendor said nothing for idle.
func Stalled(vendor string, idle time.Duration) *Error {
	e := SilentFor(vendor, idle)
	e.Outage = true
	return e
}

const longestExcerpt = 1000

// Excerpt makes another program's words fit for a message: short, and without the secrets.
func Excerpt(text string, secrets ...string) string {
	if text = strings.TrimSpace(secret.Without(text, secrets...)); len(text) > longestExcerpt {
		text = text[:longestExcerpt/2] + " ... " + text[len(text)-longestExcerpt/2:]
	}
	return strings.ToValidUTF8(text, "")
}
