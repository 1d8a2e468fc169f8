package flow

import (
	"fmt"
	"strings"
	"time"

	"rein/internal/meter"
	"rein/internal/text/diag"
)

// Reply is one scripted answer of the fake provider.
type Reply struct {
	Say string `json:"say,omitempty"`
	// Blank is set for a reply that is to say nothing, where one that leaves Say out gets a made-up answer.
	Blank bool `json:"blank,omitempty"`
	Edits
	Usage *meter.Usage  `json:"usage,omitempty"`
	Model string        `json:"model,omitempty"` // the model that Usage is priced as
	Delay time.Duration `json:"delay,omitempty"`
	Error string        `json:"error,omitempty"` // a message, or an HTTP status
	// Prompt is what the answer was recorded for. Only a test of the flow looks at it.
	Prompt string   `json:"-"`
	Pos    diag.Pos `json:"-"`
}

// Edits is a scripted change to the files of a work folder. Its parts take effect in this order.
type Edits struct {
	Deletes    []string          `json:"deletes,omitempty"`
	Writes     map[string]string `json:"writes,omitempty"` // path to content
	Binary     map[string][]byte `json:"binary,omitempty"`
	Patch      string            `json:"patch,omitempty"` // as git diff writes it
	Executable []string          `json:"executable,omitempty"`
}

// Empty reports whether no file would change.
func (e Edits) Empty() bool {
	return len(e.Deletes)+len(e.Writes)+len(e.Binary)+len(e.Patch)+len(e.Executable) == 0
}

// Exit is the scripted result of a command, which is then not run.
type Exit struct {
	Code           int
	Stdout, Stderr string
	Pos            diag.Pos `json:"pos"`
}

func (e Exit) String() string {
	return strings.TrimSpace(fmt.Sprintf("the command exited with %d\n%s%s", e.Code, e.Stdout, e.Stderr))
}
