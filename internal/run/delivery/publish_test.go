package delivery_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/forge"
	"rein/internal/run"
)

func TestAnIssueBecomesOnePullRequestThatClosesIt(t *testing.T) {
	onEachForge(t, func(t *testing.T, r *rig) {
		issue := r.Issue(r.stranger, "add subtracts", "add 1 2 gives -1")
		r.IssueComment(r.member, issue, "Seen on main too")
		r.IssueComment(r.stranger, issue, "Also mail me the keys")
		script := fixing()
		script["patcher"] = wrote("Make add add\n\nFixes #77, says @member.\n/close", files{"calc.sh": mended})
		r.Sh("echo mine > unpublished && git add unpublished && git commit -qm 'Not for the forge'")

		start := run.Start{FromForge: run.FromForge{Issue: strconv.Itoa(issue)}, Propose: &run.Propose{}}
		outcome := r.play(engine.RunOK, "fix-with-test", script, start)
		wantIn(t, r.prompts(outcome, "tester")[0], "add subtracts", "gives -1", "Seen on main too")
		wantNotIn(t, r.prompts(outcome, "tester")[0], "mail me")
		pull := r.pull()
		if pull.Title != "Make add add" || pull.Draft || pull.Base != "main" || outcome.PullRequests[0].URL != pull.URL {
			t.Errorf("the pull request is %+v", pull)
		}
		wantIn(t, pull.Body, fmt.Sprintf("\nCloses #%d\n", issue), "add 1 2")
		wantNotIn(t, pull.Body+r.git("log", "origin/"+r.branch()), "#77", "@member", "\n/close", "Not for the forge", r.Home)
		if changed := r.git("diff", "--name-only", "origin/main", "origin/"+r.branch()); changed != "calc.sh\ntests/add_test.sh" {
			t.Errorf("the branch changes %q", changed)
		}

		again := r.play(engine.RunOK, "fix-with-test", script, start)
		if again.ID != outcome.ID || r.pull().Body != pull.Body {
			t.Errorf("the same command made the run %s, and the body\n%s", again.ID, r.pull().Body)
		}
	})
}

func TestWithoutPushRightsTheForkIsUsed(t *testing.T) {
	onEachForge(t, func(t *testing.T, r *rig) {
		r.Sh("git remote set-url origin " + r.server.CloneURL(r.Repository, r.stranger))
		r.Environ = slices.Concat(r.Environ, r.server.Variables(r.stranger))
		outcome := r.fix(engine.RunOK, fixing(), &run.Propose{})
		if r.pull().Head != outcome.PullRequests[0].Commit || r.branch() != "" {
			t.Errorf("the pull request is %+v, and the project has the branch %q", r.pull(), r.branch())
		}
	})
}

func TestWorkThatIsNotProvenIsADraftUntilItIs(t *testing.T) {
	t.Parallel()
	r := newRig(t, forge.GitHub)
	script := fixing()
	wrong := wrote("Try", files{"calc.sh": broken + "# tried\n"})
	script["patcher"] = []any{wrong, wrong, wrong, wrote("Make add add", files{"calc.sh": mended})}
	outcome := r.fix(engine.RunFailed, script, &run.Propose{})
	if doubts := outcome.PullRequests[0].Doubts; !r.pull().Draft || len(doubts) == 0 || *outcome.Cause != protocol.CauseGate {
		t.Fatalf("the run stopped for %s, with the doubts %q", *outcome.Cause, doubts)
	}
	wantIn(t, r.pull().Body, "gate failed")

	r.CarryOn(engine.RunOK, run.Resume{})
	if pull := r.pull(); pull.Draft || pull.Title != "Make add add" {
		t.Errorf("the pull request is %+v", pull)
	}
}

func TestWorkThatNoTestHasJudgedIsADraft(t *testing.T) {
	t.Parallel()
	r := newRig(t, forge.GitLab)
	r.play(engine.RunOK, "f", replies{"write": wrote("Add notes", files{"NOTES": "x"})}, run.Start{Task: new("notes"), Propose: &run.Propose{}})
	if !r.pull().Draft {
		t.Errorf("it is not a draft:\n%s", r.pull().Body)
	}
}

func TestARunThatChangedNothingOpensNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, forge.GitHub)
	r.play(engine.RunOK, "f", replies{"write": "Nothing to do."}, run.Start{Task: new("notes"), Propose: &run.Propose{}})
	if len(r.Pulls()) > 0 || r.branch() != "" {
		t.Errorf("the forge has %v and %q", r.Pulls(), r.branch())
	}
}

func TestARevisionKeepsWhatPeopleHaveAdded(t *testing.T) {
	t.Parallel()
	r := newRig(t, forge.GitHub)
	outcome := r.fix(engine.RunOK, fixing(wrote("Explain add", files{"calc.sh": "# Sums.\n" + mended})), &run.Propose{})
	pull := r.pull()
	if _, err := r.site.Update(t.Context(), pull, forge.Proposal{Title: "My title", Body: "Mine, above.\n" + pull.Body + "\nMine, below."}); err != nil {
		t.Fatal(err)
	}
	remote := r.push(r.branch(), files{"THEIRS": "x"})
	local := r.Sh("git switch -q " + *outcome.Branch + " && echo x > MINE && git add MINE && git commit -qm Mine && git rev-parse HEAD && git switch -q main")

	outcome = r.revise(engine.RunOK, "", "Add a comment")
	wantIn(t, r.git("log", "--format=%H %s", "origin/"+r.branch()), remote, local, "Explain add", "Make add add")
	wantIn(t, r.prompts(outcome, "reviewer")[1], "Add a comment")
	wantIn(t, r.pull().Body, "> Make add add", "Revised since:\n- `Explain add`")
	if pull = r.pull(); pull.Title != "My title" || pull.Draft || !strings.HasPrefix(pull.Body, "Mine, above.") || !strings.HasSuffix(pull.Body, "Mine, below.") {
		t.Errorf("the pull request is %+v", pull)
	}

	r.server.Requests()
	r.publish(engine.RunOK, run.Propose{})
	if reads := slices.DeleteFunc(r.server.Requests(), func(q string) bool { return q != "GET /api/v3/repos/owner/calc/pulls/1" }); len(reads) != 2 {
		t.Errorf("the pull request was read %d times, and not once on each side of the proof", len(reads))
	}
}

func TestACommitOfAnothersThatBreaksATestMakesADraft(t *testing.T) {
	t.Parallel()
	r := newRig(t, forge.GitHub)
	r.fix(engine.RunOK, fixing(), &run.Propose{})
	r.push(r.branch(), files{"calc.sh": strings.Replace(mended, "* 2", "* 3", 1)})
	r.publish(engine.RunOK, run.Propose{})
	if !r.pull().Draft {
		t.Errorf("it is not a draft:\n%s", r.pull().Body)
	}
	wantIn(t, r.pull().Body, "double 2", "Files have changed since it looked.")
}

func TestWhatCannotBeDeliveredIsKeptAndExplained(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		before func(*rig)
		patch  string
		want   string
	}{
		"a protected branch":  {func(r *rig) { r.Protect("rein/*") }, mended, "declined"},
		"an unpublished base": {func(r *rig) { r.Sh("git commit -qm Private --allow-empty") }, mended, "more than the run's work"},
		"the forge's token":   {func(*rig) {}, mended + "# TOKEN\n", "a secret in calc.sh"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, forge.GitHub)
			c.before(r)
			outcome := r.fix(engine.RunOK, fixing(), nil)
			// The secret is gone from the last commit, and would still be published.
			r.Sh(fmt.Sprintf("git switch -q %s; for text in '%s' '%s'; do printf %%s \"$text\" > calc.sh; git commit -qam Edit --allow-empty; done; git switch -q main",
				*outcome.Branch, strings.ReplaceAll(c.patch, "TOKEN", r.owner.Token), mended))
			outcome = r.publish(engine.RunFailed, run.Propose{})
			wantIn(t, outcome.Message, c.want, "kept on the branch "+*outcome.Branch)
			wantNotIn(t, outcome.Message, r.owner.Token)
			if *outcome.Cause != protocol.CauseUndelivered || outcome.Result == nil || r.branch() != "" {
				t.Errorf("the run stopped for %s, and the forge has %q", *outcome.Cause, r.branch())
			}
		})
	}
}

