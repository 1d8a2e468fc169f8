package claude

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/google/uuid"

	"rein/internal/provider"
)

var errUnknownSession = errors.New("claude does not know the session")

// conversation names a session that claude keeps.
type conversation struct {
	Session string `json:"session"`
	Prompt  int64  `json:"prompt_tokens,omitempty"` // its size, for the first reservation of what continues it
	// An Unfinished session may never have been saved. Parent is then what to go on from.
	Unfinished bool          `json:"unfinished,omitempty"`
	Parent     *conversation `json:"parent,omitempty"`
}

func parseConversation(raw json.RawMessage) (c *conversation, err error) {
	if len(raw) > 0 && (json.Unmarshal(raw, &c) != nil || c != nil && uuid.Validate(c.Session) != nil) {
		err = provider.Errorf(provider.Fatal, "claude cannot continue another provider's conversation; give both steps the same provider")
	}
	return c, err
}

func (c *conversation) encode() json.RawMessage {
	raw, _ := json.Marshal(c)
	return raw
}

// history writes turns as a session file, the only way in which claude takes
// them in order and without answering each.
func history(turns []provider.Message) (file []byte) {
	session, now := uuid.NewString(), time.Now()
	var parent any
	for i, turn := range turns {
		id := uuid.NewString()
		line, _ := json.Marshal(map[string]any{
			"type": turn.Role, "uuid": id, "parentUuid": parent, "sessionId": session,
			"timestamp": now.Add(time.Duration(i-len(turns)) * time.Millisecond).UTC().Format("2006-01-02T15:04:05.000Z"),
			"message":   map[string]any{"id": id, "role": turn.Role, "content": []any{map[string]any{"type": "text", "text": turn.Text}}},
		})
		file, parent = append(append(file, line...), '\n'), id
	}
	return file
}
