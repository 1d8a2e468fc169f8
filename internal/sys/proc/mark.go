package proc

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rein/internal/sys/environ"
)

// MarkVariable lists, between commas, the marks of every command that a process
// descends from, so that a nested rein's children are found by the outer one too.
const MarkVariable = "REIN_MARK"

// EndSurvivors ends the processes that a killed rein left behind or that were kept running, and counts them.
// The prefix is whole parts of a mark: "run-1" covers "run-1/build" but not "run-10/build".
func (l Ledger) EndSurvivors(markPrefix string) (int, error) {
	if markPrefix == "" {
		return 0, errors.New("ending survivors: no mark was given")
	}
	prefix := escapeMark(markPrefix)
	marked := func(mark string) bool {
		rest, ok := strings.CutPrefix(mark, prefix)
		return ok && (rest == "" || rest[0] == '/' || rest[0] == '[' || strings.HasSuffix(prefix, "/"))
	}
	ended, err := endMarked(marked, l.living(marked))
	l.living(marked) // strikes them
	return ended, err
}

// newCommandID is a mark for one command alone, since several may share a Mark.
func newCommandID() string { return "#" + strconv.FormatUint(rand.Uint64(), 36) }

func escapeMark(mark string) string {
	for _, pair := range [...][2]string{{"%", "%25"}, {",", "%2C"}, {"#", "%23"}} {
		mark = strings.ReplaceAll(mark, pair[0], pair[1])
	}
	return mark
}

func environment(c Command, id string) []string {
	outer, ok := environ.Lookup(c.Env, MarkVariable)
	if !ok {
		outer = os.Getenv(MarkVariable)
	}
	marks := slices.DeleteFunc([]string{outer, escapeMark(c.Mark), id}, func(mark string) bool { return mark == "" })
	env := slices.Concat(c.Env, []string{MarkVariable + "=" + strings.Join(marks, ",")})
	if _, stale := environ.Lookup(c.Env, "PWD"); stale && c.Dir != "" {
		if dir, err := filepath.Abs(c.Dir); err == nil {
			env = append(env, "PWD="+dir)
		}
	}
	return env
}
