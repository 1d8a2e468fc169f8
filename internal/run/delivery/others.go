package delivery

import (
	"context"
	"errors"
	"fmt"

	"rein/internal/forge"
	"rein/internal/git/repo"
)

// takeOthersCommits brings in what people have done to the branch on the forge, which a push of rein's must keep.
func (t *trip) takeOthersCommits(ctx context.Context, b *branch) (err error) {
	b.pushed, err = t.site.Fetch(ctx, t.target, b.name)
	if errors.Is(err, forge.ErrNotFound) {
		return nil
	}
	if err != nil || b.pushed == b.head {
		return err
	}
	if p := t.progress[b.Job]; p != nil {
		if adopted, err := t.heedRewrite(ctx, b, p.Commit); adopted || err != nil {
			return err
		}
	}
	if has, err := b.has(ctx, b.pushed); has || err != nil {
		return err
	}
	m := merge{commit: b.pushed, what: "what others have pushed", message: "Merge the commits that were pushed to " + b.name}
	err = t.Folders.Absorb(ctx, b.Chain, m.commit, m.message)
	if conflict, clashes := errors.AsType[*repo.ConflictError](err); clashes {
		return t.settle(ctx, b, m, conflict.Paths)
	}
	if err != nil {
		return err
	}
	t.remark("%s has gained the commits that others pushed to it", b.name)
	return b.look(ctx)
}

// heedRewrite deals with a history that has lost the commit which rein last pushed, on the forge or here. To merge the
// two would bring back what somebody took out.
func (t *trip) heedRewrite(ctx context.Context, b *branch, last string) (adopted bool, err error) {
	there, thereErr := b.within(ctx, last, b.pushed)
	here, hereErr := b.has(ctx, last)
	hasTheirs, err := b.has(ctx, b.pushed)
	switch err = errors.Join(thereErr, hereErr, err); {
	case err != nil || there && here || !here && hasTheirs:
		return false, err
	case !here:
		return false, errors.New("the branch has been rewritten here, and rein forces no push; push it yourself, and resume")
	case b.head != last:
		then := "resume"
		if t.Roaming {
			then = "push it yourself"
		}
		return false, fmt.Errorf("somebody has rewritten the branch on the forge; put the newer work on theirs with "+
			"`git rebase --onto %s %s %s`, and %s", short(b.pushed), short(last), b.name, then)
	}
	if err := t.Folders.Release(ctx); err != nil {
		return false, err
	}
	if err := b.git.Run(ctx, "branch", "--force", b.name, b.pushed); err != nil {
		return false, fmt.Errorf("taking the branch as somebody has rewritten it on the forge: %w", err)
	}
	t.remark("%s has been rewritten on the forge, and is now the same here", b.name)
	if b.folder, err = t.Commit(ctx, b.Branch); err != nil {
		return false, err
	}
	return true, b.look(ctx)
}
