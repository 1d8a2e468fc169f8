package work

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"rein/internal/testkit"
	"rein/internal/work/contract"
)

func TestTheOutlookNamesTheConsentsThatStartNeeds(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "git")
	p := project(t, nil)
	p.Env = append(p.Env, "HOME="+t.TempDir())
	p.OwnEnv = p.Env
	commitAfter := func(script string) {
		command := exec.Command("sh", "-ec", script+"; git -c user.name=a -c user.email=a@b commit -qm More --allow-empty")
		command.Dir, command.Env = p.Dir, p.Env
		if out, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	look := func(item, obstacle string, asIs, protected bool) {
		t.Helper()
		o, err := p.Outlook(t.Context(), item, byHand{})
		if err != nil || o.AsIs != asIs || o.Protected != protected || !strings.Contains(o.Obstacle, obstacle) || obstacle == "" && o.Obstacle != "" {
			t.Fatalf("%+v, %v", o, err)
		}
	}
	start := func(s Start) {
		t.Helper()
		if err := p.Start(t.Context(), s, byHand{}); err != nil {
			t.Fatal(err)
		}
	}
	commitAfter("git init -qb work")
	look("", "", false, false)
	start(Start{Terms: contract.Terms{Goal: "Rename it"}})
	testkit.Write(t, p.path(itemFile("work-item-001")), map[string]string{"plan.md": "task-01", "tasks/task-01.md": onlyTask})
	if _, err := p.Step(t.Context(), "queue", "1", nil); err != nil {
		t.Fatal(err)
	}
	look("1", "", false, false)
	commitAfter("git switch -qc main")
	look("1", "HEAD is", true, true)
	start(Start{Item: "1", AsIs: true, AllowProtected: true})
	look("1", "", false, false)

	if err := os.RemoveAll(p.path(itemFile("work-item-001"))); err != nil {
		t.Fatal(err)
	}
	if status, err := p.Status(); err != nil || len(status.Problems) != 1 || !strings.Contains(status.Problems[0], "work-item-001") {
		t.Errorf("with the active item gone: %+v, %v", status, err)
	}
}
