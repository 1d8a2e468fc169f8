package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"syscall"

	"rein/internal/app/builder"
	"rein/internal/engine"
	"rein/internal/journal"
	"rein/internal/run"
	"rein/internal/schedule"
	"rein/internal/schedule/schedulerun"
	"rein/internal/settings/trust"
	"rein/internal/team"
	"rein/internal/team/ticket"
	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
	"rein/internal/text/textfile"
	"rein/internal/work"
)

// readBody decodes a JSON body strictly. It rejects an unknown key, a repeated key and trailing text, which the default
// decoder would ignore.
func readBody(r *http.Request, into any) error {
	text, err := io.ReadAll(r.Body)
	if err != nil || len(bytes.TrimSpace(text)) == 0 {
		return err
	}
	root, problems := jsonnode.Parse("", string(text))
	if root != nil {
		problems = root.Duplicates()
	}
	if len(problems) > 0 {
		return fmt.Errorf("line %d: %s", problems[0].Pos.Line, problems[0].Message)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func respond(w http.ResponseWriter, status int, answer any) {
	body, err := json.Marshal(answer)
	if err != nil {
		fail(w, refuse(http.StatusInternalServerError, "%v", err))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // fails only if the client has gone
}

// refusal is an error with an HTTP status.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

func refuse(status int, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

// failure is the answer to a request that was not carried out.
type failure struct {
	Error     string      `json:"error"`
	Problems  diag.List   `json:"problems"`
	Untrusted *trustOffer `json:"untrusted,omitempty"`
}

func fail(w http.ResponseWriter, err error) {
	problems := diag.List{}
	if invalid, ok := errors.AsType[*run.Invalid](err); ok {
		problems = invalid.Problems
	} else if problem, ok := errors.AsType[diag.Problem](err); ok {
		problems.Add(problem)
	}
	answer := failure{Error: err.Error(), Problems: problems}
	if lacking, ok := errors.AsType[*untrusted](err); ok {
		answer.Untrusted = lacking.offer
	}
	respond(w, statusOf(err, problems), answer)
}

func statusOf(err error, problems diag.List) int {
	if known, ok := errors.AsType[*refusal](err); ok {
		return known.status
	}
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, journal.ErrNoRun), errors.Is(err, team.ErrNoTeam), errors.Is(err, ticket.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, work.ErrNoItem), errors.Is(err, schedulerun.ErrNoJob):
		return http.StatusNotFound
	case errors.As(err, new(*schedule.Skip)), errors.As(err, new(*work.Finished)):
		return http.StatusConflict
	case errors.Is(err, run.ErrAgent), errors.Is(err, trust.ErrAgent), errors.Is(err, builder.ErrReadOnly):
		return http.StatusForbidden
	case errors.Is(err, journal.ErrLive), errors.Is(err, engine.ErrNotWaiting), errors.Is(err, textfile.ErrChanged):
		return http.StatusConflict
	case len(problems) > 0:
		return http.StatusUnprocessableEntity
	case isOwnFault(err):
		return http.StatusInternalServerError
	default:
		return http.StatusBadRequest
	}
}

// isOwnFault reports whether err is a failure of the journal or the system, and not of the request. A path that is
// missing or of the wrong kind counts as the request's mistake.
func isOwnFault(err error) bool {
	if errors.As(err, new(*journal.Fault)) {
		return true
	}
	errno, fromSystem := errors.AsType[syscall.Errno](err)
	badPath := []syscall.Errno{syscall.ENOENT, syscall.EEXIST, syscall.ENOTDIR, syscall.EISDIR, syscall.ENAMETOOLONG, syscall.EINVAL}
	return fromSystem && !slices.Contains(badPath, errno)
}