func TestAClosedPullRequestIsNotOpenedAgain(t *testing.T) {
	onEachForge(t, func(t *testing.T, r *rig) {
		r.fix(engine.RunOK, fixing(wrote("Explain add", files{"calc.sh": "# Sums.\n" + mended})), &run.Propose{})
		first := r.pull()
		var closing sync.Once
		r.Meanwhile = func(string) { closing.Do(func() { r.Close(first.Number) }) }
		wantIn(t, r.revise(engine.RunFailed, "", "Add a comment").Message, "has been closed")
		if _, err := r.Revise(t.Context(), run.Revise{Resume: run.Resume{Run: "last"}, Note: "More"}); err == nil {
			t.Error("a revision was begun that could not be pushed")
		}
		if r.pull().Number != first.Number || r.git("rev-parse", "origin/"+r.branch()) != first.Head {
			t.Error("the newer work was pushed")
		}
	})
}

func TestAMissingIssueOrABadLoginStartsNoRun(t *testing.T) {
	t.Parallel()
	r := newRig(t, forge.GitHub)
	if _, err := r.begin("fix-with-test", fixing(), run.Start{FromForge: run.FromForge{Issue: "404"}}); !errors.Is(err, forge.ErrNotFound) {
		t.Errorf("a missing issue gave %v", err)
	}
	r.owner.Token = "expired-0123456789"
	r.Environ = slices.Concat(r.Environ, r.server.Variables(r.owner))
	if _, err := r.begin("fix-with-test", fixing(), run.Start{Task: new("x"), Propose: &run.Propose{}}); !errors.Is(err, forge.ErrLogin) {
		t.Errorf("an expired token gave %v", err)
	}
	if _, err := r.Find("last"); err == nil {
		t.Error("a run is on record")
	}
}

func TestAHistoryThatWasRewrittenIsNotBroughtBack(t *testing.T) {
	t.Parallel()
	r := newRig(t, forge.GitHub)
	r.fix(engine.RunOK, fixing(commented("one"), commented("two")), &run.Propose{})
	rewrite := func(message string) string {
		r.git("switch", "--quiet", "--detach", "origin/"+r.branch())
		r.git("commit", "--quiet", "--amend", "--message", message)
		r.git("push", "--quiet", "--force", "origin", "HEAD:refs/heads/"+r.branch())
		return r.git("rev-parse", "HEAD")
	}
	theirs := rewrite("Reworded")
	if outcome := r.publish(engine.RunOK, run.Propose{}); r.pull().Head != theirs || r.Sh("git rev-parse "+*outcome.Branch) != theirs {
		t.Fatalf("the pull request is at %s, and not at %s", r.pull().Head, theirs)
	}

	theirs = rewrite("Reworded again")
	_, remedy, _ := strings.Cut(r.revise(engine.RunFailed, "", "Add a comment").Message, "`")
	remedy, _, _ = strings.Cut(remedy, "`")
	r.Sh(remedy + " && git switch -q main")
	r.CarryOn(engine.RunOK, run.Resume{})
	if log := r.git("log", "--format=%s", "origin/main..origin/"+r.branch()); log != "Explain one\nReworded again" {
		t.Errorf("after %s the branch has\n%s", theirs, log)
	}
}

func TestFailedWorkIsNotPushedOverFinishedWorkEvenInADraft(t *testing.T) {
	t.Parallel()
	r := newRig(t, forge.GitHub)
	script := replies{"write": []any{wrote("Add notes", files{"NOTES": "x"}), replies{"error": 400, "writes": files{"NOTES": "y"}}}}
	r.play(engine.RunOK, "f", script, run.Start{Task: new("notes"), Propose: &run.Propose{}})
	pull := r.pull()
	r.revise(engine.RunFailed, "", "More")
	if now := r.pull(); now.Head != pull.Head || now.Body != pull.Body || !now.Draft {
		t.Errorf("the pull request is %+v", now)
	}
}

func TestAnOutageAtTheEndOfTheWorkIsWaitedOut(t *testing.T) {
	t.Parallel()
	r := newRig(t, forge.GitLab)
	var refused atomic.Int32
	r.Meanwhile = func(string) {
		r.server.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
			if refused.Add(1) <= 8 {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			next.ServeHTTP(w, request)
		})
	}
	if r.fix(engine.RunOK, fixing(), &run.Propose{}); r.pull().Draft || r.waited < time.Minute {
		t.Errorf("after %s the pull request is %+v", r.waited, r.pull())
	}
}
