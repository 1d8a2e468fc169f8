package delivery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"rein/internal/engine"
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
	engine.Branch
	*progress
	pull     forge.PullRequest
	comments []forge.Comment
	checks   []forge.Check

	looks    int
	soundAt  time.Duration // when no check had failed
	wasGreen bool          // at the last look. One check may pass before the others have appeared.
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
	for pause, waited := firstPause, time.Duration(0); len(watches) > 0; pause = min(2*pause, longestPause) {
		if err := t.Sleep(ctx, pause); err != nil {
			return err
		}
		waited += pause
		watches = slices.DeleteFunc(watches, func(w *watch) bool {
			wasGreen := w.wasGreen
			done, err := t.look(ctx, w, waited)
			if errors.Is(err, forge.ErrUnavailable) && waited < longestWait {
				t.Say(err.Error())
				return false
			}
			if lost = append(lost, err); w.wasGreen && !wasGreen {
				pause = firstPause / 2
			}
			return done || err != nil
		})
		if t.Outcome.Again || len(t.Outcome.Revisions) > 0 {
			return nil // Any that was given up is looked at again afterwards.
		}
	}
	return errors.Join(lost...)
}

// look reads how a pull request stands, and acts on it.
func (t *trip) look(ctx context.Context, w *watch, waited time.Duration) (done bool, err error) {
	if err := t.refresh(ctx, w); err != nil || !w.isOpen() {
		return err == nil, err
	}
	if w.pull.Head != w.Commit {
		return false, t.catchUp(ctx, w, waited)
	}
	failed, awaited := w.sortChecks(waited)
	if len(failed) == 0 {
		w.soundAt = waited
	}
	unread := w.unread()
	needsWork := len(unread) > 0 || len(failed) > 0 && (len(awaited) == 0 || waited-w.soundAt > othersWithin)
	green := len(failed)+len(awaited)+len(unread) == 0
	if w.looks++; green && w.wasGreen || needsWork || w.looks%looksPerBase == 1 {
		if moved, err := t.mergeBase(ctx, w, needsWork); moved || err != nil {
			return false, err
		}
	}
	switch {
	case needsWork:
		return false, t.sendBack(ctx, w, failed, unread)
	case green && w.wasGreen:
		w.Green = true
		if len(w.checks) == 0 {
			t.remark("no check has reported on %s", w.URL)
		}
		return true, nil
	case waited >= longestWait:
		return false, fmt.Errorf("%s has waited a day for %s, and %w", w.URL, plain.Some(awaited, 5), errNotGreen)
	case !green:
		t.Say(w.URL + " waits for " + plain.Some(awaited, 5))
	}
	w.wasGreen = green
	return false, nil
}

// refresh reads the comments only when the pull request has changed, and once more before it is called green.
func (t *trip) refresh(ctx context.Context, w *watch) error {
	pull, err := t.site.PullRequest(ctx, w.Number)
	if err != nil {
		return err
	}
	if w.see(pull); !w.isOpen() {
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
	absent := slices.Clone(w.Expected)
	for _, check := range w.checks {
		absent = slices.DeleteFunc(absent, func(name string) bool { return name == check.Name })
		if !slices.Contains(w.Expected, check.Name) {
			w.Expected = append(w.Expected, check.Name)
		}
		if check.Verdict == forge.Failed {
			failed = append(failed, check)
		} else if check.Verdict == forge.Pending {
			awaited = append(awaited, check.Name)
		}
	}
	if waited < knownCheckWithin {
		awaited = append(awaited, absent...)
	}
	if len(w.Expected) == 0 && waited < firstCheckWithin {
		awaited = append(awaited, "its first check")
	}
	return failed, awaited
}

// unread lists the comments that may start work. rein posts with the user's login, so its own are told by their mark.
func (w *watch) unread() []forge.Comment {
	return slices.DeleteFunc(slices.Clone(w.comments), func(c forge.Comment) bool {
		body := strings.TrimSpace(c.Body)
		return !c.Author.Writer || c.Settled || body == "" || strings.HasPrefix(body, markBegins) || slices.Contains(w.Read, c.ID)
	})
}
