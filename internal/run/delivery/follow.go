package delivery

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"rein/internal/engine/protocol"
	"rein/internal/forge"
	"rein/internal/text/plain"
)

// These times are sums of the pauses between looks, so a laptop's sleep uses none of them.
const (
	firstPause   = 5 * time.Second // It doubles while nothing happens.
	longestPause = time.Minute
	// firstCheckWithin is how long checks have to appear, and knownCheckWithin one that an earlier commit had.
	firstCheckWithin = time.Minute
	knownCheckWithin = 10 * time.Minute
	// othersWithin is how long a failed check waits for the rest, so that one revision can answer them all.
	othersWithin = time.Minute
	longestWait  = 24 * time.Hour
)

// looksPerBase is how many looks pass between two at the base, while there is nothing else to do.
const looksPerBase = 3

// watch is the following of one pull request.
type watch struct {
	protocol.Branch
	*progress
	pull     forge.PullRequest
	comments []forge.Comment
	checks   []forge.Check

	looks    int
	said     string        // what it was last said to wait for
	soundAt  time.Duration // when no check had failed
	done     bool
	wasGreen bool // at the last look. One check may pass before the others have appeared.
}

// follow returns when every pull request is green or has ended, or when one needs more work.
func (t *trip) follow(ctx context.Context) error {
	var watches []*watch
	for _, b := range t.Branches {
		if p := t.progress[b.Job]; p.isOpen() && b.Why == nil {
			watches = append(watches, &watch{Branch: b, progress: p})
		}
	}
	// The wait may be long, and a person may want to switch to a branch meanwhile.
	if err := t.Folders.Release(ctx); err != nil {
		return err
	}
	var lost []error // One pull request that is given up does not end the following of the others.
	for pause, waited := firstPause, time.Duration(0); len(watches) > 0; {
		if err := t.Sleep(ctx, pause); err != nil {
			return err
		}
		waited, pause = waited+pause, min(2*pause, longestPause)
		for _, w := range watches {
			err := t.look(ctx, w, waited)
			switch {
			case errors.Is(err, forge.ErrUnavailable) && waited < longestWait:
				t.Say(err.Error())
			case errors.Is(err, errSentBack):
			case err != nil:
				w.done, lost = true, append(lost, err)
			case w.wasGreen:
				pause = firstPause
			}
		}
		if t.Outcome.Again || len(t.Outcome.Revisions) > 0 {
			return nil // Any that was given up is looked at again afterwards.
		}
		watches = slices.DeleteFunc(watches, (*watch).end)
	}
	return errors.Join(lost...)
}

// end reports whether the following is over, and if so gives the next one its merges afresh.
func (w *watch) end() bool {
	if w.done {
		w.Merges = 0
	}
	return w.done
}

// look reads how a pull request stands, and acts on it.
func (t *trip) look(ctx context.Context, w *watch, waited time.Duration) error {
	if err := t.refresh(ctx, w); err != nil {
		return err
	}
	if w.done = !w.isOpen(); w.done {
		return nil
	}
	if w.pull.Head != w.Commit {
		return t.catchUp(ctx, w, waited)
	}
	failed, awaited := w.sortChecks(waited)
	unread := t.unread(w)
	needsWork := len(unread) > 0 || len(failed) > 0 && (len(awaited) == 0 || waited-w.soundAt > othersWithin)
	green := len(failed)+len(awaited)+len(unread) == 0
	settled := green && w.wasGreen
	w.wasGreen = green
	w.looks++
	if settled || needsWork || w.looks%looksPerBase == 1 {
		// Work that is sent back anyway starts from the merge, and is pushed with it.
		if merged, err := t.mergeBase(ctx, w); err != nil || merged && !needsWork {
			return err
		}
	}
	switch {
	case needsWork:
		return t.sendBack(ctx, w, failed, unread)
	case settled:
		return t.conclude(w)
	case waited >= longestWait:
		return fmt.Errorf("%s has waited a day for %s, and %w", w.URL, plain.Some(awaited, 5), errNotGreen)
	case !green && plain.Some(awaited, 5) != w.said:
		w.said = plain.Some(awaited, 5)
		t.Say(w.URL + " waits for " + w.said)
	}
	return nil
}

