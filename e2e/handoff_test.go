package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"rein/internal/testkit"
)

func TestAHandoffWorksInTheFolderOfItsTargetsTeam(t *testing.T) {
	t.Parallel()
	const memory, call = "shared-context/memory/pinned.jsonl", workflowsDir + "call.workflow.json"
	files := map[string]string{
		"workspace-shop/" + call: `{"nodes": [{"id": "h", "type": "handoff", "config": {"targetTeamId": "mill", "targetWorkflowId": "grind"}}, ` +
			execNode("back", "touch back") + `]}`,
		"workspace-mill/" + workflowsDir + "grind.json": `{"nodes": [
			{"id": "ask", "type": "llm", "config": {"promptTemplate": "Use {{file:stock}}"}},
			{"id": "w", "type": "tool", "config": {"tool": "fs.write", "args": {"path": "stock", "content": "flour"}}},
			{"id": "a", "type": "tool", "config": {"tool": "fs.append", "args": {"path": "stock", "content": " and bran"}}}, ` +
			execNode("x", "cp stock copy") + `]}`,
	}
	for _, team := range []string{"shop", "mill"} {
		files["workspace-"+team+"/stock"] = "the stock of the " + team
		files["workspace-"+team+"/"+memory] = fmt.Sprintf(`{"content": "the memory of the %s"}`, team)
	}
	p := newProject(t, files)
	mill := filepath.Join(p.dir, "workspace-mill")
	p.dir = filepath.Join(p.dir, "workspace-shop")
	done := p.rein(0, "run", call, "--provider", "fake")
	asked, _ := filepath.Glob(filepath.Join(done.Dir, "passes", "*.prompt.md"))
	wantText(t, testkit.Read(t, asked[0]), "the stock of the mill", "the memory of the mill")
	wantText(t, p.read("stock"), "the stock of the shop")
	wantText(t, testkit.Read(t, mill, "copy"), "flour and bran")
	testkit.Read(t, p.dir, "back")

	wantText(t, p.inGit().rein(2, "run", call, "--provider", "fake", "--worktree").Message, "another team's folder")
}
