// Package wire holds what the model APIs' formats have in common. Each
// sub-package reads and writes one vendor's format.
package wire

import (
	"cmp"
	"encoding/json"
	"strings"

	"rein/internal/meter"
)

// Stop is why a model stopped writing.
type Stop string

// The reasons to stop.
const (
	Finished  Stop = "finished"
	CallsTool Stop = "tool call"
	Cut       Stop = "output limit"
	Full      Stop = "context window"
	Refused   Stop = "refused"
)

// Tally is what is known of one reply so far.
type Tally struct {
	Model   string
	Usage   meter.Usage
	Begun   bool  // the model has started, so the request is billed
	Counted bool  // Usage is the vendor's final count
	Bytes   int64 // of text, reasoning and tool input
	Stop    Stop  // empty until the reply is whole
	Failure *Failure

	Cost meter.Money // what a router says that it billed, if it says
}

// Decoder adds one event of a stream, or a whole reply, to a tally, and returns
// the answer's text in it. It ignores kinds of event that it does not know.
type Decoder func(tally *Tally, data []byte) (text string, err error)

// Estimate returns the usage of a reply that was not Counted, with the missing counts estimated from sizes in bytes.
func (t *Tally) Estimate(promptBytes int64) meter.Usage {
	usage := t.Usage
	if usage.Prompt() == 0 {
		usage.Input = meter.EstimateTokens(promptBytes)
	}
	usage.Output = max(usage.Output, meter.EstimateTokens(t.Bytes))
	return usage
}

// Settle ends the reply's reservation. It charges the vendor's count if there is one. Otherwise it charges an estimate
// for a complete reply, the worst case for an incomplete one, and nothing if the model never started.
func (t *Tally) Settle(held *meter.Reservation, promptBytes int64) {
	switch {
	case t.Counted && t.Cost > 0:
		held.SettleAt(t.Model, t.Usage, t.Cost)
	case t.Counted:
		held.Settle(t.Model, t.Usage)
	case t.Begun && t.Stop == "":
		held.Forfeit(t.Model, t.Usage)
	case t.Begun:
		usage := t.Estimate(promptBytes)
		usage.Output = min(usage.Output, held.MaxOutput)
		held.Estimate(t.Model, usage)
	default:
		held.Release()
	}
}

// Failure is an error as a vendor reports it.
type Failure struct {
	Kind    string // such as overloaded_error or insufficient_quota
	Message string
}

// UnmarshalJSON reads an error object, or the bare string that some servers send.
func (f *Failure) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &f.Message) == nil {
		return nil
	}
	var object struct {
		Type, Message string
		Code, Status  any // a word, or on some servers the HTTP status
	}
	err := json.Unmarshal(data, &object)
	code, _ := object.Code.(string)
	status, _ := object.Status.(string)
	f.Kind, f.Message = cmp.Or(code, object.Type, status), object.Message
	return err
}

func (f Failure) String() string {
	if f.Kind == "" || f.Message == "" {
		return f.Message + f.Kind
	}
	return f.Message + " (" + f.Kind + ")"
}

// ParseFailure reads the body of a refused request, whatever its form.
func ParseFailure(body []byte) Failure {
	var reply struct{ Error *Failure }
	if json.Unmarshal(body, &reply) == nil && reply.Error != nil {
		return *reply.Error
	}
	return Failure{Message: strings.Join(strings.Fields(string(body)), " ")}
}
