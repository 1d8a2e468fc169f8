package forgetest

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"rein/internal/forge"
	"rein/internal/testkit"
)

func (r *rig) largeFiles(t *testing.T) {
	testkit.Program(t, "git-lfs")
	Git(t, r.dir, "lfs", "install", "--local", "--skip-repo")
	head := r.commit(t, "main", "Large", map[string]string{
		"art/.gitattributes": "*.bin filter=lfs -text\n",
		"art/a.bin":          "large\n",
	})
	if stored := Git(t, r.dir, "show", head+":art/a.bin"); !strings.HasPrefix(stored, "version ") {
		t.Fatalf("the file is no pointer: %q", stored)
	}
	check(t, r.find(t, Environ(t, r.Variables(r.me)...)).Push(t.Context(), r.home, head, "rein/large"))
	response, err := http.Get(r.URL + "/" + r.repo.Name() + "/media/commit/" + head + "/art/a.bin")
	check(t, err)
	defer response.Body.Close()
	equal(t, string(must(io.ReadAll(response.Body))(t)), "large\n")
}

// inertText ends with a text that is not inert, which shows that Gitea would have acted, and has caught up.
func (r *rig) inertText(t *testing.T) {
	ctx, spared, told := t.Context(), r.User("spared"), r.User("told")
	kept, closed := r.repo.Issue(r.owner, "Kept", ""), r.repo.Issue(r.owner, "Closed", "")
	page := fmt.Sprintf("%s/%s/issues/%d", r.URL, r.repo.Name(), kept)
	text := strings.NewReplacer("N", fmt.Sprint(kept), "PAGE", page, "REPO", r.repo.Name(), "'", "`").Replace(
		"Fixes #N for @spared\n\ncloses REPO#N, resolves PAGE and [it](PAGE) (@spared)\n\n'x\n' @spared fixes #N 'y'\n\n" +
			"'fixes #N'\n\n- '''\n @spared closes #N\n\n![x](http://127.0.0.1:1/x.png)\n'''\n<img src=x> <!-- hidden -->\n\n![y](y.png)")
	head := r.commit(t, "main", forge.InertPlain(text), map[string]string{"c.txt": "c\n"})
	head = r.commit(t, head, fmt.Sprintf("Fixes #%d", closed), nil)
	check(t, r.site.Push(ctx, r.home, head, "rein/inert"))
	pull := must(r.site.Open(ctx, r.home, "rein/inert", "main",
		forge.Proposal{Title: forge.InertPlain(fmt.Sprintf("Fixes #%d @spared", kept)), Body: forge.Inert(text)}))(t)
	check(t, r.site.Reply(ctx, pull, nil, forge.Inert(text)))
	check(t, r.site.Reply(ctx, pull, nil, "@told"))
	r.repo.Merge(pull.Number)
	news := func(user User) int64 {
		return r.GiteaAPI(user, http.MethodGet, "/notifications/new", nil).Get("new").Int()
	}
	Eventually(t, "the plain text's effects", func() bool { return news(told) > 0 && !r.repo.IssueIsOpen(closed) })
	timeline := r.GiteaAPI(r.owner, http.MethodGet, fmt.Sprintf("/repos/%s/issues/%d/timeline", r.repo.Name(), kept), nil)
	equal(t, []any{news(spared), r.repo.IssueIsOpen(kept), len(timeline.Array())}, []any{int64(0), true, 0})
	html := r.GiteaAPI(r.owner, http.MethodPost, "/markdown", object{"Text": pull.Body, "Mode": "comment"}).Raw
	if strings.Contains(html, "<img") || !strings.Contains(html, "hidden") {
		t.Errorf("it is shown as %s", html)
	}
}

// teams has a member who can be assigned, and cannot write.
func (r *rig) teams(t *testing.T) {
	r.GiteaAPI(r.owner, http.MethodPost, "/orgs", object{"username": "acme"})
	dir := testkit.Folder(t, nil)
	repo := r.Publish(r.owner, "acme/shared", dir)
	number := repo.Issue(r.owner, "Who writes?", "")
	for level, user := range map[string]User{"write": r.me, "read": r.reader} {
		team := r.GiteaAPI(r.owner, http.MethodPost, "/orgs/acme/teams", object{
			"name": level, "includes_all_repositories": true,
			"units_map": object{"repo.code": level, "repo.pulls": level, "repo.issues": level},
		})
		r.GiteaAPI(r.owner, http.MethodPut, fmt.Sprintf("/teams/%s/members/%s", team.Get("id"), user.Name), nil)
		repo.IssueComment(user, number, "Me.")
	}
	repo.IssueComment(r.owner, number, "Me.")
	for _, as := range []User{r.owner, r.me} {
		equal(t, said(must(r.Site(dir, as).Issue(t.Context(), number))(t).Comments),
			[]string{"mei+ Me.", "olga+ Me.", "rob- Me."})
	}
}

func TestGiteaUnderAPath(t *testing.T) {
	t.Parallel()
	s, dir := GiteaUnder(t, "/tools/git"), testkit.Folder(t, nil)
	owner := s.User("olga")
	repo := s.Publish(owner, "app", dir)
	site := must(forge.Find(t.Context(), forge.Options{Dir: dir, Environ: Environ(t, "GITEA_TOKEN="+owner.Token)}))(t)
	issue := must(site.Issue(t.Context(), repo.Issue(owner, "Here", "")))(t)
	equal(t, []any{site.Name, must(site.IssueNumber(issue.URL))(t)}, []any{"olga/app", issue.Number})
	check(t, site.Push(t.Context(), must(site.Repository(t.Context()))(t), Git(t, dir, "rev-parse", "HEAD"), "rein/here"))
}
