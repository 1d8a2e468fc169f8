package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"rein/internal/flow"
	"rein/internal/format"
	"rein/internal/git"
	"rein/library"
)

// prepareDemo makes a library flow's scratch project, and has its answers played.
func (svc *Service) prepareDemo(start *Start) (*Prepared, error) {
	demo, ok := library.Demo(start.Flow)
	if !ok {
		if _, err := svc.Finder().Locate(start.Flow); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("%s has no demo; try `rein run fix-with-test --demo`, or rehearse this flow with --provider fake", start.Flow)
	}
	if start.Task != nil || len(start.Inputs) > 0 || start.Worktree || start.Workdir+start.Replies != "" || start.Provider != "" && start.Provider != "fake" {
		return nil, errors.New("--demo brings its own project, task, inputs and answers; leave out the flags that give those")
	}
	dir, err := scratchProject(demo)
	if err != nil {
		return nil, fmt.Errorf("making the demo's project: %w", err)
	}
	if start.Inputs = demo.Inputs; demo.Task != "" {
		start.Task = &demo.Task
	}
	s, err := svc.Prepare(&format.Finder{StartDir: dir, NoProject: true}, start.Flow, Choices{Workdir: dir, Provider: "fake", ModelFor: start.ModelFor})
	if err != nil {
		return nil, err
	}
	s.Replies = map[string][]flow.Reply{}
	for step, replies := range demo.Replies {
		for _, reply := range replies {
			s.Replies[step] = append(s.Replies[step], flow.Reply{Say: reply.Say, Writes: reply.Writes})
		}
	}
	svc.configure(s)
	return s, s.Invalid()
}

func scratchProject(demo library.Demonstration) (string, error) {
	dir, err := os.MkdirTemp("", "rein-demo-")
	if err != nil {
		return "", err
	}
	if err := writeHistory(dir, demo.History); err != nil {
		return "", err
	}
	return dir, writeProject(dir, demo.Files)
}

// writeHistory makes the same commits on every machine, since scripted answers cite their hashes.
func writeHistory(dir string, history []library.Commit) error {
	const who, when = "rein", "2026-01-01T12:00:00Z"
	g := git.Runner{Dir: dir}.With("GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		g = g.With(role+"_NAME="+who, role+"_EMAIL="+who+"@example.com", role+"_DATE="+when)
	}
	for i, commit := range history {
		if err := writeProject(dir, commit.Files); err != nil {
			return err
		}
		commands := [][]string{{"add", "--all", "--force"}, {"commit", "--quiet", "--message", commit.Message}}
		if i == 0 {
			commands = slices.Insert(commands, 0, []string{"init", "--quiet", "--object-format=sha1"})
		}
		if commit.Tag != "" {
			commands = append(commands, []string{"tag", commit.Tag})
		}
		for _, args := range commands {
			if err := g.Run(context.Background(), args...); err != nil {
				return err
			}
		}
	}
	return nil
}

func writeProject(dir string, files map[string]string) error {
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}
