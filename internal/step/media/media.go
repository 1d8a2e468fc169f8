// Package media makes images, video and sound: through the vendors' HTTP APIs,
// through a skill's script, or as a placeholder for a rehearsal.
package media

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"rein/internal/meter"
)

// The types of media.
const (
	Image = "image"
	Video = "video"
	Audio = "audio"
)

var types = []string{Image, Video, Audio}

// Driver makes one type of media. It is safe for concurrent use.
type Driver interface {
	Info() Info
	// Invoke returns the path of the file, which the caller must not take on trust.
	Invoke(ctx context.Context, r *Request) (file string, err error)
}

// Info describes a driver as it is configured.
type Info struct {
	Slug      string   `json:"slug"`
	Name      string   `json:"name"`
	Type      string   `json:"type"`
	Model     string   `json:"model,omitempty"`
	URL       string   `json:"url,omitempty"`
	Script    string   `json:"script,omitempty"`
	Requires  []string `json:"requires"` // variables
	Missing   []string `json:"missing"`  // variables and programs
	KeyOrigin string   `json:"key_origin,omitempty"`
	Tasks     bool     `json:"tasks"` // the vendor works on its own, under an id that can be asked after
}

// Request asks for one file.
type Request struct {
	Prompt   string
	Model    string
	Size     string
	Duration time.Duration
	Format   string // the extension that is wanted, if any; not every driver can choose

	Dir  string   // an empty folder to make the file in
	Env  []string // of a script
	Mark string   // of a script's processes

	// Task is the id of work that was submitted before, and is only to be waited for.
	Task string
	// Billed is called once the work is, or may have been, taken on: and
	// before anything is waited for.
	Billed func(Bill) error
	// Remark tells a person where the driver did other than it was asked.
	Remark func(format string, args ...any)
}

// Bill is what is known of work that is to be paid for.
type Bill struct {
	Task string
	USD  meter.Money // the vendor's own figure, if it gave one
}

// Error is a failed attempt. Its message holds no key.
type Error struct {
	Message    string
	Retry      bool // another attempt may succeed, and pays nothing twice
	RetryAfter time.Duration
	TaskOver   bool // the vendor's task will never give a file
}

func (e *Error) Error() string { return e.Message }

func errorf(format string, args ...any) *Error {
	return &Error{Message: fmt.Sprintf(format, args...)}
}

func (e *Error) retried(retry bool) *Error {
	e.Retry = retry
	return e
}

// save writes a file into the request's folder.
func (r *Request) save(format string, content io.Reader) (string, error) {
	path := filepath.Join(r.Dir, "output."+format)
	file, err := os.Create(path)
	if err != nil {
		return "", err
	}
	if _, err = io.Copy(file, content); err != nil {
		file.Close()
		os.Remove(path)
		return "", err
	}
	return path, file.Close()
}
