package modeltest_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/tidwall/gjson"

	"rein/internal/meter"
	"rein/internal/provider/modeltest"
)

// These tests read the replies by their paths in the JSON, and not with rein's readers, which the server is there to test.

const model = "claude-sonnet-5-5"

// dialect is one conversation in a wire format, and the paths of a reply's parts.
type dialect struct {
	path, body, keyHeader string
	text, tool, stop      string
	delta                 string // of an event's text
	usage                 string
	wantUsage, wantLimit  string
}

var dialects = map[string]dialect{
	"anthropic": {
		path: "/v1/messages", keyHeader: "X-Api-Key",
		body: `"max_tokens": 100, "system": [{"text": "Be brief."}], "tools": [{"name": "look"}], "messages": [{"role": "user", "content": "Hello"},
			{"role": "assistant", "content": [{"type": "text", "text": "Looking"}]}, {"role": "user", "content": [{"type": "tool_result", "content": "42"}]}]`,
		text: "content.0.text", tool: "content.1.name", stop: "stop_reason", delta: "delta.text", wantLimit: "max_tokens",
		usage: "usage.[input_tokens,cache_read_input_tokens,output_tokens]", wantUsage: "[1000,3000,50]",
	},
	"chat": {
		path: "/v1/chat/completions", keyHeader: "Authorization",
		body: `"max_completion_tokens": 100, "tools": [{"function": {"name": "look"}}], "messages": [{"role": "system", "content": "Be brief."},
			{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Looking"}, {"role": "tool", "content": "42"}]`,
		text: "choices.0.message.content", tool: "choices.0.message.tool_calls.0.function.name", stop: "choices.0.finish_reason",
		delta: "choices.0.delta.content", wantLimit: "length",
		usage: "usage.[prompt_tokens,prompt_tokens_details.cached_tokens,completion_tokens]", wantUsage: "[4000,3000,50]",
	},
	"responses": {
		path: "/v1/responses", keyHeader: "Authorization",
		body: `"max_output_tokens": 100, "instructions": "Be brief.", "tools": [{"name": "look"}], "input": [{"role": "user", "content": "Hello"},
			{"role": "assistant", "content": [{"text": "Looking"}]}, {"type": "function_call_output", "output": "42"}]`,
		text: "output.0.content.0.text", tool: "output.1.name", stop: "incomplete_details.reason", delta: "delta", wantLimit: "max_output_tokens",
		usage: "usage.[input_tokens,input_tokens_details.cached_tokens,output_tokens]", wantUsage: "[4000,3000,50]",
	},
	"gemini": {
		path: "/v1beta/models/" + model + ":generateContent", keyHeader: "X-Goog-Api-Key",
		body: `"generationConfig": {"maxOutputTokens": 100}, "systemInstruction": {"parts": [{"text": "Be brief."}]},
			"tools": [{"functionDeclarations": [{"name": "look"}]}], "contents": [{"role": "user", "parts": [{"text": "Hello"}]},
			{"role": "model", "parts": [{"text": "Looking"}]}, {"role": "user", "parts": [{"functionResponse": {"response": 42}}]}]`,
		text: "candidates.0.content.parts.0.text", tool: "candidates.0.content.parts.1.functionCall.name", stop: "candidates.0.finishReason",
		delta: "candidates.0.content.parts.0.text", wantLimit: "MAX_TOKENS",
		usage: "usageMetadata.[promptTokenCount,cachedContentTokenCount,candidatesTokenCount,thoughtsTokenCount]", wantUsage: "[4000,3000,25,25]",
	},
}

func eachDialect(t *testing.T, test func(t *testing.T, name string, d dialect)) {
	t.Parallel()
	for name, d := range dialects {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, name, d)
		})
	}
}

type response struct {
	status int
	header http.Header
	body   string
	err    error
}

func (r response) at(path string) string { return gjson.Get(r.body, path).String() }

