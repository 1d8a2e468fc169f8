package acp

import (
	"errors"
	"fmt"
	"io"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/agent"
)

const checkCommand = "check that the provider's `command` starts it in its Agent Client Protocol mode"

// needsLogin is the protocol's code for a program that has no way to pay.
const needsLogin = -32000

// refused is the error with which a request ended.
type refused struct {
	method string
	*sdk.RequestError
}

// isLost recognises the errors that the library makes up for a request when the program has gone.
func isLost(err error) bool {
	r, ok := errors.AsType[*refused](err)
	if !ok {
		return false
	}
	why := gjson.GetBytes(r.Data, "error").Str
	return strings.HasPrefix(why, "peer disconnected") || why == io.ErrClosedPipe.Error()
}

// End implements agent.Stream.
func (c *client) End(agent.Exit) map[string]meter.Usage {
	if c.endMessage(); c.bill != nil {
		c.bill.end(c.result, c.failure != nil, len(c.calls) > 0)
	}
	if c.noted {
		c.noteSession()
	}
	return nil
}

// Verdict implements agent.Stream.
func (c *client) Verdict(exit agent.Exit) error {
	silence, _ := errors.AsType[*provider.Error](exit.Stopped)
	switch {
	case c.result != nil:
		return c.verdictOn(c.result.StopReason)
	case c.failure != nil:
		return c.explain(c.failure)
	case silence != nil && silence.Fault == provider.Silent && c.stage == greeting:
		return provider.Errorf(provider.Silent, "%s did not answer rein's greeting%s; %s", c.Name, c.lastWords(), checkCommand)
	case exit.Stopped != nil && c.stage >= prompted:
		return c.StoppedWaiting(exit, len(c.calls) > 0)
	case exit.Stopped != nil:
		return exit.Stopped
	case c.stage == greeting:
		return provider.Errorf(provider.Fatal, "%s exited with code %d before it answered rein's greeting%s; %s", c.Name, exit.Code, c.lastWords(), checkCommand)
	default:
		return c.NoResult(exit)
	}
}

func (c *client) lastWords() string {
	if words := strings.TrimSpace(c.junk + "\n" + c.Process.Stderr()); words != "" {
		return fmt.Sprintf(", and printed %q", words)
	}
	return ""
}

func (c *client) verdictOn(reason sdk.StopReason) error {
	switch reason {
	case sdk.StopReasonEndTurn:
		return nil
	case sdk.StopReasonMaxTokens:
		return provider.Errorf(provider.Fatal, "%s reached its model's limit on tokens; give the step less to read or to write", c.Name)
	case sdk.StopReasonRefusal:
		return provider.Errorf(provider.Fatal, "%s's model refused the task", c.Name)
	case sdk.StopReasonMaxTurnRequests:
		return provider.Errorf(provider.Transient, "%s reached its own limit on requests before it had finished", c.Name)
	default:
		return provider.Errorf(provider.Transient, "%s ended its turn before it had finished, with the reason %q", c.Name, c.Process.Excerpt(string(reason)))
	}
}

func (c *client) explain(err error) error {
	r, ok := errors.AsType[*refused](err)
	if !ok {
		return err
	}
	words := c.Process.Excerpt(c.Lines.Start(r.Message) + " " + string(r.Data))
	switch {
	case r.Code == needsLogin:
		return &provider.Error{Fault: provider.Fatal, Account: true, Message: fmt.Sprintf("%s needs a key or a login: %s; %s", c.Name, strings.TrimSuffix(words, "."), c.remedy())}
	case r.method == sdk.AgentMethodInitialize:
		return provider.Errorf(provider.Fatal, "%s did not take rein's greeting: %s; %s", c.Name, words, checkCommand)
	case r.method != sdk.AgentMethodSessionPrompt:
		failure := provider.Classify(0, fmt.Sprintf("%s refused %s: %s", c.Name, r.method, words))
		if failure.Fault == provider.Transient && !failure.Outage {
			failure.Fault = provider.Fatal
		}
		return failure
	case r.Code >= 400 && r.Code < 600: // Some pass their vendor's status on.
		return provider.Classify(r.Code, c.Name+": "+words)
	default:
		return provider.Classify(0, c.Name+": "+words)
	}
}

func (c *client) remedy() string {
	key := "set the provider's `vendor` and that vendor's key, or name another vendor's key under `pass_env`"
	if v, known := vendors[c.Config.Vendor]; c.Gateway != nil {
		return "name the variables from which it reads its key and its address under the provider's `env`, with {key} and {url}"
	} else if known {
		key = "set " + strings.Join(v.Keys, " or ")
	}
	return key + ", or log in to " + c.Name + " and name the folder of that login under the provider's `state`"
}

// Answer implements agent.Stream.
func (c *client) Answer() (io.Reader, error) { return c.store.answer(), c.store.err }
