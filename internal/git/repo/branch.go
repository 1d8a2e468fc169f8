package repo

import (
	"fmt"
	"strings"
)

const (
	branchPrefix = "rein/"
	// maxBranchLength leaves room for a hash and ".lock" in a file name.
	maxBranchLength = 160
)

// BranchName names the branch of a run, or of one of its steps: "r1" gives rein/r1,
// and with "fix[2]/review", rein/r1+fix.2+review. All are directly in rein/, so none
// is a folder of another.
func BranchName(parts ...string) string {
	var name []byte
	path := strings.Join(parts, "/")
	for i := 0; i < len(path); i++ {
		switch c := path[i]; {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9', c == '-', c == '_':
			name = append(name, c)
		case c == '/':
			name = append(name, '+')
		case i > 0 && itemNumber(path[i:]) != "":
			number := itemNumber(path[i:])
			name = append(name, "."+number...)
			i += len(number) + 1
		default:
			name = fmt.Appendf(name, "%%%02X", c)
		}
	}
	if len(name) == 0 || len(name) > maxBranchLength {
		return fmt.Sprintf("%s%.*s=%s", branchPrefix, maxBranchLength, name, shortHash(path))
	}
	return branchPrefix + string(name)
}

// itemNumber returns the 2 of a path that goes on with "[2]" and ends a step there.
func itemNumber(rest string) string {
	step, _, _ := strings.Cut(rest, "/")
	number, opened := strings.CutPrefix(step, "[")
	number, closed := strings.CutSuffix(number, "]")
	if !opened || !closed || strings.Trim(number, "0123456789") != "" {
		return ""
	}
	return number
}
