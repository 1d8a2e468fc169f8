package secret

import (
	"errors"
	"io"
	"slices"
	"strings"

	"rein/internal/text/plain"
)

var marker = plain.Pattern(`\[redacted ([^\]\s]{1,200})\]`)

// longestMarker is no less than the bytes that marker can match.
const longestMarker = 1 << 10

// Marked returns the name of the first secret whose marker stands in text, or "".
func (r *Redactor) Marked(text io.Reader) (name string, err error) {
	window := make([]byte, longestMarker+chunkSize)
	for kept := 0; ; kept = copy(window, window[chunkSize:]) {
		n, err := io.ReadFull(text, window[kept:])
		for _, found := range marker().FindAllSubmatch(window[:kept+n], -1) {
			if name := string(found[1]); r.namesSecret(name) {
				return name, nil
			}
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return "", nil
		} else if err != nil {
			return "", err
		}
	}
}

// namesSecret also goes by the look of a name, since a resumed run may lack a variable that it began with.
func (r *Redactor) namesSecret(name string) bool {
	return name == strings.ToUpper(name) && secretName(name) ||
		r != nil && slices.ContainsFunc(r.patterns, func(p pattern) bool { return p.name == name })
}
