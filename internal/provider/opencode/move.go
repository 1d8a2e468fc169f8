package opencode

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/provider"
	"rein/internal/provider/agent"
)

// exported is a session as `opencode export` prints it.
type exported struct {
	Info     record `json:"info"`
	Messages []struct {
		Info  record   `json:"info"`
		Parts []record `json:"parts"`
	} `json:"messages"`
}

type record map[string]json.RawMessage

// copySession returns a new session in the request's folder, with all that l.From holds. A fork
// will not do, since it keeps the folder of its original, and opencode would work there.
func copySession(ctx context.Context, l *agent.Invocation, fence agent.Fence) (session string, err error) {
	path := filepath.Join(l.Private, "session.json")
	// opencode exits before a pipe has taken a long export, so a shell gives it a file.
	toFile := []string{"sh", "-c", `exec "$@" > "$0"`, path}
	export := slices.Concat(toFile, l.Argv, []string{"export", "--pure", l.From.Session})
	if err := manage(ctx, l, fence, export); err != nil {
		return "", err
	}
	var copied exported
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &copied)
	}
	if err == nil {
		session, err = copied.rename()
	}
	if err != nil {
		return "", provider.Errorf(provider.Fatal, "reading opencode's export of %s: %v", l.From.Session, err)
	}
	data, _ = json.Marshal(copied) // it has just been read as JSON
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return "", l.Unprepared(err)
	}
	return session, manage(ctx, l, fence, slices.Concat(l.Argv, []string{"import", "--pure", path}))
}

// manage runs one of opencode's commands that call no model, inside the fence.
func manage(ctx context.Context, l *agent.Invocation, fence agent.Fence, argv []string) error {
	process := agent.NewProcess(ctx, l.Request, argv, l.Env)
	process.Confine(l.Request, l.Private, fence)
	code, err := process.Run(nil, io.Discard)
	if err != nil || code == 0 {
		return err
	}
	said := process.Stderr()
	failure := provider.Errorf(provider.Fatal,
		"opencode could not bring the conversation to %s; it exited with code %d: %s", l.Request.Dir, code, said)
	switch {
	case collided(said):
		return errors.Join(failure, agent.ErrCollided)
	case strings.Contains(said, unknownSession):
		return agent.ErrUnknownSession
	default:
		return failure
	}
}

// idKeys are the members that name a session, a message or a part.
var idKeys = []string{"id", "sessionID", "messageID", "parentID", "tail_start_id"}

// rename gives everything a new id, since an import passes over what the store has
// already. It returns the session's.
func (e *exported) rename() (session string, err error) {
	// An id starts with its kind and its time, by which opencode sorts. The rest is random.
	const ordered = len("msg_") + 12
	records := []record{e.Info}
	for _, message := range e.Messages {
		records = append(append(records, message.Info), message.Parts...)
	}
	renamed := map[string]string{}
	for _, r := range records {
		for _, key := range idKeys {
			var id string
			if json.Unmarshal(r[key], &id) != nil || len(id) <= ordered {
				continue
			}
			if renamed[id] == "" {
				renamed[id] = id[:ordered] + rand.Text()[:14]
			}
			r[key], _ = json.Marshal(renamed[id])
		}
	}
	err = json.Unmarshal(e.Info["id"], &session)
	return session, err
}
