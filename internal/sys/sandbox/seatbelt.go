package sandbox

import (
	"fmt"
	"slices"
	"strings"
)

const seatbeltPreamble = `(version 1)
(allow default)
(deny file-write*)
(allow file-write* (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/ptmx")
  (literal "/dev/dtracehelper") (regex #"^/dev/ttys[0-9]+$") (subpath "/dev/fd"))
`

// seatbeltArguments returns the options with which sandbox-exec enforces the policy. Each path is
// a parameter, so that no file's name can become part of the profile.
func (p *Policy) seatbeltArguments() (args []string) {
	type rule struct{ path, form string }
	var rules []rule
	add := func(form string, all []string) {
		for _, path := range resolved(all) {
			rules = append(rules, rule{path, form})
		}
	}
	add("(allow file-read-data file-write* (subpath %s))", p.Writable)
	add("(allow file-read-data (subpath %s))", p.Readable)
	add("(deny file-write* (subpath %s))", p.Sealed)
	add("(deny file-read-data file-write* (subpath %s))", p.Hidden)
	add("(deny network-outbound (remote unix-socket (subpath %s)))", p.Sockets)
	// In a profile the last rule that matches decides, so deeper paths come later.
	slices.SortStableFunc(rules, func(a, b rule) int { return len(a.path) - len(b.path) })

	var profile strings.Builder
	profile.WriteString(seatbeltPreamble)
	for i, r := range rules {
		args = append(args, "-D", fmt.Sprintf("P%d=%s", i, r.path))
		fmt.Fprintf(&profile, r.form+"\n", fmt.Sprintf(`(param "P%d")`, i))
	}
	return append(args, "-p", profile.String())
}
