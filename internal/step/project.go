package step

import (
	"context"

	"rein/internal/provider"
)

// addProject gives a request the project's deny rules, and those of its hooks and MCP servers that are trusted.
func (j *job) addProject(program string, request *provider.Request) {
	if j.Project == nil {
		return
	}
	project, leftOut := j.Project(program, request.Dir)
	request.Project = project
	for _, why := range leftOut {
		j.remark("%v", why)
	}
}

// checkTool keeps a tool's script from running outside the sandbox if an earlier step has rewritten it.
func (j *job) checkTool(ctx context.Context, name string) error {
	folder, err := j.folder(ctx)
	if err != nil || j.MayRunTool == nil {
		return err
	}
	return j.MayRunTool(name, folder.Dir)
}
