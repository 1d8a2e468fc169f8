package delivery_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rein/internal/engine"
	"rein/internal/forge"
	"rein/internal/forge/forgetest"
	"rein/internal/run"
	"rein/internal/run/runtest"
	"rein/internal/testkit"
)

type (
	files   = map[string]string
	replies = map[string]any
)

const (
	broken = "add() { echo $(($1 - $2)); }\n\n\n\n\ndouble() { echo $(($1 * 2)); }\n"
	mended = "add() { echo $(($1 + $2)); }\n\n\n\n\ndouble() { echo $(($1 * 2)); }\n"
	runner = `. ./calc.sh
n=0 failed=0
expect() { want=$1; shift; n=$((n + 1)); if [ "$("$@")" = "$want" ]; then echo "ok $n - $*"; else echo "not ok $n - $*"; failed=1; fi; }
for file in tests/*_test.sh; do . "./$file"; done
echo "1..$n"
exit $failed
`
)

func wrote(said string, changes files) replies { return replies{"say": said, "writes": changes} }

// fixing is a script for fix-with-test, whose patcher gives the further replies when it is asked again.
func fixing(further ...any) replies {
	return replies{
		"tester":   wrote("Added a test.", files{"tests/add_test.sh": "expect 3 add 1 2\n"}),
		"patcher":  append([]any{wrote("Make add add", files{"calc.sh": mended})}, further...),
		"reviewer": "VERDICT: ok",
	}
}

// rig is a project on a forge. rein works as its owner, and a second member has a checkout of their own.
type rig struct {
	*runtest.Project
	forgetest.Repository
	t                       testing.TB
	server                  *forgetest.Server
	owner, member, stranger forgetest.User
	site                    *forge.Site
	theirs                  string

	// looks has what other people do before each of rein's next looks at the forge.
	looks  []func()
	waited time.Duration
}

func newRig(t testing.TB, kind forge.Kind) *rig {
	r := &rig{t: t, server: forgetest.Start(t, kind)}
	r.owner, r.member, r.stranger = r.server.User("owner"), r.server.User("member"), r.server.User("stranger")
	project := files{
		"calc.sh": broken, "tests/run.sh": runner, "tests/double_test.sh": "expect 4 double 2\n", "rein.yaml": "test: sh tests/run.sh\n",
	}
	r.Project = runtest.New(t, "steps: [{id: write, ask: 'Do it: {{ task }}', tools: [write]}]", project, r.server.Variables(r.owner)...).InGit()
	r.Repository = r.server.Publish(r.owner, "calc", r.StartDir)
	r.Allow(r.member, true)
	r.site, r.theirs = r.server.Site(r.StartDir, r.owner), r.server.Clone(r.Repository, r.member)
	r.ForgeSleep = r.sleep
	return r
}

func onEachForge(t *testing.T, test func(*testing.T, *rig)) {
	t.Parallel()
	for _, kind := range []forge.Kind{forge.Gitea, forge.GitHub, forge.GitLab} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			test(t, newRig(t, kind))
		})
	}
}

// sleep takes next to no time, but enough for a real forge to do what it does in the background.
func (r *rig) sleep(ctx context.Context, d time.Duration, why error) error {
	if r.waited += d; why == nil && len(r.looks) > 0 {
		next := r.looks[0]
		r.looks = r.looks[1:]
		next()
	}
	if r.server.Kind == forge.Gitea {
		return forge.Sleep(ctx, 100*time.Millisecond, why)
	}
	return ctx.Err()
}

func (r *rig) begin(flow string, script replies, start run.Start) (*run.Session, error) {
	text, _ := json.Marshal(script)
	start.Flow, start.Replies = flow, filepath.Join(testkit.Folder(r.t, files{"replies.yaml": string(text)}), "replies.yaml")
	return r.Start(r.t.Context(), start)
}

func (r *rig) play(want engine.RunStatus, flow string, script replies, start run.Start) *run.Outcome {
	r.t.Helper()
	session, err := r.begin(flow, script, start)
	return r.Drive(want, session, err)
}

func (r *rig) fix(want engine.RunStatus, script replies, propose *run.Propose) *run.Outcome {
	r.t.Helper()
	return r.play(want, "fix-with-test", script, run.Start{Task: new("add subtracts"), Worktree: true, Propose: propose})
}

func (r *rig) publish(want engine.RunStatus, propose run.Propose) *run.Outcome {
	r.t.Helper()
	session, err := r.Publish(r.t.Context(), "last", propose)
	return r.Drive(want, session, err)
}

func (r *rig) revise(want engine.RunStatus, job, note string) *run.Outcome {
	r.t.Helper()
	session, err := r.Revise(r.t.Context(), run.Revise{Resume: run.Resume{Run: "last"}, Job: job, Note: note})
	return r.Drive(want, session, err)
}

// pull is the only pull request.
func (r *rig) pull() forge.PullRequest {
	r.t.Helper()
	numbers := r.Pulls()
	if len(numbers) != 1 {
		r.t.Fatalf("the forge has the pull requests %v, and not one", numbers)
	}
	return r.pullNumbered(numbers[0])
}

func (r *rig) pullNumbered(number int) forge.PullRequest {
	r.t.Helper()
	pull, err := r.site.PullRequest(r.t.Context(), number)
	if err != nil {
		r.t.Fatal(err)
	}
	return pull
}

// git works in the member's checkout, which first learns all that the forge has.
func (r *rig) git(args ...string) string {
	r.t.Helper()
	forgetest.Git(r.t, r.theirs, "fetch", "--quiet")
	return strings.TrimSpace(forgetest.Git(r.t, r.theirs, args...))
}

// branch is the only one of rein's on the forge.
func (r *rig) branch() string {
	return r.git("for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes/origin/rein")
}

// push commits files to a branch as the member, and returns the commit.
func (r *rig) push(branch string, changes files) string {
	r.t.Helper()
	r.git("switch", "--quiet", "--detach", "origin/"+branch)
	testkit.Write(r.t, r.theirs, changes)
	r.git("add", "--all")
	r.git("commit", "--quiet", "--message", "A member's change")
	r.git("push", "--quiet", "origin", "HEAD:refs/heads/"+branch)
	return r.git("rev-parse", "HEAD")
}

// check reports on the commit that rein's branch has.
func (r *rig) check(verdict forge.Verdict, log string) func() {
	return func() { r.Status(r.git("rev-parse", "origin/"+r.branch()), "ci", verdict, log) }
}

// said joins all the comments on a pull request.
func (r *rig) said(pull forge.PullRequest) (all string) {
	r.t.Helper()
	comments, err := r.site.Comments(r.t.Context(), pull)
	if err != nil {
		r.t.Fatal(err)
	}
	for _, c := range comments {
		all += c.Body + "\n"
	}
	return all
}

// prompts lists those of the steps whose files' names end in step, oldest first.
func (r *rig) prompts(outcome *run.Outcome, step string) (texts []string) {
	names, _ := filepath.Glob(filepath.Join(outcome.Dir, "passes", "*"+step+".prompt.md"))
	for _, name := range names {
		text, _ := os.ReadFile(name)
		texts = append(texts, string(text))
	}
	return texts
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func wantNotIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in:\n%s", part, text)
		}
	}
}
