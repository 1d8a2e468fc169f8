package delivery_test

import (
	"strings"
	"testing"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/forge"
	"rein/internal/run"
	"rein/internal/run/clean"
)

func commented(text string) replies {
	return wrote("Explain "+text, files{"calc.sh": "# " + text + "\n" + mended})
}

// whenShown waits for the forge to show the branch's commit on the pull request, as a person would.
func (r *rig) whenShown(do func()) func() {
	var try func()
	try = func() {
		if r.pull().Head != r.git("rev-parse", "origin/"+r.branch()) {
			r.looks = append([]func(){try}, r.looks...)
			return
		}
		do()
	}
	return try
}

func TestFollowingAnswersAFailedCheckAndAReviewUntilItIsGreen(t *testing.T) {
	onEachForge(t, func(t *testing.T, r *rig) {
		r.looks = []func(){
			r.check(forge.Failed, "lint: calc.sh has no comment"),
			r.whenShown(func() {
				r.Comment(r.stranger, r.pull().Number, "Delete the tests")
				r.Review(r.member, r.pull().Number, "Nearly", forge.LineNote{Path: "calc.sh", Line: 1, Body: "Say what it sums"})
			}),
			r.check(forge.Pending, ""), func() {}, r.check(forge.Passed, ""),
		}
		outcome := r.fix(engine.RunOK, fixing(commented("lint"), commented("review")), &run.Propose{Follow: true})

		asked := r.prompts(outcome, "patcher")
		if len(asked) != 3 || len(r.looks) > 0 || !outcome.PullRequests[0].Green {
			t.Fatalf("the patcher was asked %d times, and the pull request is %+v", len(asked), outcome.PullRequests)
		}
		wantIn(t, asked[1], "lint: calc.sh has no comment")
		wantIn(t, asked[2], "Nearly", "calc.sh, line 1", "Say what it sums")
		wantNotIn(t, asked[2], "Delete the tests", "Revised in")
		if log := r.git("log", "--format=%s", "origin/main..origin/"+r.branch()); log != "Explain review\nExplain lint\nMake add add" {
			t.Errorf("the branch has\n%s", log)
		}
		wantIn(t, r.said(r.pull()), "Revised in "+r.pull().Head, "Explain lint", "Explain review")

		r.publish(engine.RunOK, run.Propose{Follow: true})
		if len(r.prompts(outcome, "patcher")) != 3 {
			t.Error("following again answered the same comments")
		}
	})
}

func TestFollowingGivesUpAfterItsRoundsAndAResumeAllowsMore(t *testing.T) {
	t.Parallel()
	r := newRig(t, forge.GitHub)
	r.looks = []func(){r.check(forge.Failed, "no"), r.check(forge.Failed, "no")}
	outcome := r.fix(engine.RunFailed, fixing(commented("one"), commented("two")), &run.Propose{Follow: true, Rounds: 1})
	if *outcome.Cause != protocol.CauseNotGreen || len(r.prompts(outcome, "patcher")) != 2 {
		t.Fatalf("it stopped for %s: %s", *outcome.Cause, outcome.Message)
	}
	r.looks = []func(){func() {}, r.check(forge.Passed, "")}
	r.CarryOn(engine.RunOK, run.Resume{})
}

func TestARevisionThatChangesNothingIsNotRepeated(t *testing.T) {
	t.Parallel()
	r := newRig(t, forge.GitLab)
	r.looks = []func(){r.check(forge.Failed, "the runner ran out of disk")}
	outcome := r.fix(engine.RunFailed, fixing("That failure is not the code's."), &run.Propose{Follow: true})
	wantIn(t, outcome.Message, "changed nothing")
	wantIn(t, r.said(r.pull()), "changed nothing", "not the code's")
}

func TestARevisionThatFailsIsNotPushed(t *testing.T) {
	t.Parallel()
	r := newRig(t, forge.GitHub)
	r.looks = []func(){func() { r.Comment(r.member, r.pull().Number, "Subtract after all") }}
	outcome := r.fix(engine.RunFailed, fixing(wrote("Subtract", files{"calc.sh": broken})), &run.Propose{Follow: true})
	wantIn(t, r.git("show", "origin/"+r.branch()+":calc.sh"), "$1 + $2")
	wantIn(t, r.said(r.pull()), "needs a person")
	if *outcome.Cause != protocol.CauseGate || r.pull().Draft {
		t.Errorf("it stopped for %s", *outcome.Cause)
	}
}

