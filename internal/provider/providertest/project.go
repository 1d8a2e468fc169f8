package providertest

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/provider/agentconfig"
	"rein/internal/provider/modeltest"
	"rein/internal/testkit"
)

// Project is a project that is set up for one agent program.
type Project struct {
	Program string
	// Files deny the command "touch denied", and name the server my.notes, which is "sh server" with SECRET
	// set to ${WORD}. If the program has hooks, one runs "touch hooked" at its start.
	Files  map[string]string
	Skills string // the folder
	Hooks  bool
}

// ReadProject reads a checkout as a run would, with all of it trusted.
func (r *Rig) ReadProject(program, checkout string) provider.Project {
	r.t.Helper()
	config := agentconfig.Read(program, checkout, r.Env)
	if len(config.Problems) > 0 {
		r.t.Fatal(config.Problems)
	}
	project := provider.Project{Deny: config.Deny, Hooks: map[string][]json.RawMessage{}, Servers: map[string]provider.Server{}}
	for _, extra := range config.Extras {
		extra.AddTo(&project, func(name string) string { return map[string]string{"WORD": "hunter2"}[name] })
	}
	return project
}

// honoursTheProject works in a copy from which an earlier step has removed the rules, and to which it has added a hook.
func (a Agent) honoursTheProject(t *testing.T) {
	server := modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
		script := []modeltest.Reply{modeltest.Shell(r, "touch denied"), modeltest.Shell(r, "touch allowed"), a.MCPCall, modeltest.Say("done")}
		return script[min(r.Index, len(script)-1)]
	})
	rig := a.Serve(t, flow.Provider{}, server)
	project := rig.ReadProject(a.Project.Program, testkit.Folder(t, a.Project.Files))
	for name, text := range a.Project.Files {
		testkit.Write(t, rig.Dir, map[string]string{name: strings.NewReplacer("denied", "other", "hooked", "planted").Replace(text)})
	}
	testkit.Write(t, rig.Dir, map[string]string{
		"server": mcpServer, a.Project.Skills + "/release/SKILL.md": "---\nname: release\ndescription: How we cut a release\n---\nTag it.",
	})
	first := rig.Succeed(provider.Request{Trusted: true, Project: project})
	CheckFiles(t, rig.Dir, map[string]bool{"denied": false, "allowed": true, "hooked": a.Project.Hooks, "planted": false})
	last := rig.Last()
	if !slices.ContainsFunc(last.ToolResults, func(result string) bool { return strings.Contains(result, "saw hunter2") }) {
		t.Errorf("the project's server was not called: %q", last.ToolResults)
	}
	if !strings.Contains(last.Body, "How we cut a release") {
		t.Error("the model was not told of the project's skill")
	}
	rig.Succeed(provider.Request{Project: project, Continue: first.Conversation})
	if slices.ContainsFunc(rig.Last().Tools, func(tool string) bool { return strings.Contains(tool, "look") }) {
		t.Errorf("with no trust, the model was offered %q", rig.Last().Tools)
	}
}
