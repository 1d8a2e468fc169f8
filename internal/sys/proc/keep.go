package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
)

// RunAndKeep is Run for a command that starts a server. What it leaves running after a success goes on, even past the
// end of this program, until EndSurvivors is called with its mark. Its output is passed on once it has ended.
func RunAndKeep(ctx context.Context, c Command) (exitCode int, err error) {
	// A server would die of writing to a pipe that nobody reads any more, so it gets files that have no name.
	var files [2]*os.File
	for i := range files {
		if files[i], err = os.CreateTemp("", "rein-output-"); err != nil {
			return -1, fmt.Errorf("making a file for the command's output: %w", err)
		}
		defer files[i].Close()
		os.Remove(files[i].Name())
	}
	writers := [2]io.Writer{c.Stdout, c.Stderr}
	c.Stdout, c.Stderr = nil, nil
	c.kept = files[:]
	exitCode, err = Run(ctx, c)
	for i, file := range files {
		info, copyErr := file.Stat()
		if copyErr == nil && writers[i] != nil {
			_, copyErr = io.Copy(writers[i], io.NewSectionReader(file, 0, info.Size()))
		}
		err = errors.Join(err, copyErr)
	}
	return exitCode, err
}
