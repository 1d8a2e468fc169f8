// Package limits holds the bounds on a file's structure, which the parsers and the flow model share.
package limits

// Past one of these, a file is refused by name.
const (
	Nesting = 100
	Steps   = 100_000
)