// conclude ends the following of a pull request with nothing to answer. Silence is not a pass.
func (t *trip) conclude(w *watch) error {
	w.done = true
	for _, name := range w.absent() {
		if w.Expected[name] {
			return fmt.Errorf("the check %s failed on an earlier commit of %s and has not run on this one, so %w", name, w.URL, errNotGreen)
		}
		t.remark("the check %s has not run on the last commit of %s", name, w.URL)
	}
	if w.Green = len(w.checks) > 0; !w.Green {
		t.remark("no check has reported on %s", w.URL)
	}
	return nil
}

// refresh reads the comments only when the pull request has changed, and once more before it is called green.
func (t *trip) refresh(ctx context.Context, w *watch) error {
	pull, err := t.site.PullRequest(ctx, w.Number)
	if err != nil {
		return err
	}
	w.see(pull)
	if !w.isOpen() {
		return nil
	}
	if w.checks, err = t.site.Checks(ctx, pull); err != nil {
		return err
	}
	failing := slices.ContainsFunc(w.checks, func(c forge.Check) bool { return c.Verdict == forge.Failed })
	if w.wasGreen || failing || !pull.Updated.Equal(w.pull.Updated) {
		if w.comments, err = t.site.Comments(ctx, pull); err != nil {
			return err
		}
	}
	w.pull = pull
	return nil
}

// catchUp deals with a head that is not what rein pushed: either the forge is slow, or somebody else has pushed.
func (t *trip) catchUp(ctx context.Context, w *watch, waited time.Duration) error {
	target, err := t.pushTarget(ctx)
	if err != nil {
		return err
	}
	tip, err := t.site.Tip(ctx, target, w.progress.Branch)
	if err == nil && tip == w.Commit && waited >= longestWait {
		return fmt.Errorf("%s does not show the commit that was pushed, and %w", w.URL, errNotGreen)
	}
	t.Outcome.Again = t.Outcome.Again || err == nil && tip != w.Commit
	return err
}

// sortChecks returns those that have failed, and the names of those that are yet to end or to appear.
func (w *watch) sortChecks(waited time.Duration) (failed []forge.Check, awaited []string) {
	if w.Expected == nil {
		w.Expected = map[string]bool{}
	}
	for _, check := range w.checks {
		w.Expected[check.Name] = check.Verdict == forge.Failed
		switch check.Verdict {
		case forge.Failed:
			failed = append(failed, check)
		case forge.Pending:
			awaited = append(awaited, check.Name)
		}
	}
	if len(failed) == 0 {
		w.soundAt = waited
	}
	if waited < knownCheckWithin {
		awaited = append(awaited, w.absent()...)
	}
	if len(w.Expected) == 0 && waited < firstCheckWithin {
		awaited = append(awaited, "its first check")
	}
	return failed, awaited
}

// absent lists the checks that an earlier commit had, and this one has not.
func (w *watch) absent() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(w.Expected)), func(name string) bool {
		return slices.ContainsFunc(w.checks, func(c forge.Check) bool { return c.Name == name })
	})
}

// unread lists the comments that may start work. rein posts with the user's login, so its own are told by their mark.
func (t *trip) unread(w *watch) (comments []forge.Comment) {
	for _, c := range w.comments {
		switch body := strings.TrimSpace(c.Body); {
		case c.Settled || body == "" || strings.HasPrefix(body, markBegins) || slices.Contains(w.Read, c.ID):
		case c.Author.Writer:
			comments = append(comments, c)
		default:
			t.remark("what %s said on %s is left to you, since they are not known to have write access", c.Author.Name, w.URL)
		}
	}
	return comments
}
