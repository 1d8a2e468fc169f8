package fake_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/provider/fake"
	"rein/internal/provider/modeltest"
	"rein/internal/provider/providertest"
	"rein/internal/testkit"
)

func start(t *testing.T, options flow.Provider) *providertest.Rig {
	return providertest.NewRig(t, fake.New, options, nil, nil)
}

func script(entries ...flow.Reply) flow.Provider {
	return flow.Provider{Replies: map[string][]flow.Reply{"step": entries}}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	providertest.Run(t, func(t *testing.T, replies ...modeltest.Reply) *providertest.Rig {
		var entries []flow.Reply
		for _, r := range replies {
			entry := flow.Reply{Say: r.Text, Usage: r.Usage}
			switch {
			case r.Fields != nil:
				entry.Say = flow.Format(r.Fields)
			case r.Status != 0:
				entry.Error = fmt.Sprint(r.Status, " ", r.Error)
			case r.Cut || r.Error != "" || r.Rubbish != "":
				entry.Error = "the stream broke"
			case r.Stall || r.Silent:
				entry.Delay = time.Hour
			}
			entries = append(entries, entry)
		}
		return start(t, script(entries...))
	})
}

func TestTheEntryThatIsDue(t *testing.T) {
	t.Parallel()
	replies := map[string][]flow.Reply{}
	for _, key := range []string{"tasks[2]/review", "tasks/review", "review", "critic", "fix[1]", "fix"} {
		for n := range 5 {
			replies[key] = append(replies[key], flow.Reply{Say: fmt.Sprint(key, " ", n)})
		}
	}
	rig := start(t, flow.Provider{Replies: replies, Default: "default"})
	for want, r := range map[string]provider.Rehearsal{
		"tasks[2]/review 1": {Path: "tasks[2]/review", Turn: 1, Item: 2, Items: 3},
		"tasks/review 3":    {Path: "tasks[0]/review", Turn: 1, Items: 3},
		"review 4":          {Path: "other/review", Turn: 9},
		"critic 0":          {Path: "second-look", Role: "critic"},
		"fix[1] 0":          {Path: "fix[1]", Item: 1, Items: 3},
		"fix 2":             {Path: "fix[2]", Item: 2, Items: 3},
		"default":           {Path: "unscripted"},
	} {
		if got := rig.Succeed(provider.Request{Rehearsal: r}).Answer; got != want {
			t.Errorf("%+v: got %q, want %q", r, got, want)
		}
	}
}

func TestWritesStayInTheWorkFolder(t *testing.T) {
	t.Parallel()
	rig := start(t, script(flow.Reply{Edits: flow.Edits{Writes: map[string]string{"a/b.txt": "x"}}}, flow.Reply{Edits: flow.Edits{Writes: map[string]string{"../out": "x"}}}))
	rig.Succeed(provider.Request{Permissions: provider.Permissions{Scoped: true, ReadOnly: true}})
	if got := testkit.Read(t, rig.Dir, "a/b.txt"); got != "x" || !rig.Account.Spent().Estimated {
		t.Errorf("wrote %q for %+v", got, rig.Account.Spent())
	}
	rig.Fail(provider.Request{}, provider.Fatal, "../out")
}

func TestFile(t *testing.T) {
	t.Parallel()
	rig := start(t, flow.Provider{File: "answer.md", Default: "default"})
	rig.Fail(provider.Request{}, provider.Fatal, "answer.md")
	testkit.Write(t, rig.Dir, map[string]string{"answer.md": "\uFEFFa\r\nb"})
	if got := rig.Succeed(provider.Request{}).Answer; got != "a\nb" {
		t.Errorf("got %q", got)
	}
}

func TestUnscriptedAnswersFit(t *testing.T) {
	t.Parallel()
	rig := start(t, flow.Provider{})
	step := &flow.Step{ID: "s", Agent: &flow.Agent{Verdict: true, MustProduce: "## Plan"}, Gates: []flow.Gate{
		{Name: "length", MinLines: 7}, {Name: "verdict", Passes: 2}, {Name: "red-test", Red: true, Marker: "FAILS:"},
	}}
	got := rig.Succeed(provider.Request{Rehearsal: provider.Rehearsal{Path: "s", Step: step, FeedsList: true}}).Answer
	want := "VERDICT: ok\n\nPASS rehearsed check 1\nPASS rehearsed check 2\nFAILS: a rehearsed test\n## Plan\n" +
		"task 1 | a rehearsed piece of work\ntask 2 | a rehearsed piece of work\nRehearsed line 7."
	if got != want {
		t.Errorf("got %s", got)
	}
	fields := []flow.Field{{Name: "risk", Type: flow.FieldChoice, Choices: []string{"low"}}}
	for kind := range strings.FieldsSeq("text list json number bool") {
		fields = append(fields, flow.Field{Name: "a_" + kind, Type: flow.FieldType(kind)})
	}
	if _, err := flow.ParseFields(fields, rig.Succeed(provider.Request{Fields: fields}).Answer); err != nil {
		t.Error(err)
	}
}
