// Package trust decides whether a project's files may do what they ask. Whatever would run a program
// outside the sandbox, widen it, or send a key or code elsewhere is a Request, and waits for the user's yes.
package trust

import (
	"fmt"
	"slices"

	"rein/internal/text/diag"
	"rein/internal/text/textfile"
)

// Kind is the kind of the problem that a request which waits is reported as.
const Kind = "untrusted"

// What a request would do, as it is put to the user.
const (
	Runs       = "runs a program outside the sandbox"
	Sends      = "sends keys or code to an address of its choice"
	Connects   = "runs a program, or sends keys or code to an address"
	Widens     = "gives agents more than they get by default"
	Spends     = "can let runs spend more than you allow"
	Replaces   = "takes the place of a part of rein's library"
	Extends    = "is started by the agent program"
	Configures = "can have the agent program run code, or send its login elsewhere"
)

// Request is one thing that a project's file asks for.
type Request struct {
	diag.Pos          // its file is absolute
	What     string   `json:"what"`   // the key, such as providers.claude
	Effect   string   `json:"effect"` // one of the constants above
	Value    string   `json:"value"`  // as it may be shown
	Scripts  []string `json:"scripts,omitempty"`
	Trusted  bool     `json:"trusted"`

	// These are trusted with it, and not shown.
	Content  string   `json:"-"`
	Commands []string `json:"-"` // lines or words, for the scripts that they name
	Folders  []string `json:"-"` // absolute, for the scripts in them

	scripts []script
	digest  string
}

// digestWith leaves the line out, so that an edit elsewhere in the file asks nothing again.
func (r Request) digestWith(scripts []script) string {
	return textfile.Digest(fmt.Appendf(nil, "%q %q", []string{realName(r.File), r.What, r.Value, r.Content}, scripts))
}

// Problem reports a request that waits. Its value is left out, since problems end up in logs.
func (r Request) Problem() diag.Problem {
	return diag.Errorf(r.Pos, Kind, "%s %s, and is not trusted as it is now", r.What, r.Effect).
		WithHint("read it, and allow it with `rein trust`")
}

// Waiting returns the requests that the user has not allowed.
func Waiting(requests []Request) []Request {
	return slices.DeleteFunc(slices.Clone(requests), func(r Request) bool { return r.Trusted })
}

// Digest stands for requests that were asked, with their scripts, as they were then.
func Digest(requests []Request) string {
	var all []byte
	for _, r := range requests {
		all = append(all, r.digest...)
	}
	return textfile.Digest(all)
}

// Distinct returns each request once, in order.
func Distinct(requests []Request) []Request {
	seen := map[string]bool{}
	return slices.DeleteFunc(append([]Request{}, requests...), func(r Request) bool {
		repeated := seen[r.digest]
		seen[r.digest] = true
		return repeated
	})
}