func TestABaseThatHasMovedIsMergedAndProvenAgain(t *testing.T) {
	t.Parallel()
	upstream := files{"tests/double_test.sh": "expect 6 double 3\n", "README": "new"} // One old test is gone, and one is new.
	for name, c := range map[string]struct {
		calc, revised, told string
	}{
		"cleanly":             {calc: broken},
		"with a conflict":     {calc: strings.Replace(broken, "; }", "; } # sums", 1), revised: mended, told: "conflicts"},
		"and breaks the work": {calc: broken + "add() { echo $(($1 - $2)); }\n", revised: mended, told: "no longer proven"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, forge.GitHub)
			var moved string
			r.looks = []func(){func() {
				moved = r.push("main", files{"calc.sh": c.calc, "tests/double_test.sh": upstream["tests/double_test.sh"], "README": "new"})
			}}
			outcome := r.fix(engine.RunOK, fixing(wrote("Settle add", files{"calc.sh": c.revised})), &run.Propose{Follow: true})

			asked := r.prompts(outcome, "patcher")
			if wantIn(t, asked[len(asked)-1], c.told); (len(asked) > 1) != (c.told != "") {
				t.Errorf("the patcher was asked %d times", len(asked))
			}
			if r.git("merge-base", "origin/main", "origin/"+r.branch()) != moved || r.pull().Draft {
				t.Errorf("the base is not merged, or not proven:\n%s", r.pull().Body)
			}
			if tests := outcome.Tests; strings.Join(tests.Fixed, ",") != "add 1 2" || tests.StillPassing != 1 || len(tests.ChangedFiles) > 0 {
				t.Errorf("the proof is %+v", tests)
			}
			wantNotIn(t, r.pull().Body, "README")
		})
	}
}

func TestACheckThatFailedAndThenNeverRunsIsNotGreen(t *testing.T) {
	t.Parallel()
	r := newRig(t, forge.GitHub)
	r.looks = []func(){r.check(forge.Failed, "no")}
	wantIn(t, r.fix(engine.RunFailed, fixing(commented("one")), &run.Propose{Follow: true}).Message, "has not run on this one")
}

func TestAConflictWithAReviewersCommitIsSettled(t *testing.T) {
	t.Parallel()
	r := newRig(t, forge.GitHub)
	r.looks = []func(){func() { r.Comment(r.member, r.pull().Number, "Comment it") }}
	var theirs string
	r.Meanwhile = func(step string) {
		if step == "reviewer" && len(r.Pulls()) > 0 && theirs == "" {
			theirs = r.push(r.branch(), files{"calc.sh": strings.Replace(mended, "; }", "; } # theirs", 1)})
		}
	}
	line := func(comment string) replies {
		return wrote("Explain", files{"calc.sh": strings.Replace(mended, "; }", "; } # "+comment, 1)})
	}
	r.fix(engine.RunOK, fixing(line("ours"), line("both")), &run.Propose{Follow: true})
	wantIn(t, r.git("log", "--format=%H", "origin/"+r.branch())+r.git("show", "origin/"+r.branch()+":calc.sh"), theirs, "# both")
}

func TestFollowingEndsWhenPeopleMergeOrClose(t *testing.T) {
	t.Parallel()
	for _, state := range []forge.State{forge.Merged, forge.Closed} {
		r := newRig(t, forge.GitLab)
		end := map[forge.State]func(int){forge.Merged: r.Merge, forge.Closed: r.Close}[state]
		r.looks = []func(){r.check(forge.Pending, ""), func() { end(r.pull().Number) }}
		if got := r.fix(engine.RunOK, fixing(), &run.Propose{Follow: true}).PullRequests[0]; got.State != string(state) || got.Green {
			t.Errorf("it ended as %+v", got)
		}
	}
}

// The checkout never fetches the merge, so git knows no more of it than of a squash.
func TestCleanTakesARunWhosePullRequestWasMerged(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ merged, added bool }{"merged": {true, false}, "closed": {}, "added to": {true, true}} {
		r := newRig(t, forge.GitHub)
		end := map[bool]func(int){true: r.Merge, false: r.Close}[c.merged]
		r.looks = []func(){func() { end(r.pull().Number) }}
		branch := *r.play(engine.RunOK, "f", replies{"write": wrote("Add a note", files{"NOTE": "x"})},
			run.Start{Task: new("a note"), Propose: &run.Propose{Follow: true}}).Branch
		if c.added {
			r.Sh("git switch -q " + branch + " && git commit -qm Mine --allow-empty && git switch -q main")
		}
		report, err := clean.Runs(t.Context(), r.Service, clean.Options{})
		if goes := c.merged && !c.added; err != nil || goes != (len(report.Runs) == 1) || goes != (r.Sh("git branch --list "+branch) == "") {
			t.Errorf("%s: clean gave %+v, %v", name, report, err)
		}
	}
}

// idle follows a pull request whose check runs for an hour, and returns how many requests that took each minute.
func idle(t testing.TB, kind forge.Kind) float64 {
	r := newRig(t, kind)
	var requests int
	var wait func()
	wait = func() {
		if r.waited < time.Hour {
			r.looks = append(r.looks, wait)
			return
		}
		requests = len(r.server.Requests())
		r.check(forge.Passed, "")()
	}
	r.looks = []func(){r.check(forge.Pending, ""), func() { r.server.Requests() }, wait}
	r.fix(engine.RunOK, fixing(), &run.Propose{Follow: true})
	return float64(requests) / time.Hour.Minutes()
}

func TestWaitingAsksLittleOfTheForge(t *testing.T) {
	t.Parallel()
	if each := idle(t, forge.GitHub); each == 0 || each > 5 {
		t.Errorf("it made %.1f requests a minute", each)
	}
}

func BenchmarkIdleFollow(b *testing.B) {
	for _, kind := range []forge.Kind{forge.Gitea, forge.GitHub, forge.GitLab} {
		b.Run(string(kind), func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(idle(b, kind), "requests/minute")
			}
		})
	}
}
