package wire_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"rein/internal/meter"
	"rein/internal/provider/modeltest"
	"rein/internal/provider/wire"
	"rein/internal/provider/wire/anthropic"
	"rein/internal/provider/wire/openai"
	"rein/internal/provider/wire/sse"
)

var decoders = map[string]wire.Decoder{
	"/v1/messages": anthropic.Decode, "/v1/chat/completions": openai.DecodeChat, "/v1/responses": openai.DecodeResponses,
}

func TestEveryFormatGivesTheSameTally(t *testing.T) {
	t.Parallel()
	usage := meter.Usage{Input: 1000, CacheWrite: 200, CacheRead: 3000, Output: 50}
	long := meter.Usage{Input: 1000, Output: 200}
	for name, c := range map[string]struct {
		reply modeltest.Reply
		text  string
		stop  wire.Stop
		usage meter.Usage
	}{
		"text":    {modeltest.Reply{Text: "héllo\n\nworld", Usage: &usage}, "héllo\n\nworld", wire.Finished, usage},
		"tool":    {modeltest.Reply{Tools: modeltest.Bash("ls").Tools, Usage: &usage}, "", wire.CallsTool, usage},
		"limited": {modeltest.Reply{Text: "abcd", Usage: &long}, "ab", wire.Cut, meter.Usage{Input: 1000, Output: 100}},
	} {
		for path, decode := range decoders {
			for _, c.reply.Whole = range []bool{false, true} {
				tally, text := fetch(t, path, decode, c.reply)
				if text != c.text || tally.Stop != c.stop || tally.Usage != c.usage || !tally.Counted || tally.Model != "m" {
					t.Errorf("%s at %s, whole %v: got %q and %+v", name, path, c.reply.Whole, text, tally)
				}
			}
		}
	}
}

func TestAnErrorInMidStreamIsNoEnd(t *testing.T) {
	t.Parallel()
	for path, decode := range decoders {
		tally, _ := fetch(t, path, decode, modeltest.Reply{Text: "so far", Error: "Overloaded"})
		if tally.Failure == nil || tally.Failure.Message != "Overloaded" || tally.Stop != "" || !tally.Begun || tally.Counted {
			t.Errorf("%s: got %+v", path, tally)
		}
	}
}

func fetch(t *testing.T, path string, decode wire.Decoder, reply modeltest.Reply) (tally wire.Tally, text string) {
	response, err := http.Post(modeltest.New(t, reply).URL+path, "application/json", strings.NewReader(`{"model":"m","stream":true,"max_tokens":100}`))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var prefix string
	if reply.Whole {
		prefix = "data: "
	}
	for data, err := range sse.Events(io.MultiReader(strings.NewReader(prefix), response.Body)) {
		piece, decodeErr := decode(&tally, data)
		if err := errors.Join(err, decodeErr); err != nil {
			t.Fatal(err)
		}
		text += piece
	}
	return tally, text
}

func TestEvents(t *testing.T) {
	t.Parallel()
	var got []string
	for data, err := range sse.Events(strings.NewReader("\uFEFFdata: a\r\ndata:b\r\n\r\n: ping\n\nevent: x\nid: 1\ndata: c")) {
		got = append(got, string(data))
		if err != nil {
			t.Fatal(err)
		}
	}
	if strings.Join(got, "|") != "a\nb|c" {
		t.Errorf("got %q", got)
	}
	var last error
	for _, err := range sse.Events(strings.NewReader("data: " + strings.Repeat("x", sse.MaxEvent))) {
		last = err
	}
	if !errors.Is(last, sse.ErrTooLarge) {
		t.Errorf("a huge event gave %v", last)
	}
}

func TestParseFailure(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]string{
		`{"error":{"type":"a","code":"b","message":"no"}}`: "no (b, a)",
		`{"error":{"type":"a","code":400,"message":"no"}}`: "no (a)",
		`{"error":"no"}`:         "no",
		"<h1>Bad\n Gateway</h1>": "<h1>Bad Gateway</h1>",
	} {
		if got := wire.ParseFailure([]byte(body)).String(); got != want {
			t.Errorf("%s: got %q", body, got)
		}
	}
}
