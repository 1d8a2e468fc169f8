package run

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"rein/internal/flow"
	"rein/internal/format"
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
	dir, err := scratchProject(demo.Files)
	if err != nil {
		return nil, fmt.Errorf("making the demo's project: %w", err)
	}
	start.Task, start.Inputs = &demo.Task, demo.Inputs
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

func scratchProject(files map[string]string) (string, error) {
	dir, err := os.MkdirTemp("", "rein-demo-")
	if err != nil {
		return "", err
	}
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return "", err
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			return "", err
		}
	}
	return dir, nil
}
