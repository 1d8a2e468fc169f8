package delivery_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"rein/internal/engine"
	"rein/internal/forge"
	"rein/internal/run"
	"rein/internal/run/clean"
)

func night(work replies) replies {
	work["review"] = replies{"say": replies{"approved": true, "findings": "None."}}
	return work
}

func TestEachLabelledIssueGetsAPullRequestOfItsOwn(t *testing.T) {
	onEachForge(t, func(t *testing.T, r *rig) {
		first, second := r.Issue(r.owner, "Add a", "Two\nlines", "night"), r.Issue(r.owner, "Add b", "", "night")
		r.Issue(r.owner, "Break it", "", "night")
		r.Issue(r.owner, "Not tonight", "")
		start := run.Start{FromForge: run.FromForge{Label: "night"}, Propose: &run.Propose{}}
		breaks := wrote("Break it", files{"calc.sh": "double() { :; }\n"})
		outcome := r.play(engine.RunOK, "night-shift", night(replies{
			"work[0]/work": wrote("Add a", files{"a": "1"}), "work[2]/work": breaks,
			"work[1]/work": []any{wrote("Add b", files{"b": "1"}), wrote("Improve b", files{"b": "2"})},
		}), start)
		r.revise(engine.RunOK, "work[1]", "Make it 2")

		if len(r.Pulls()) != 2 || outcome.Jobs != (engine.Jobs{Total: 3, OK: 2, Failed: 1}) {
			t.Fatalf("%+v gave the pull requests %v", outcome.Jobs, r.Pulls())
		}
		for _, opened := range outcome.PullRequests {
			issue, log := first, "Add a\n\na"
			if opened.Job == "work[1]" {
				issue, log = second, "Improve b\n\nb\nAdd b\n\nb"
			}
			pull := r.pullNumbered(opened.Number)
			if got := r.git("log", "--format=%s", "--name-only", "origin/main..origin/"+opened.Branch); got != log || pull.Draft {
				t.Errorf("%s has\n%s\n%s", opened.Job, got, pull.Body)
			}
			if wantIn(t, pull.Body, fmt.Sprintf("Closes #%d\n", issue)); strings.Count(pull.Body, "Closes #") != 1 {
				t.Errorf("it closes other issues:\n%s", pull.Body)
			}
		}

		again := r.play(engine.RunOK, "night-shift", night(replies{"work": wrote("Add c", files{"c": "1"})}), start)
		if again.Jobs.Total != 1 || len(r.Pulls()) != 3 {
			t.Errorf("the next night had %+v, and left %v", again.Jobs, r.Pulls())
		}
	})
}

func TestACommentOnANightsBranchGoesToTheJobThatChangedTheFile(t *testing.T) {
	t.Parallel()
	r := newRig(t, forge.GitHub)
	r.looks = []func(){func() { r.Review(r.member, r.pull().Number, "", forge.LineNote{Path: "a", Line: 1, Body: "Make it 2"}) }}
	outcome := r.play(engine.RunOK, "night-shift", night(replies{
		"work[0]/work": []any{wrote("Add a", files{"a": "1\n"}), wrote("Improve a", files{"a": "2\n"})},
		"work[1]/work": replies{"say": "Add b", "writes": files{"b": "1\n"}, "delay": "300ms"},
	}), run.Start{Inputs: files{"jobs": "echo a; echo b"}, Propose: &run.Propose{Follow: true}})
	if asked := r.prompts(outcome, "work"); len(asked) != 3 || r.pull().Draft {
		t.Errorf("the workers were asked %d times:\n%s", len(asked), r.pull().Body)
	}
	wantIn(t, r.git("show", "origin/"+r.branch()+":a"), "2")
	wantIn(t, r.pull().Title, "2 changes", "Add a", "Add b")
}

func TestAJobsRevisionThatFailsIsNotCalledDone(t *testing.T) {
	t.Parallel()
	r := newRig(t, forge.GitHub)
	r.looks = []func(){func() { r.Review(r.member, r.pull().Number, "", forge.LineNote{Path: "a", Line: 1, Body: "Break it"}) }}
	outcome := r.play(engine.RunFailed, "night-shift", night(replies{
		"work[0]/work": []any{wrote("Add a", files{"a": "1\n"}), wrote("All is well", files{"calc.sh": "double() { :; }\n"})},
		"work[1]/work": wrote("Add b", files{"b": "1\n"}),
	}), run.Start{Inputs: files{"jobs": "echo a; echo b"}, Propose: &run.Propose{Follow: true}})
	wantIn(t, r.said(r.pull())+outcome.Message, "needs a person", "the revision of work[0]")
	wantNotIn(t, r.said(r.pull()), "All is well")
}

func TestAReviewOfAPullRequestIsPostedOnItsLinesWhenAsked(t *testing.T) {
	onEachForge(t, func(t *testing.T, r *rig) {
		r.fix(engine.RunOK, fixing(), &run.Propose{})
		r.Write(files{"rein.yaml": "setup: touch " + r.Home + "/ran\n"})
		review := "It mends add.\n\n- **high** `calc.sh:1`: it overflows, @member.\n  Check the range.\n- **low** `tests/run.sh:2`: far from the change."
		script := replies{"finder": "Found two.", "checker": replies{"say": replies{"review": review, "worst": "high"}}}
		start := run.Start{FromForge: run.FromForge{Review: strconv.Itoa(r.pull().Number)}, Inputs: files{"fail_on": "high"}}

		outcome := r.play(engine.RunFailed, "code-review", script, start)
		if wantIn(t, r.prompts(outcome, "finder")[0], "+add() { echo $(($1 + $2)); }"); r.said(r.pull()) != "" {
			t.Fatal("it posted, and was not asked to")
		}
		start.Comment = true
		r.play(engine.RunFailed, "code-review", script, start)
		r.CarryOn(engine.RunFailed, run.Resume{})
		comments, _ := r.site.Comments(t.Context(), r.pull())
		onLine := slices.DeleteFunc(comments, func(c forge.Comment) bool { return c.Path == "" })
		if len(onLine) != 1 || onLine[0].Path != "calc.sh" || onLine[0].Line != 1 {
			t.Fatalf("the comments on lines are %+v", onLine)
		}
		wantIn(t, onLine[0].Body, "overflows", "Check the range.")
		wantIn(t, r.said(r.pull()), "It mends add.", "far from the change")
		wantNotIn(t, r.said(r.pull())+r.Sh("ls "+r.Home), "@member", "\nran\n")
		if _, err := clean.Runs(t.Context(), r.Service, clean.Options{OlderThan: -time.Second}); err != nil || r.Sh("git branch --list 'rein/code-review*'") != "" {
			t.Errorf("the reviews' branches are left (%v)", err)
		}
	})
}
