package wire_test

import (
	"testing"

	"rein/internal/provider/wire"
	"rein/internal/provider/wire/anthropic"
	"rein/internal/provider/wire/openai"
)

func TestAReplyThatEndsBrokenIsNoAnswer(t *testing.T) {
	t.Parallel()
	check := func(decode wire.Decoder, events ...string) {
		var tally wire.Tally
		for _, event := range events {
			_, _ = decode(&tally, []byte(event))
		}
		if tally.Stop != "" || tally.Failure == nil || !tally.Failure.Discarded {
			t.Errorf("%s gave %+v", events[0], tally)
		}
	}
	check(anthropic.Decode, `{"content":[{"type":"text","text":"a"}],"stop_reason":"schema_enforcement_failed"}`)
	for _, reason := range []string{"error", "abort", "insufficient_system_resource"} {
		check(openai.DecodeChat, `{"choices":[{"delta":{"content":"a"},"finish_reason":"`+reason+`"}]}`, "[DONE]")
	}
}

func TestChatContentMayBeAListOfParts(t *testing.T) {
	t.Parallel()
	const parts = `[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"yes"}]`
	if text, err := openai.DecodeChat(new(wire.Tally), []byte(`{"choices":[{"message":{"content":`+parts+`}}]}`)); text != "yes" || err != nil {
		t.Errorf("got %q and %v", text, err)
	}
}

func TestAChatStreamThatIsClosedEarlyIsNotWhole(t *testing.T) {
	t.Parallel()
	for member, want := range map[string]wire.Stop{`,"finish_reason":null`: "", "": wire.Finished} {
		var tally wire.Tally
		for _, event := range []string{`{"choices":[{"delta":{"content":"a"}` + member + `}]}`, "[DONE]"} {
			_, _ = openai.DecodeChat(&tally, []byte(event))
		}
		if tally.Stop != want {
			t.Errorf("with %q it stopped for %q", member, tally.Stop)
		}
	}
}
