package flow

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// ReservedIDs are the names that templates and expressions have built in, which
// no step may have.
var ReservedIDs = []string{"task", "inputs", "item", "round", "run", "steps"}

// ReservedFields are the parts that every step offers, which no field may be called.
var ReservedFields = []string{PartText, PartFile, PartStatus, PartItems}

// IsReserved reports whether id is one of ReservedIDs.
func IsReserved(id string) bool { return slices.Contains(ReservedIDs, id) }

// leadingName is the name that text starts with, which may be empty.
func leadingName(text string) string {
	end := strings.IndexFunc(text, func(r rune) bool {
		return r != '_' && r != '-' && !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
	})
	if end < 0 {
		return text
	}
	return text[:end]
}

func isName(text string) bool { return text != "" && leadingName(text) == text }

// headLength returns how many keys name a value, given the first key. Any further keys are a path inside the value.
func headLength(root string) int {
	switch Source(root) {
	case FromTask, FromItem, FromRound:
		return 1
	case FromStep:
		return 3
	default:
		return 2
	}
}

// refOf converts keys such as planner, areas, 0 into a reference. The text of its error is a hint for the user.
func refOf(keys []string) (Ref, error) {
	root, rest := keys[0], keys[1:]
	switch source := Source(root); source {
	case FromTask, FromRound:
		if len(rest) > 0 {
			return Ref{}, fmt.Errorf("%s has no parts: write it alone", root)
		}
		return Ref{Source: source}, nil
	case FromItem:
		return Ref{Source: source, Path: orNil(rest)}, nil
	case FromRun:
		if !slices.Equal(rest, []string{"id"}) {
			return Ref{}, errors.New("write run.id")
		}
		return Ref{Source: source, Name: "id"}, nil
	case FromInput:
		if len(rest) != 1 {
			return Ref{}, errors.New("write inputs.NAME; an input is a text, with no parts")
		}
		return Ref{Source: source, Name: rest[0]}, nil
	case FromStep:
		if len(rest) < 2 {
			return Ref{}, errors.New(`name a step and a part of it, as in steps["ID"].text`)
		}
		return Ref{Source: source, Name: rest[0], Path: rest[1:]}, nil
	default:
		if len(rest) == 0 {
			return Ref{}, fmt.Errorf("name a part of a step, as in %s.text", root)
		}
		return Ref{Source: FromStep, Name: root, Path: rest}, nil
	}
}

// templateRefOf is like refOf, but also accepts run.now, run.file and run.notes. Expressions cannot use those, because
// their values change over time and a resumed run must make the same decisions.
func templateRefOf(keys []string) (Ref, error) {
	if Source(keys[0]) != FromRun || len(keys) == 2 && keys[1] == "id" {
		return refOf(keys)
	}
	switch {
	case len(keys) == 2 && Source(keys[1]) == FromClock:
		return Ref{Source: FromClock}, nil
	case len(keys) == 3 && (Source(keys[1]) == FromFile || Source(keys[1]) == FromNotes):
		return Ref{Source: Source(keys[1]), Name: keys[2]}, nil
	default:
		return Ref{}, errors.New(`write run.id, run.now, run.file["PATH"] or run.notes["FOLDER"]`)
	}
}

func orNil(keys []string) []string {
	if len(keys) == 0 {
		return nil
	}
	return keys
}
