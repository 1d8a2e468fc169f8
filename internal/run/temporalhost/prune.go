package temporalhost

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"rein/internal/git"
	"rein/internal/git/remote"
	"rein/internal/git/repo"
	"rein/internal/host/temporal"
	"rein/internal/journal"
	"rein/internal/run"
)

// Pruned is what has gone from one fleet's store, or would go.
type Pruned struct {
	Store    string   `json:"store"`
	Runs     []string `json:"removed_runs"` // whose files have gone
	Branches []string `json:"removed_branches"`
	Kept     []Kept   `json:"kept"`
	Skipped  string   `json:"skipped,omitempty"` // why the rest was left for another time
}

// Kept says why the store still has something of a run that this machine or the server no longer has.
type Kept struct {
	Run string `json:"run"`
	Why string `json:"why"`
}

// Prune takes out of the stores of fleets what nothing can use again: the runs that their server no longer has. Of the
// runs that have just been removed here, it first has the server forget those that began here and have finished.
// copies are the runs of fleets that this machine had before that.
func Prune(ctx context.Context, svc *run.Service, copies []journal.Summary, removed map[string]bool, dryRun bool) (all []Pruned) {
	t := newHost(svc)
	defer t.Close()
	var places []run.FleetPlace
	if t.seesFleet() && t.stores.Own != "" {
		places = append(places, run.FleetPlace{})
	}
	checkouts := map[string]string{}
	for _, head := range copies {
		if options, err := run.OptionsOf(head); err == nil && options.Fleet != nil {
			checkouts[head.ID] = options.Workdir
			if !slices.Contains(places, *options.Fleet) {
				places = append(places, *options.Fleet)
			}
		}
	}
	done := map[string]bool{}
	for _, place := range places {
		p := &pruner{host: t, place: place, removed: removed, checkouts: checkouts, dryRun: dryRun}
		p.Pruned = Pruned{Store: cmp.Or(t.stores.Own, place.Store), Runs: []string{}, Branches: []string{}, Kept: []Kept{}}
		err := p.connect(ctx)
		if done[p.Store+" "+p.keeper] {
			continue
		}
		if done[p.Store+" "+p.keeper] = true; err == nil {
			err = p.prune(ctx)
		}
		if err != nil {
			p.Skipped = err.Error()
		}
		all = append(all, p.Pruned)
	}
	return all
}

type pruner struct {
	Pruned
	host      *host
	place     run.FleetPlace
	removed   map[string]bool
	checkouts map[string]string // the work folder of each run that had a copy here
	dryRun    bool

	client *temporal.Client
	keeper string
}

func (p *pruner) connect(ctx context.Context) (err error) {
	if p.client, err = p.host.dial(ctx, p.place); err == nil {
		p.keeper, err = p.client.NamespaceID(ctx)
	}
	return err
}

func (p *pruner) prune(ctx context.Context) error {
	store, err := p.host.stores.Open("", p.Store)
	if err != nil {
		return err
	}
	shares, err := store.Shares(ctx)
	for _, share := range shares {
		// A run with no keeper may be about to start. One with another keeper is not this server's to know of.
		if err == nil && share.Keeper == p.keeper && share.Keeper != "" {
			err = p.pruneRun(ctx, share)
		}
	}
	return err
}

func (p *pruner) pruneRun(ctx context.Context, share remote.Share) error {
	store, err := p.host.stores.Open(share.Run, p.Store)
	if err != nil {
		return err
	}
	if over, err := p.isOver(ctx, store, share); !over {
		return err
	}
	branch, merged := repo.BranchName(share.Run), share.Tip != "" && p.isMerged(ctx, share)
	if !p.dryRun && (len(share.Refs) > 0 || merged || share.Tip == "") {
		if err := store.Prune(ctx, share, merged); err != nil {
			return err
		}
	}
	if len(share.Refs) > 0 {
		p.Runs = append(p.Runs, share.Run)
	}
	if merged {
		p.Branches = append(p.Branches, branch)
	} else if share.Tip != "" {
		p.keep(share, "its branch "+branch+" has work that is not merged here")
	}
	return nil
}

// isOver reports whether nothing can carry the run on any more.
func (p *pruner) isOver(ctx context.Context, store *remote.Store, share remote.Share) (bool, error) {
	if retained, err := p.client.Retains(ctx, share.Run); err != nil || !retained {
		return err == nil, err
	}
	if !p.removed[share.Run] {
		return false, nil
	}
	if !store.StartedHere() {
		p.keep(share, "the server still has it, and it may be another machine's")
		return false, nil
	}
	end := p.client.Forget
	if p.dryRun {
		end = p.client.Finished
	}
	over, err := end(ctx, share.Run)
	if !over && (err == nil || errors.Is(err, temporal.ErrClaimed)) {
		p.keep(share, "it can be resumed for as long as the server has it")
		return false, nil
	}
	return err == nil, err
}

func (p *pruner) keep(share remote.Share, why string) {
	p.Kept = append(p.Kept, Kept{Run: share.Run, Why: why})
}

// isMerged reports whether a branch that is not rein's has the run's, in the run's checkout or in the present one.
func (p *pruner) isMerged(ctx context.Context, share remote.Share) bool {
	checkout := git.Runner{Dir: cmp.Or(p.checkouts[share.Run], p.host.svc.StartDir)}
	// Git fails if it has no such commit, or no repository is there.
	holders, _ := checkout.Line(ctx, "for-each-ref", "--format=%(refname)", "--contains", share.Tip, "refs/heads", "refs/remotes")
	return slices.ContainsFunc(strings.Fields(holders), func(ref string) bool { return !strings.Contains(ref, "/rein/") })
}
