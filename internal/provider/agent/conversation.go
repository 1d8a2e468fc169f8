package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"rein/internal/meter"
	"rein/internal/provider"
)

// ErrUnknownSession is the error of a launch whose program no longer has Invocation.From.
var ErrUnknownSession = errors.New("the program does not know the session")

// Conversation names a session that a program keeps.
type Conversation struct {
	Session string      `json:"session"`
	Model   string      `json:"model,omitempty"`         // that the program was given
	Prompt  int64       `json:"prompt_tokens,omitempty"` // its size, for the first reservation of what continues it
	Total   meter.Usage `json:"total,omitzero"`          // where the program reports running totals
	Folder  string      `json:"folder,omitempty"`        // the work folder that it was held in
	// An Unfinished session may never have been saved. Parent is then what to go on from.
	Unfinished bool          `json:"unfinished,omitempty"`
	Parent     *Conversation `json:"parent,omitempty"`
}

func parseConversation(name string, raw json.RawMessage) (c *Conversation, err error) {
	if len(raw) > 0 && (json.Unmarshal(raw, &c) != nil || c != nil && !c.valid()) {
		err = provider.Errorf(provider.Fatal, "%s cannot continue another provider's conversation; give both steps the same provider", name)
	}
	return c, err
}

// valid keeps a session's name from being read as a flag or a path.
func (c *Conversation) valid() bool {
	return regexp.MustCompile(`^\w[\w-]*$`).MatchString(c.Session) && (c.Parent == nil || c.Parent.valid())
}

// Moved reports whether the launch continues a conversation that was held in another folder.
func (l *Invocation) Moved() bool {
	return l.From != nil && l.From.Folder != "" && l.From.Folder != l.Request.Dir
}

// whereFilesAre keeps an agent from using the paths that it remembers from another folder.
func (l *Invocation) whereFilesAre() string {
	if !l.Moved() {
		return ""
	}
	const told = "The files that were in %s are now in %s, your current folder, so use only the new path.\n\n"
	return fmt.Sprintf(told, l.From.Folder, l.Request.Dir)
}

func (c *Conversation) encode() json.RawMessage {
	raw, _ := json.Marshal(c)
	return raw
}