func (d dialect) ask(ctx context.Context, s *modeltest.Server, stream bool) response {
	if stream {
		d.path = strings.Replace(d.path, ":generate", ":streamGenerate", 1)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+d.path, strings.NewReader(fmt.Sprintf(`{"model": %q, "stream": %v, %s}`, model, stream, d.body)))
	if err != nil {
		return response{err: err}
	}
	if d.keyHeader == "Authorization" {
		request.Header.Set(d.keyHeader, "Bearer dummy")
	} else {
		request.Header.Set(d.keyHeader, "dummy")
	}
	reply, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Do(request)
	if err != nil {
		return response{err: err}
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	return response{reply.StatusCode, reply.Header, string(body), err}
}

// with is Anthropic's conversation, with more members.
func with(members string) dialect {
	d := dialects["anthropic"]
	d.body += ", " + members
	return d
}

func TestEachFormatIsReadAndAnsweredInItsOwnTerms(t *testing.T) {
	eachDialect(t, func(t *testing.T, name string, d dialect) {
		usage := meter.Usage{Input: 1000, CacheRead: 3000, Output: 50}
		s := modeltest.New(t, modeltest.Reply{Text: "Héllo", Tools: []modeltest.ToolCall{{Name: "look"}}, Usage: &usage})
		if got := d.ask(t.Context(), s, false); got.at(d.text) != "Héllo" || got.at(d.tool) != "look" || got.at(d.usage) != d.wantUsage {
			t.Errorf("the reply is %+v", got)
		}
		want, got := modeltest.Request{
			Format: name, Path: d.path, Model: model, MaxTokens: 100, System: "Be brief.", Tools: []string{"look"}, ToolResults: []string{"42"},
			Messages: []modeltest.Message{{Role: "user", Text: "Hello"}, {Role: "assistant", Text: "Looking"}},
		}, s.Requests()[0]
		if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(want, "Header", "Body")); diff != "" || got.Key() != "dummy" || got.Prompt() != "Hello" {
			t.Errorf("the key is %q, the prompt %q, and the request (-want +got):\n%s", got.Key(), got.Prompt(), diff)
		}

		var pieces []string
		for line := range strings.Lines(d.ask(t.Context(), s, true).body) {
			if data, ok := strings.CutPrefix(line, "data: "); ok && gjson.Get(data, d.delta).Str != "" {
				pieces = append(pieces, gjson.Get(data, d.delta).Str)
			}
		}
		if fmt.Sprint(pieces) != "[Hé llo]" {
			t.Errorf("the stream has %q", pieces)
		}
		if bill := s.Bill(); bill.Calls != 2 || bill.Usage != usage.Plus(usage) || bill.USD.Decimal() != "0.0056" {
			t.Errorf("the bill is %+v", bill)
		}
	})
}

func TestAReplyIsCutToTheRequestsLimit(t *testing.T) {
	eachDialect(t, func(t *testing.T, _ string, d dialect) {
		s := modeltest.New(t, modeltest.Reply{Text: "aééé!!!", Tools: []modeltest.ToolCall{{Name: "look"}}, Usage: &meter.Usage{Output: 250}})
		if got := d.ask(t.Context(), s, false); got.at(d.text) != "aé" || got.at(d.tool) != "" || got.at(d.stop) != d.wantLimit || s.Bill().Usage.Output != 100 {
			t.Errorf("got %+v for %+v", got, s.Bill())
		}
	})
}

func TestAFaultIsBilledOnlyIfTheReplyBegan(t *testing.T) {
	eachDialect(t, func(t *testing.T, _ string, d dialect) {
		for name, c := range map[string]struct {
			reply modeltest.Reply
			calls int
			shows func(response) bool
		}{
			"a refusal": {modeltest.Reply{Status: 429, Header: map[string]string{"Retry-After": "7"}}, 0, func(r response) bool {
				return r.status == http.StatusTooManyRequests && r.at("error.type") == "rate_limit_error" && r.header.Get("Retry-After") == "7"
			}},
			"rubbish":   {modeltest.Reply{Rubbish: "<html>"}, 0, func(r response) bool { return r.body == "<html>" }},
			"a cut":     {modeltest.Reply{Text: "Hello", Cut: true}, 1, func(r response) bool { return errors.Is(r.err, io.ErrUnexpectedEOF) && strings.Contains(r.body, "llo") }},
			"an error":  {modeltest.Reply{Error: "On fire"}, 1, func(r response) bool { return r.status == http.StatusOK && strings.Contains(r.body, "On fire") }},
			"no usage":  {modeltest.Reply{NoUsage: true}, 1, func(r response) bool { return r.body != "" && !strings.Contains(r.body, "usage") }},
			"no stream": {modeltest.Reply{Text: "Hello", Whole: true}, 1, func(r response) bool { return gjson.Valid(r.body) && r.at(d.text) == "Hello" }},
		} {
			s := modeltest.New(t, c.reply)
			if got := d.ask(t.Context(), s, true); !c.shows(got) || s.Bill().Calls != c.calls {
				t.Errorf("%s gave %+v for %+v", name, got, s.Bill())
			}
		}
	})
}

