package mediatest

import (
	"fmt"
	"net/http"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"
)

var responseRules = rules{
	"type": oneOf("response.create"), "response.output_modalities.0": oneOf("audio"), "response.input.0.type": oneOf("message"),
	"response.input.0.content.0.type": oneOf("input_text"), "response.input.0.content.0.text": text(1 << 16),
	"response.audio.output.format.type": oneOf("audio/pcm"), "response.audio.output.format.rate": whole(24000, 24000),
	"response.audio.output.voice": oneOf("alloy ash ballad cedar coral echo marin sage shimmer verse"),
}

// Sound is an event of OpenAI's Realtime API with some samples.
func Sound(samples string) string {
	return `{"type":"response.output_audio.delta","delta":"` + encoded(samples) + `"}`
}

// Speech is the events in which the Realtime API says a text.
func Speech(text string) []string {
	return []string{
		`{"type":"response.created"}`, Sound(Samples[:2]), Sound(Samples[2:]),
		fmt.Sprintf(`{"type":"response.output_audio_transcript.done","transcript":%q}`, text),
		`{"type":"response.done","response":{"status":"completed","status_details":null}}`,
	}
}

// Events is an answer of the Realtime API, whatever it is asked.
func Events(events ...string) http.HandlerFunc {
	return converse(func(gjson.Result) []string { return events })
}

func (s *Server) realtime(w http.ResponseWriter, r *http.Request) {
	switch {
	case !bearer(r):
		Reply(http.StatusUnauthorized, `{"error":{"message":"wrong key `+r.Header.Get("Authorization")+`"}}`)(w, r)
	case r.URL.Query().Get("model") != "gpt-realtime-2.1-mini":
		Reply(http.StatusBadRequest, `{"error":{"message":"no such model"}}`)(w, r)
	default:
		converse(func(event gjson.Result) []string {
			if wrong := responseRules.broken(event); wrong != "" {
				return []string{`{"type":"error","error":{"type":"invalid_request_error","message":"invalid ` + wrong + `"}}`}
			}
			s.locked(func() { s.orders = append(s.orders, event.Raw) })
			return Speech(event.Get("response.input.0.content.0.text").Str)
		})(w, r)
	}
}

// converse answers the client's first event, and hangs up.
func converse(answer func(gjson.Result) []string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		socket, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		defer socket.Close(websocket.StatusNormalClosure, "")
		_ = socket.Write(r.Context(), websocket.MessageText, []byte(`{"type":"session.created"}`))
		if _, event, err := socket.Read(r.Context()); err == nil {
			for _, reply := range answer(gjson.ParseBytes(event)) {
				_ = socket.Write(r.Context(), websocket.MessageText, []byte(reply))
			}
		}
	}
}
