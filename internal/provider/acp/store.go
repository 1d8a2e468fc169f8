package acp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/google/uuid"

	"rein/internal/meter"
)

// The entries of a store.
const (
	homeFolder     = "home"
	transcriptFile = "transcript"
	noteFile       = "session.json"
)

// store is the folder of one launch, whose name is that of the conversation. No later launch writes to it. It has
// rein's own transcript, from which a conversation goes on where the program cannot continue its session.
type store struct {
	dir        string
	transcript *os.File
	size       int64
	answerAt   int64 // where the agent's last message starts
	err        error // of the first write that failed
}

// note says which of the program's sessions has the conversation.
type note struct {
	Command []string      `json:"command"`
	Session sdk.SessionId `json:"session"`
	Cost    meter.Money   `json:"cost,omitempty"` // the program's figure for the whole session
}

// past is what an earlier launch has left. Its note is empty if the program never got as far as answering.
type past struct {
	note
	transcript []byte
}

func readPast(dir string) (p past, err error) {
	if raw, err := os.ReadFile(filepath.Join(dir, noteFile)); err == nil {
		_ = json.Unmarshal(raw, &p.note) // Without it there is still the transcript.
	}
	p.transcript, err = os.ReadFile(filepath.Join(dir, transcriptFile))
	return p, err
}

// retold is the start of a prompt that brings a new session up to date.
func (p past) retold() string {
	if len(p.transcript) == 0 {
		return ""
	}
	return "This conversation began in another session. Here is what was said and done there, without the tools' output.\n\n<conversation>\n" +
		string(bytes.TrimSpace(p.transcript)) + "\n</conversation>\n\nIt now goes on:\n\n"
}

func newStore(parent string, earlier past) (s *store, err error) {
	s = &store{dir: filepath.Join(parent, uuid.NewString())}
	if err := os.Mkdir(s.dir, 0o700); err != nil {
		return nil, err
	}
	if s.transcript, err = os.OpenFile(filepath.Join(s.dir, transcriptFile), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return nil, err
	}
	s.say(bytes.NewReader(earlier.transcript))
	return s, nil
}

func (s *store) home() string { return filepath.Join(s.dir, homeFolder) }

// say adds to the agent's message.
func (s *store) say(text io.Reader) {
	n, err := io.Copy(s.transcript, text)
	s.size, s.err = s.size+n, cmp.Or(s.err, err)
}

// record adds what is no part of the answer, and so ends the agent's message.
func (s *store) record(who, text string) {
	s.say(bytes.NewReader([]byte("\n\n[" + who + "]\n" + text)))
	s.answerAt = s.size
}

func (s *store) answer() *io.SectionReader {
	return io.NewSectionReader(s.transcript, s.answerAt, s.size-s.answerAt)
}

func (s *store) note(n note) {
	raw, _ := json.Marshal(n)
	s.err = cmp.Or(s.err, os.WriteFile(filepath.Join(s.dir, noteFile), raw, 0o600))
}

func (s *store) close() {
	_ = s.transcript.Close()
	tidy(s.home())
}