func TestRepliesComeInOrderAndTheLastRepeats(t *testing.T) {
	t.Parallel()
	d, s := dialects["chat"], modeltest.New(t, modeltest.Say("one"), modeltest.Say("two"))
	for i, want := range []string{"one", "two", "two"} {
		if got := d.ask(t.Context(), s, false); got.at(d.text) != want || s.Requests()[i].Index != i {
			t.Errorf("reply %d is %+v", i, got)
		}
	}
	if got := d.ask(t.Context(), modeltest.New(t), false); got.at("error.message") != "no reply is scripted" {
		t.Errorf("with no script, it gave %+v", got)
	}
}

func TestAServerThatClosesLetsGoOfThoseWhoWait(t *testing.T) {
	t.Parallel()
	for name, reply := range map[string]modeltest.Reply{"silent": {Silent: true}, "stalled": {Stall: true}} {
		asked, answered := make(chan struct{}), make(chan response)
		t.Run(name, func(inner *testing.T) {
			s := modeltest.Choose(inner, func(modeltest.Request) modeltest.Reply { close(asked); return reply })
			go func() { answered <- dialects["anthropic"].ask(t.Context(), s, true) }()
			<-asked
		})
		if got := <-answered; strings.Contains(got.body, "message_stop") {
			t.Errorf("the %s reply came to its end: %s", name, got.body)
		}
	}
}

func TestWhatAVendorWouldRefuseIsRefusedUnbilled(t *testing.T) {
	t.Parallel()
	schema := func(members string) dialect {
		return with(`"output_config": {"format": {"schema": {` + members + `}}}`)
	}
	s, counting := modeltest.New(t, modeltest.Say("ok")), dialects["anthropic"]
	counting.path += "/count_tokens"
	for says, d := range map[string]dialect{
		"there is nothing at":  counting,
		"invalid character":    with(""),
		"at least 1024":        with(`"thinking": {"budget_tokens": 50}`),
		"less than max_tokens": with(`"thinking": {"budget_tokens": 2000}`),
		"must be false":        schema(`"properties": {}`),
		"a must be required":   schema(`"additionalProperties": false, "properties": {"a": {"type": "string"}}`),
		"a must have a type":   schema(`"additionalProperties": false, "required": ["a"], "properties": {"a": {}}`),
	} {
		if got := d.ask(t.Context(), s, false); got.status/100 != 4 || !strings.Contains(got.at("error.message"), says) || s.Bill().Calls > 0 {
			t.Errorf("got %+v, want %q", got, says)
		}
	}
}

func TestFieldsAreGivenInTheWayThatIsAskedFor(t *testing.T) {
	t.Parallel()
	s, plain := modeltest.New(t, modeltest.Reply{Fields: map[string]any{"data": []int{1}}}), dialects["anthropic"]
	byTool := plain
	byTool.body = strings.Replace(plain.body, "look", "StructuredOutput", 1)
	strict := with(`"output_config": {"format": {"schema": {"additionalProperties": false, "required": ["data", "note"],
		"properties": {"data": {"type": "string", "description": "Any value, written as JSON"}, "note": {"anyOf": []}}}}}`)
	for _, c := range []struct {
		dialect
		at, want string
	}{
		{plain, "content.0.text", `{"data":[1]}`},
		{byTool, "content.0.input", `{"data":[1]}`},
		{strict, "content.0.text", `{"data":"[1]","note":null}`},
	} {
		if got := c.ask(t.Context(), s, false); got.at(c.at) != c.want {
			t.Errorf("got %+v, want %s at %s", got, c.want, c.at)
		}
	}
}

func TestShellUsesTheToolOfWhicheverProgramAsks(t *testing.T) {
	t.Parallel()
	for tool, request := range map[string]modeltest.Request{
		"Bash": {Format: "anthropic"}, "run_shell_command": {Format: "gemini"}, "bash": {Format: "gemini", Tools: []string{"bash"}},
		"exec": {Format: "responses"}, "exec_command": {Format: "responses", Tools: []string{"exec_command"}},
	} {
		if call := modeltest.Shell(request, "make test").Tools[0]; call.Name != tool || !strings.Contains(fmt.Sprint(call), "make test") {
			t.Errorf("got %+v, want %s", call, tool)
		}
	}
}
