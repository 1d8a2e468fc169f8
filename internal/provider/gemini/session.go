package gemini

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/uuid"

	"rein/internal/meter"
	"rein/internal/provider/agent"
	"rein/internal/provider/wire"
)

const (
	longestStdin = 32 << 10 // gemini prints its prompt, and can exit before a longer one has drained
	pointer      = "The message above is your task."
)

// sessionFile prefers an imported session, which is named by a count of milliseconds.
// Beside one, gemini leaves an empty session that is named by the date.
func sessionFile(home string) string {
	const sessions = ".gemini/tmp/*/chats/session-"
	return cmp.Or(agent.FindFile(home, sessions+"????[0-9]*.jsonl"), agent.FindFile(home, sessions+"*.jsonl"))
}

// record is a line of a session file. One message can be written several times.
type record struct {
	ID, Type, Model string
	Tokens          *struct{ Input, Cached, Output, Thoughts, Tool int64 }
}

// importSession has gemini start from a copy of the earlier conversation. A prompt
// that is long, or that it would search for @paths, goes at the end of that copy, where it stays text.
func (s *stream) importSession() (stdin string, err error) {
	var session []byte
	if s.From != nil {
		session, _ = os.ReadFile(sessionFile(filepath.Join(s.Config.StateDir, s.From.Session)))
		if !bytes.Contains(session, []byte(`"type":"gemini"`)) {
			return "", agent.ErrUnknownSession
		}
		for line := range bytes.Lines(session) {
			var earlier record
			_ = json.Unmarshal(line, &earlier)
			s.charged[earlier.ID] = true
		}
	}
	// gemini takes a message that starts with / or ? for one of its commands.
	if stdin = s.Prompt; strings.IndexAny(strings.TrimSpace(s.Prompt), "/?") == 0 {
		stdin = "Your task:\n\n" + s.Prompt
	}
	if strings.Contains(stdin, "@") || len(stdin) > longestStdin {
		session, stdin = withMessage(session, stdin), pointer
	}
	if len(session) == 0 {
		return stdin, nil
	}
	path, err := s.WriteFile("session.jsonl", session)
	s.Option("--session-file", path)
	return stdin, err
}

func withMessage(session []byte, text string) []byte {
	now, file := time.Now().UTC().Format(time.RFC3339), bytes.NewBuffer(append(session, '\n'))
	lines := json.NewEncoder(file)
	if len(session) == 0 {
		file.Reset()
		_ = lines.Encode(object{"sessionId": uuid.NewString(), "projectHash": "rein", "startTime": now, "lastUpdated": now})
	}
	_ = lines.Encode(object{"id": uuid.NewString(), "timestamp": now, "type": "user", "content": []object{{"text": text}}})
	return file.Bytes()
}

func (s *stream) onRecord(line []byte) {
	var r record
	if json.Unmarshal(line, &r) != nil || r.Tokens == nil || s.charged[r.ID] {
		return
	}
	t := r.Tokens
	call := meter.Usage{Input: max(t.Input-t.Cached, 0) + t.Tool, CacheRead: t.Cached, Output: t.Output + t.Thoughts}
	s.charged[r.ID] = true
	s.Charge(wire.Tally{Model: r.Model, Usage: call, Counted: true}, true)
}
