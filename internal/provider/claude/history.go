package claude

import (
	"encoding/json"
	"time"

	"github.com/google/uuid"

	"rein/internal/provider"
	"rein/internal/text/isotime"
)

// history writes turns as a session file, the only way in which claude takes
// them in order and without answering each.
func history(turns []provider.Message) (file []byte) {
	session, now := uuid.NewString(), time.Now()
	var parent any
	for i, turn := range turns {
		id := uuid.NewString()
		line, _ := json.Marshal(map[string]any{
			"type": turn.Role, "uuid": id, "parentUuid": parent, "sessionId": session,
			"timestamp": isotime.Format(now.Add(time.Duration(i-len(turns)) * time.Millisecond)),
			"message":   map[string]any{"id": id, "role": turn.Role, "content": []any{map[string]any{"type": "text", "text": turn.Text}}},
		})
		file, parent = append(append(file, line...), '\n'), id
	}
	return file
}
