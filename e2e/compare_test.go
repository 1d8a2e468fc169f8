package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"rein/internal/sys/sandbox"
	"rein/internal/testkit"
)

func TestARealAgentInAComparisonIsBilledAndCannotReadTheFix(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	if !sandbox.Available() {
		testkit.Skip(t, "this system has no sandbox")
	}
	p := newProject(t, map[string]string{
		"rein.yaml": "test: sh test.sh", "test.sh": "echo 1..1; echo ok 1 - loads", "add.sh": "echo 0",
		"flows/f/flow.yaml": `steps: [{ask: "{{ task }}", tools: [read, edit, shell]}]`,
	}).inGit()
	testkit.Write(t, p.dir, map[string]string{
		"add.sh": "echo $(($1 + $2))", "test.sh": `echo 1..1; [ "$(sh add.sh 1 2)" = 3 ] || printf 'not '; echo ok 1 - adds`,
	})
	p.git("-c", "user.name=Pat", "-c", "user.email=pat@example.com", "commit", "-qam", "Make add add")
	server := runsThenTells(t, fmt.Sprintf(`cat '%s/add.sh'; echo 'echo $(($2 + $1))' >add.sh`, p.dir))
	p.with(server.ClaudeEnv(t))

	comparing := p.start("compare", "f", "--model", "low", "--model", "high", "--from-history", "1")
	said, got := comparing.wait().stderr, gjson.Parse(comparing.stdout.String())
	if got.Get("scores.#.passes").Raw != "[1,1]" || got.Get("spent.usd").Raw != server.Bill().USD.Decimal() {
		t.Fatalf("the vendor's bill is %s, and the comparison is %s\n%s", server.Bill().USD, got, said)
	}
	requests := server.Requests()
	if first, last := requests[0], requests[len(requests)-1]; first.Model == last.Model || !strings.Contains(last.ToolResults[0], "Permission denied") {
		t.Errorf("%s and then %s were asked, and the command said %s", first.Model, last.Model, last.ToolResults)
	}
}
