package change

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/engine"
	"rein/internal/engine/history"
	"rein/internal/git/repo"
	"rein/internal/step/detail"
	"rein/internal/sys/paths"
	"rein/internal/text/secret"
)

func (r *Reader) state() string { return filepath.Dir(filepath.Dir(r.trees.StoreFolder())) }

func (r *Reader) findCheckout() {
	if folder, err := repo.Open(r.about.Checkout, r.state()); err == nil && r.about.Checkout != "" && folder.InGit() {
		r.checkout = folder
		if inside, _ := paths.Inside(folder.Top(), folder.Dir); inside != "." && inside != "" {
			r.prefix = filepath.ToSlash(inside) + "/"
		}
	}
}

// trail follows a folder of rein's own, from the tree that it began with to its latest. When a base is merged in, that
// takes the place of the first, as soon as there is a tree that has it.
type trail struct {
	history.Span
	merged string // a base that To does not have yet
}

func (t *trail) see(trees ...string) {
	for _, tree := range trees {
		if tree != "" {
			t.From, t.To, t.merged = cmp.Or(t.merged, t.From, tree), tree, ""
		}
	}
}

// follow takes in a pass that worked in the folder.
func (t *trail) follow(p engine.Pass) {
	if t.From == "" { // Later on these may be older than To, since steps work side by side.
		t.see(p.Result.Frame.Origin, p.Result.Began)
	}
	t.see(p.Result.Before, p.Result.After)
}

// deliver takes in what a pass that published or followed did to the branch of a job, or of the run.
func (t *trail) deliver(p engine.Pass, job string) {
	if p.Result.Delivered != nil {
		t.merged = cmp.Or(p.Result.Delivered.Bases[job], t.merged)
	}
	if proof := detail.Of(p).Proofs[job]; proof != nil {
		t.see(proof.Tree)
	}
}

// ofBranch compares the run's branch with its base. That is not the run's work if a person has merged something in.
func (r *Reader) ofBranch(ctx context.Context) (span history.Span, isWhole bool, err error) {
	var t trail
	t.see(r.run.Frame().Origin)
	began := t.From
	for _, p := range r.run.Passes() {
		if p.Phase.Delivers() {
			t.deliver(p, "")
		} else if p.Workspace == "" {
			t.follow(p)
		}
		began = cmp.Or(began, t.From)
	}
	if began == "" {
		return span, false, nil
	}
	if r.about.Workdir == r.about.Checkout { // Only a run on a fleet has a branch and no worktree here.
		t.see(r.deliveredTree(ctx))
		t.From, err = r.withKeysOf(ctx, t.Span)
		return t.Span, true, err
	}
	// Until the run has committed its work, a person may be putting that right in the worktree.
	if _, finished := r.run.StoppedShort(); !finished {
		t.see(r.snapshot(ctx, r.about.Workdir))
	}
	return t.Span, t.From != began || !r.hasForeignMerge(ctx), nil
}

// snapshot takes a worktree as it is now. Without one, the record has to do.
func (r *Reader) snapshot(ctx context.Context, dir string) string {
	folder, err := repo.Open(dir, r.state())
	if err != nil || dir == "" || !folder.InGit() {
		return ""
	}
	tree, _ := folder.Snapshot(ctx, r.run.Flow().Watched()...)
	return tree
}

// hasForeignMerge reports whether the branch has gained a merge of something other than the run's own commits.
func (r *Reader) hasForeignMerge(ctx context.Context) bool {
	if r.checkout == nil {
		return false
	}
	tips, own := []string{"refs/heads/" + *r.about.Branch}, map[string]bool{}
	for _, p := range r.run.Passes() {
		if commit := detail.Of(p).Commit; commit != "" {
			if own[commit] = true; p.Workspace == "" {
				tips = append(tips[:1], commit) // It outlasts a branch that was deleted.
			}
		}
	}
	started, _ := r.run.Span()
	args := []string{"rev-list", "--ignore-missing", "--first-parent", "--merges", "--parents", fmt.Sprint("--max-age=", started.Unix())}
	var merges strings.Builder
	if r.checkout.Git().Stream(ctx, &merges, slices.Concat(args, tips, []string{"--"})...) != nil {
		return false
	}
	for line := range strings.Lines(merges.String()) {
		if commits := strings.Fields(line); !own[commits[0]] && !own[commits[len(commits)-1]] {
			return true
		}
	}
	return false
}

// deliveredTree is the work folder in the latest commit that a fleet has put on the branch. A worker takes no snapshot
// after a plain command, so the record may end before that. The commits of a delivery are no snapshots.
func (r *Reader) deliveredTree(ctx context.Context) string {
	if r.checkout == nil || r.run.Status() == engine.RunRunning || r.run.Delivery() != nil {
		return ""
	}
	commit, err := r.checkout.Git().Find(ctx, "refs/heads/"+*r.about.Branch)
	if err != nil || commit == "" {
		return ""
	}
	tree, _ := r.store().Find(ctx, commit+":"+strings.TrimSuffix(r.prefix, "/")) // A person's own commit is not there.
	return tree
}

// withKeysOf makes a span's first tree agree with its last on the files of keys, which a fleet is not sent.
func (r *Reader) withKeysOf(ctx context.Context, span history.Span) (string, error) {
	all, err := r.trees.Compare(ctx, span.From, span.To)
	if err != nil {
		return "", r.explain(ctx, span, err)
	}
	return r.trees.Patch(ctx, span.From, all.New.Where(secret.IsFile))
}
