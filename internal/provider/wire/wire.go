// Package wire holds what the model APIs' formats have in common. Each
// sub-package reads and writes one vendor's format.
package wire

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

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
	Content bool  // it has begun to think or to write, so more than the prompt may be billed
	Counted bool  // Usage is the vendor's final count
	Bytes   int64 // of text, reasoning and tool input
	Stop    Stop  // empty until the reply is whole
	Failure *Failure
	// StopIsDue is set once the server has shown that it says why a reply ends, which not every compatible one does.
	StopIsDue bool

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

// Settle ends the reservation of a request. It charges the vendor's count if there is one. Otherwise it charges the
// worst case for a reply that broke off, the prompt for a request that ended before any content, and nothing for one
// that the vendor never took on. prompt is a guess, for when the vendor has not counted it.
func (t *Tally) Settle(held *meter.Reservation, prompt meter.Usage) {
	usage := t.Usage
	if usage.Prompt() == 0 {
		usage = usage.Plus(prompt)
	}
	switch {
	case t.Counted && t.Cost > 0:
		held.SettleAt(t.Model, t.Usage, t.Cost)
	case t.Counted:
		held.Settle(t.Model, t.Usage)
	case t.Stop != "":
		usage.Output = min(max(usage.Output, meter.EstimateTokens(t.Bytes)), held.MaxOutput)
		held.Estimate(t.Model, usage)
	case t.Content:
		held.Forfeit(t.Model, t.Usage)
	case t.Begun:
		held.Estimate(t.Model, usage)
	default:
		held.Release()
	}
}

// Discard marks a reply whose stop reason says that it is broken.
func (t *Tally) Discard(reason string) {
	t.Failure = &Failure{Kind: reason, Message: "its reply is not whole", Discarded: true}
}

// Failure is an error as a vendor reports it.
type Failure struct {
	Kind    string // such as overloaded_error or insufficient_quota
	Message string
	Status  int // the HTTP status that it stands for, if it says
	// Discarded is set for a reply that ended, with a stop reason that makes it worthless.
	Discarded bool

	more []string // what else bears on how long to wait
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
	if number, _ := object.Code.(float64); number >= 400 && number < 600 {
		f.Status = int(number)
	}
	if object.Type != "" && object.Type != f.Kind {
		f.more = append(f.more, object.Type)
	}
	// Google gives the quota and the wait among the details.
	for _, quota := range gjson.GetBytes(data, "details.#.violations.#.quotaId|@flatten").Array() {
		f.more = append(f.more, quota.Str)
	}
	for _, delay := range gjson.GetBytes(data, "details.#.retryDelay").Array() {
		f.more = append(f.more, "retry in "+delay.Str)
	}
	return err
}

func (f Failure) String() string {
	kind := strings.Trim(f.Kind+", "+strings.Join(f.more, ", "), ", ")
	if kind == "" || f.Message == "" {
		return f.Message + kind
	}
	return f.Message + " (" + kind + ")"
}

// ParseFailure reads the body of a refused request, whatever its form.
func ParseFailure(body []byte) Failure {
	var reply struct{ Error *Failure }
	if first := gjson.GetBytes(body, "0"); first.IsObject() { // Google puts a stream's refusal in a list.
		body = []byte(first.Raw)
	}
	if json.Unmarshal(body, &reply) == nil && reply.Error != nil {
		return *reply.Error
	}
	return Failure{Message: strings.Join(strings.Fields(string(body)), " ")}
}
